// Markdown, code, diffs and terminal output.

import { type Child, h } from "./dom.ts";
import { Icon, IconButton } from "./icons.tsx";
import type { Call, Markdown, Message } from "./protocol.ts";
import { change, toast } from "./state.ts";
import { t } from "./words.ts";

const PLAIN_TAGS = new Set("p h1 h2 h3 h4 h5 h6 blockquote ul li em strong del code hr br tr".split(" "));

function node(part: Markdown): Child {
  if (typeof part === "string") return part;
  const { tag, detail } = part;
  const children = part.children.map(node);
  if (PLAIN_TAGS.has(tag)) return h(tag, null, children);
  switch (tag) {
    case "pre":
      return <CodeBlock language={detail} text={part.children.join("")} />;
    case "ol":
      return <ol start={detail}>{children}</ol>;
    case "a":
      return (
        <a href={detail} title={detail} target="_blank" rel="noreferrer noopener">
          {children}
        </a>
      );
    case "table":
      return (
        <div class="table" tabindex="0">
          <table>{children}</table>
        </div>
      );
    case "th":
    case "td":
      return h(tag, { class: detail }, children);
    case "task":
      return (
        <span class="task" role="checkbox" aria-readonly aria-checked={detail === "done"}>
          <Icon name={detail === "done" ? "done" : "ring"} />
        </span>
      );
    default:
      return children;
  }
}

export function Prose({ of }: { of: Markdown[] }) {
  return <div class="prose">{of.map(node)}</div>;
}

/** A line of Tenon's own, in which backticks mark code. */
export function Sentence({ text }: { text: string }) {
  return <span>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</span>;
}

export function CopyButton({ text }: { text: string }) {
  const copy = () =>
    navigator.clipboard
      ? navigator.clipboard.writeText(text).then(() => toast(t("Copied.")))
      : toast(t("The browser allows copying only on localhost or over HTTPS."), true);
  return <IconButton name="copy" class="copy" label={t("Copy")} onclick={change(copy)} />;
}

const KEYWORDS =
  "as async await break case catch class const continue def defer do done elif else enum esac export extends false False " +
  "fi finally fn for from func function if impl import in interface let local loop match mod mut new nil None null " +
  "package pub raise return self static struct switch then this throw trait true True try type use var while with yield";
const MAX_COLOURED_LENGTH = 20_000;

function tokens(comment: string, quoted: string): RegExp {
  const strings = String.raw`"(?:\\.|[^"\\\n])*"|${quoted}|\x60(?:\\.|[^\x60\\])*\x60`;
  return new RegExp(String.raw`(${comment})|(${strings})|\b(${KEYWORDS.replaceAll(" ", "|")})\b|\b(\d[\w.]*)`, "g");
}

const SLASHES = String.raw`\/\/.*|\/\*[^]*?\*\/`;
const QUOTED = String.raw`'(?:\\.|[^'\\\n])*'`;
const GRAMMARS: [RegExp, RegExp][] = [
  [/^(ba|z)?sh$|^(shell|py|python|rb|ruby|toml|ya?ml)$/, tokens(String.raw`(?<!\S)#.*`, QUOTED)],
  // A lone quote starts a lifetime.
  [/^(rs|rust)$/, tokens(SLASHES, String.raw`'\\?.'`)],
  [/^(m?[jt]sx?|(java|type)script|java|jsonc?|c|h|cpp|cs|go|kt|swift|php|wit)$/, tokens(SLASHES, QUOTED)],
];

/** Tells comments, strings, keywords and numbers apart, and no more. */
export function coloured(text: string, language: string | null | undefined): Child {
  const grammar = GRAMMARS.find(([names]) => names.test(language ?? ""))?.[1];
  if (!grammar || text.length > MAX_COLOURED_LENGTH) return text;
  const parts: Child[] = [];
  let end = 0;
  for (const match of text.matchAll(grammar)) {
    const kind = ["comment", "string", "keyword", "number"].find((_, group) => match[group + 1]);
    parts.push(text.slice(end, match.index), <span class={kind}>{match[0]}</span>);
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}

export function CodeBlock({ text, language }: { text: string; language?: string | null }) {
  return (
    <div class="code">
      <pre tabindex="0">{coloured(text.replace(/\n$/, ""), language)}</pre>
      <CopyButton text={text} />
    </div>
  );
}

export function Json({ of }: { of: unknown }) {
  return <CodeBlock language="json" text={JSON.stringify(of, null, 2)} />;
}

export function Diff({ diff }: { diff: NonNullable<Call["diff"]> }) {
  const language = diff.path.split(".").at(-1);
  const signs = { context: " ", removed: "−", added: "+" };
  return (
    <div class="diff" tabindex="0">
      {diff.hunks.map((hunk) => (
        <div class="hunk">
          {hunk.map(({ kind, number, text }) => (
            <div class={kind}>
              <span class="gutter">
                {number} {signs[kind]}
              </span>
              {coloured(text, language)}
            </div>
          ))}
        </div>
      ))}
    </div>
  );
}

export const ESCAPES =
  // oxlint-disable-next-line no-control-regex
  /\x1b\[([\d;]*)m|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|[\x00-\x08\x0b-\x1f]/g;

/** Keeps the eight colours and the last state of a line that redraws itself, and drops all other control. */
export function Terminal({ text, follows }: { text: string; follows?: boolean }) {
  const lastState = (line: string) => line.split("\r").findLast(Boolean) ?? "";
  const settled = text.trimEnd().split("\n").map(lastState).join("\n");
  const parts: Child[] = [];
  let [end, colour] = [0, ""];
  const add = (part: string) => parts.push(colour && part ? <span class={colour}>{part}</span> : part);
  for (const match of settled.matchAll(ESCAPES)) {
    add(settled.slice(end, match.index));
    end = match.index + match[0].length;
    for (const code of match[1]?.replace(/[34]8;(5;\d+|2(;\d+){3})/g, "1").split(";") ?? []) {
      if (/^[39][0-7]$/.test(code)) colour = `ansi-${code[1]}`;
      else if (/^(0*|39)$/.test(code)) colour = "";
    }
  }
  add(settled.slice(end));
  const follow = (element: HTMLElement) => (element.scrollTop = element.scrollHeight);
  return (
    <pre class="terminal" tabindex="0" drawn={follows ? follow : undefined}>
      {parts}
    </pre>
  );
}

export function Picture({ block: { mediaType, base64 } }: { block: Message["content"][number] }) {
  if (!/^image\/(png|jpeg|gif|webp)$/.test(mediaType ?? "")) return null;
  return <img class="picture" alt={t("An image in the conversation")} src={`data:${mediaType};base64,${base64}`} />;
}
