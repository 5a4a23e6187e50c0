// Words, numbers and times in the person's language.

import { type chinese, inChinese } from "./chinese.ts";
import { preferences } from "./preferences.ts";

/** The English text is the key, so the type checker finds any that lacks a translation. */
export function t(text: keyof typeof chinese, values: Record<string, string | number> = {}): string {
  return known(text).replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
}

/** For a text of the server's, which stays as it is if it has no translation. */
export function known(text: string): string {
  return preferences.language === "zh" ? inChinese(text) : text;
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds} ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function count(number: number): string {
  return compact.format(number);
}

export function bytes(number: number): string {
  return number < 2 ** 20 ? `${Math.round(number / 1024)} KB` : `${+(number / 2 ** 20).toFixed(1)} MB`;
}

export function ago(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return t("now");
  if (minutes < 60) return t("{count}m", { count: minutes });
  if (minutes < 24 * 60) return t("{count}h", { count: Math.floor(minutes / 60) });
  return t("{count}d", { count: Math.floor(minutes / (24 * 60)) });
}

export function clock(time: number): string {
  return new Date(time).toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "medium" });
}

export function baseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}
