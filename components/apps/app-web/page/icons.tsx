import { h } from "./dom.ts";

const ring = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

/** Strokes on a grid of 24. */
const paths = {
  attach: "M19 11l-7 7a4.2 4.2 0 0 1-6-6l8-8a2.8 2.8 0 0 1 4 4l-8 8a1.4 1.4 0 0 1-2-2l7-7",
  check: "M5 13l4 4L19 7",
  chevron: "M9 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  done: `${ring}M8 12l3 3 5-6`,
  down: "M12 5v14M6 13l6 6 6-6",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  execute: "M5 7l5 5-5 5M13 17h6",
  fetch: `${ring}M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18`,
  folder: "M3 6h6l2 2h10v11H3z",
  fork: "M7 4v16M17 4v4c0 4-10 3-10 8",
  menu: "M4 7h16M4 12h16M4 17h16",
  more: "M5 12h1M11.5 12h1M18 12h1",
  other: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  panel: "M4 5h16v14H4zM15 5v14",
  plugins: "M3 9h6v6H3zM15 3h6v6h-6zM15 15h6v6h-6zM9 12h3M15 6h-3v12h3",
  plus: "M12 5v14M5 12h14",
  read: "M6 3h8l4 4v14H6zM9 12h6M9 16h6",
  rewind: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  ring,
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l4 4",
  send: "M12 19V5M6 11l6-6 6 6",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M13 5h4v4h-4zM7 15h4v4H7z",
  shield: "M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6z",
  stop: "M7 7h10v10H7z",
  switch_mode: "M5 5h14v15H5zM9 10h6M9 14h4",
  think: "M4 7l1.5 1.5L8 6M4 16l1.5 1.5L8 15M12 7h8M12 16h8",
  trajectory: "M4 6h7M8 12h9M14 18h6",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden>
      <path d={paths[name]} />
    </svg>
  );
}

export function IconButton(given: { name: IconName; label: string; onclick: () => void; class?: string }) {
  const { name, label, onclick } = given;
  return (
    <button
      type="button"
      class={`quiet square ${given.class ?? ""}`}
      title={label}
      aria-label={label}
      onclick={onclick}
    >
      <Icon name={name} />
    </button>
  );
}
