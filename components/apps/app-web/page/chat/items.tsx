// The entries of a conversation.

import { type Child, type Description, classes, h, memo } from "../dom.ts";
import { fetched } from "../fetched.ts";
import { Frame } from "../frame.tsx";
import { Icon, IconButton } from "../icons.tsx";
import { fork, rewind } from "../keeping.tsx";
import { preferences } from "../preferences.ts";
import type { Call, Item, Transcript, View } from "../protocol.ts";
import { change, go, href, state } from "../state.ts";
import { CodeBlock, CopyButton, Diff, Json, Picture, Prose, Terminal } from "../text.tsx";
import { duration, known, t } from "../words.ts";

type Of<T> = Extract<Item, { type: T }>;

/** What the person has opened or closed, by session and entry. */
const toggled = new Map<string, boolean>();

/** What is inside is described only while it is open. */
function Fold(given: { id: string; class: string; isOpen?: boolean; head: Child; inside: () => Child }) {
  const isOpen = toggled.get(given.id) ?? given.isOpen ?? false;
  return (
    <div class={classes("fold", given.class, isOpen && "open")}>
      <button class="head" aria-expanded={isOpen} onclick={change(() => toggled.set(given.id, !isOpen))}>
        {given.head}
        <Icon name="chevron" />
      </button>
      {isOpen && <div class="inside">{given.inside()}</div>}
    </div>
  );
}

export function Reasoning({ id, text, isOpen }: { id: string; text: string; isOpen?: boolean }) {
  const inside = () => <p class="verbatim">{text}</p>;
  return <Fold id={id} class="aside" isOpen={isOpen} head={t("Thinking")} inside={inside} />;
}

function toolCall(
  item: Of<"call">,
  id: string,
  session: string,
  printed?: string,
  view?: View,
  pictures?: Child,
): Child {
  const { call, markdown, seq, isCut } = item;
  const isRunning = call.state === "running" || call.state === "awaitingApproval";
  const showsOutput = call.state !== "completed" || !call.diff;
  const body = () =>
    markdown ? <Prose of={markdown} /> : call.body && <CodeBlock text={call.body} language={call.language} />;
  const inside = () => [
    view && <Frame view={view} toolCall={call} />,
    !view && (body() || (call.kind === "other" && <Json of={call.input} />)),
    !view && call.diff && <Diff diff={call.diff} />,
    isRunning && printed && <Terminal text={printed} follows />,
    !view && showsOutput && call.output && <Terminal text={call.output} />,
    pictures,
    isCut && (
      <a class="hint" href={href({ view: "trajectory", session, seq })}>
        {t("Shortened. See all of it.")}
      </a>
    ),
  ];
  const isOpen = Boolean(view || call.diff || item.images || printed) || (call.kind === "execute" && !call.parent);
  return (
    <Fold
      id={id}
      class={classes("call", call.state, call.parent && "nested")}
      isOpen={isOpen}
      head={callHead(call)}
      inside={inside}
    />
  );
}

function callHead({ state: stage, kind, verb, subject, summary, diff, durationMs }: Call): Child {
  const outcome =
    diff && stage === "completed"
      ? [<span class="good">+{diff.added}</span>, " ", <span class="bad">−{diff.removed}</span>]
      : stage === "awaitingApproval"
        ? t("Waiting for you")
        : summary && known(summary);
  return [
    stage === "running" ? <span class="spinner" role="img" aria-label={t("Working")} /> : <Icon name={kind} />,
    <span class="verb">{known(verb)}</span>,
    <code class="subject">{subject}</code>,
    outcome && <span class="outcome">{outcome}</span>,
    durationMs !== null && durationMs >= 1000 && <time>{duration(durationMs)}</time>,
  ];
}

function turnEnd({ turn, reason, problem, durationMs, seq }: Of<"turnEnded">, session: string, isLast: boolean): Child {
  return [
    problem && <p class={classes("notice", reason === "error" ? "error" : "warning")}>{known(problem)}</p>,
    <div class="turn-end">
      <span>
        {t("Turn {turn}", { turn })} · {duration(durationMs)}
      </span>
      <IconButton
        name="trajectory"
        label={t("Show in the trajectory")}
        onclick={() => go({ view: "trajectory", session, seq })}
      />
      <IconButton name="fork" label={t("Fork from here")} onclick={change(() => fork(session, turn))} />
      {!isLast && (
        <IconButton name="rewind" label={t("Rewind to here")} onclick={change(() => rewind(session, turn))} />
      )}
    </div>,
  ];
}

export function entry(item: Item, { id: session, printed, items }: Transcript): Description {
  const id = `${session}/${item.index}`;
  const isLast = item.type === "turnEnded" && item === items.at(-1);
  const output = item.type === "call" ? printed[item.call.id] : undefined;
  const view = item.type === "call" ? state.views.findLast(({ tool }) => tool === item.call.tool) : undefined;
  const event = item.images > 0 ? fetched("event", { session, seq: item.seq }).value : undefined;

  const inside = (): Child => {
    const blocks = (event?.data.message ?? event?.data)?.content ?? [];
    const pictures = blocks.filter(({ type }) => type === "image").map((block) => <Picture block={block} />);
    switch (item.type) {
      case "user":
        return (
          <div class="bubble">
            {pictures}
            <p class="verbatim">{item.text}</p>
          </div>
        );
      case "context":
        return (
          <Fold
            id={id}
            class="aside"
            isOpen={item.source === "subagent-task"}
            head={[t("Context"), " · ", item.source]}
            inside={() => <p class="verbatim">{item.text}</p>}
          />
        );
      case "reply":
        return [
          item.reasoning && <Reasoning id={id} text={item.reasoning} />,
          item.text && [<Prose of={item.markdown} />, <CopyButton text={item.text} />],
        ];
      case "call":
        return toolCall(item, id, session, output, view, pictures);
      case "notice":
        return <p class={`notice ${item.level}`}>{known(item.text)}</p>;
      case "command":
        return [<code>{item.line}</code>, item.text && <pre tabindex="0">{item.text}</pre>];
      case "turnEnded":
        return turnEnd(item, session, isLast);
    }
  };
  const inputs = [item, toggled.get(id), output, view?.id, event, isLast, preferences.language];
  return memo(item.index, inputs, () => <article class={`item ${item.type}-item`}>{inside()}</article>);
}
