// Beside the conversation: the goal, todos, jobs, subagents, usage and the plugins' panels.

import { type Child, h } from "../dom.ts";
import { Frame } from "../frame.tsx";
import { Facts } from "../header.tsx";
import { Icon, IconButton } from "../icons.tsx";
import { prefer, preferences } from "../preferences.ts";
import type { Transcript } from "../protocol.ts";
import { agent, change, href, state } from "../state.ts";
import { count, known, t } from "../words.ts";

/** Below this it would cover the conversation, so it opens only when asked to. */
const roomy = matchMedia("(width >= 1180px)");
let isOpenOver = false;

export function WorkToggle() {
  const toggle = () => (roomy.matches ? prefer({ showsWork: !preferences.showsWork }) : (isOpenOver = !isOpenOver));
  return <IconButton name="panel" label={t("Show or hide the side panel")} onclick={change(toggle)} />;
}

function Section({ title, note, children }: { title: string; note?: string; children?: Child }) {
  return (
    <section aria-label={title}>
      <h2>
        {title}
        <span>{note}</span>
      </h2>
      {children}
    </section>
  );
}

export function WorkPanel({ transcript: { status } }: { transcript: Transcript }) {
  if (!(roomy.matches ? preferences.showsWork : isOpenOver)) return null;
  const { goal, todos, jobs, subagents, usage } = status;
  const live = agent();
  const mark = (isRunning: boolean) => (isRunning && live ? <span class="spinner" /> : <Icon name="check" />);
  const finished = todos.filter((todo) => todo.status === "completed").length;
  const room = live?.contextWindow;
  return (
    <aside class="side work">
      {goal && (
        <Section
          title={t("Goal")}
          note={`${known(goal.phase)} · ${goal.rounds}${goal.maxRounds ? `/${goal.maxRounds}` : ""}`}
        >
          <p class="verbatim">{goal.objective}</p>
        </Section>
      )}
      {todos.length > 0 && (
        <Section title={t("Todos")} note={`${finished}/${todos.length}`}>
          <ul>
            {todos.map((todo) => (
              <li class={todo.status}>
                <Icon name={todo.status === "completed" ? "done" : "ring"} />
                {todo.content}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {jobs.length > 0 && (
        <Section title={t("Jobs")}>
          <ul>
            {jobs.map(({ id, label, running, outcome }) => (
              <li key={id} title={id}>
                {mark(running)}
                <code class="name">{label}</code>
                {!running && <span class="hint">{outcome}</span>}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {subagents.length > 0 && (
        <Section title={t("Subagents")}>
          <ul>
            {subagents.map(({ id, label, running }) => (
              <li key={id}>
                {mark(running)}
                <a class="name" href={href({ view: "chat", session: id })}>
                  {label}
                </a>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Section title={t("Usage")}>
        {room && <progress aria-label={t("Context")} max={room} value={usage.contextTokens} />}
        <Facts
          of={[
            [t("Context"), count(usage.contextTokens) + (room ? ` / ${count(room)}` : "")],
            [t("Tokens in"), count(usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens)],
            [t("From the cache"), usage.cacheHitPercent !== null && `${usage.cacheHitPercent}%`],
            [t("Tokens out"), count(usage.outputTokens)],
            [t("Cost"), usage.dollars !== null && `$${usage.dollars.toFixed(4)}`],
          ]}
        />
      </Section>
      {state.views
        .filter(({ tool }) => tool === null)
        .map((view) => (
          <Section key={view.id} title={view.title}>
            <Frame view={view} />
          </Section>
        ))}
    </aside>
  );
}
