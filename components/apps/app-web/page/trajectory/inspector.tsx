// One record: its timing and tokens, the request that goes with it, and its line of the log.

import { type Child, h, memo } from "../dom.ts";
import { type Fetched, fetched } from "../fetched.ts";
import { Facts, Segments } from "../header.tsx";
import { IconButton } from "../icons.tsx";
import { preferences } from "../preferences.ts";
import type { Message, ModelRequest } from "../protocol.ts";
import { CodeBlock, Json, Picture } from "../text.tsx";
import { clock, duration, t } from "../words.ts";
import type { Entry } from "./model.ts";

type Show = (seq?: number) => void;

let tab: "record" | "request" | "raw" = "record";

function once<T>({ value, problem }: Fetched<T>, describe: (value: T) => Child): Child {
  if (problem) return <p class="problem">{problem}</p>;
  if (!value) return <span class="spinner" />;
  return memo(tab, [value, preferences.language], () => <div class="stack">{describe(value)}</div>);
}

function blocks({ content }: Pick<Message, "content">): Child {
  return content.map((block) => {
    if (block.type === "image") return <Picture block={block} />;
    if (block.type === "tool-call") return <CodeBlock language="json" text={`${block.name} ${block.arguments}`} />;
    return <pre class={`block ${block.type}`}>{block.text}</pre>;
  });
}

function request({ seq, config, tools, messages }: ModelRequest, show: Show): Child {
  const preview = ({ content: [first] }: Message) => (first?.text ?? first?.name ?? "").slice(0, 100);
  return [
    <p class="hint">{t("Request {seq}, rebuilt from the log: exactly what was sent, in order.", { seq })}</p>,
    <Facts of={Object.entries(config ?? {}).map(([name, value]) => [name, value !== null && String(value)])} />,
    <details class="tools">
      <summary>
        {t("Tools")} · {tools?.length ?? 0}
      </summary>
      {tools?.map(({ name, description, parameters }) => (
        <details>
          <summary>
            <code>{name}</code>
            <span class="name hint">{description}</span>
          </summary>
          <pre class="block">{description}</pre>
          <Json of={parameters} />
        </details>
      ))}
    </details>,
    <h3>
      {t("Messages")} · {messages.length}
    </h3>,
    <div>
      {messages.map((message, index) => (
        <details open={index === messages.length - 1}>
          <summary>
            <span class="badge">{message.source.kind}</span>
            <span class="name hint">{preview(message)}</span>
          </summary>
          {blocks(message)}
          <button class="link" onclick={() => show(message.seq)}>
            {t("Record {seq}", { seq: message.seq })}
          </button>
        </details>
      ))}
    </div>,
  ];
}

function facts(entry: Entry, show: Show): Child {
  const { usage, time, started, turn, shadowedBy } = entry;
  const link = (seq: number) => (
    <button class="link" onclick={() => show(seq)}>
      {t("Record {seq}", { seq })}
    </button>
  );
  return (
    <Facts
      of={[
        [t("Source"), entry.source],
        [t("Step"), entry.step > 0 && `${turn.number}.${entry.step}`],
        [t("Time"), clock(time)],
        [t("Into the turn"), turn.number > 0 && started <= turn.ended && duration(started - turn.started)],
        [t("Took"), time > started && duration(time - started)],
        [t("Tokens in"), usage && usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens],
        [t("From the cache"), usage?.cacheReadTokens],
        [t("Tokens out"), usage?.outputTokens],
        [t("Size"), entry.size !== undefined && t("about {count} tokens", { count: entry.size })],
        [t("Shadowed by"), shadowedBy !== undefined && link(shadowedBy)],
      ]}
    />
  );
}

export function Inspector({ session, entry, show }: { session: string; entry: Entry; show: Show }) {
  const event = () => fetched("event", { session, seq: entry.seq });
  const content = (): Child => {
    if (tab === "raw") return once(event(), (logged) => <Json of={logged} />);
    if (tab === "record") {
      return [
        facts(entry, show),
        once(event(), ({ data }) => {
          const parts = (data?.message ?? data)?.content;
          return Array.isArray(parts) ? blocks({ content: parts }) : <Json of={data} />;
        }),
      ];
    }
    if (entry.request === undefined) return <p class="hint">{t("No request goes with this record.")}</p>;
    return once(fetched("request", { session, seq: entry.request }), (sent) => request(sent, show));
  };
  return (
    <aside class="side inspector" aria-label={t("Inspector")}>
      <header>
        <h2>
          {entry.type} <span class="hint">{entry.seq}</span>
        </h2>
        <IconButton name="close" label={t("Close")} onclick={() => show()} />
      </header>
      <Segments
        label={t("Inspector")}
        of={[
          ["record", t("Record")],
          ["request", t("What the model saw")],
          ["raw", "JSON"],
        ]}
        chosen={tab}
        choose={(chosen) => (tab = chosen)}
      />
      {content()}
    </aside>
  );
}
