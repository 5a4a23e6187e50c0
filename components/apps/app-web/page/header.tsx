import { type Child, h } from "./dom.ts";
import { IconButton } from "./icons.tsx";
import { change, state } from "./state.ts";
import { t } from "./words.ts";

export function Header({ title, note, children }: { title: string; note?: Child; children?: Child }) {
  return (
    <header class="bar">
      <IconButton
        name="menu"
        class="narrow-only"
        label={t("Sessions")}
        onclick={change(() => (state.isDrawerOpen = true))}
      />
      <div class="titles">
        <h1>{title}</h1>
        {note && <p>{note}</p>}
      </div>
      {children}
    </header>
  );
}

export function Segments<T extends string>(given: {
  label: string;
  of: [T, string][];
  chosen: T;
  choose: (value: T) => void;
}) {
  return (
    <div class="segments" role="group" aria-label={given.label}>
      {given.of.map(([value, label]) => (
        <button type="button" aria-pressed={value === given.chosen} onclick={change(() => given.choose(value))}>
          {label}
        </button>
      ))}
    </div>
  );
}

export function Facts({ of }: { of: [string, Child][] }) {
  const present = of.filter(([, value]) => value || value === 0);
  return <dl class="facts">{present.map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>;
}
