// What this browser remembers.

export interface Preferences {
  theme: "system" | "light" | "dark";
  language: "en" | "zh";
  showsWork: boolean;
}

export function recall<T extends object>(key: string, otherwise: T): T {
  return { ...otherwise, ...JSON.parse(localStorage.getItem(key) ?? "{}") };
}

export const preferences = recall<Preferences>("preferences", {
  theme: "system",
  language: navigator.language.startsWith("zh") ? "zh" : "en",
  showsWork: true,
});

export function prefer(changes: Partial<Preferences>): void {
  localStorage.setItem("preferences", JSON.stringify(Object.assign(preferences, changes)));
  apply();
}

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

export function theme(): "light" | "dark" {
  return preferences.theme === "system" ? (darkSystem.matches ? "dark" : "light") : preferences.theme;
}

function apply(): void {
  document.documentElement.lang = preferences.language === "zh" ? "zh-CN" : "en";
  document.documentElement.dataset.theme = preferences.theme;
}

apply();
