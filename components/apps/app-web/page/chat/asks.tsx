// Approvals and questions, one at a time.

import { call } from "../api.ts";
import { type Child, classes, h, redraw } from "../dom.ts";
import { Icon } from "../icons.tsx";
import type { Answer, Api, Ask, Question } from "../protocol.ts";
import { change, href } from "../state.ts";
import { Prose, Sentence, coloured } from "../text.tsx";
import { known, t } from "../words.ts";

/** A click that was meant for something else must not land on a button that has just appeared. */
const ARM_AFTER_MS = 500;
/** The host marks each line that is the asker's own, so none can pass for the host's. */
const QUOTED = "  | ";

type Of<T> = Extract<Ask, { type: T }>;

const armed = new Set<string>();

function arm(id: string): void {
  armed.delete(id);
  redraw();
  setTimeout(() => {
    armed.add(id);
    redraw();
  }, ARM_AFTER_MS);
}

/** Many systems hide their scroll bars, and what lies below may be the part that matters. */
function markUnread(box: HTMLElement): void {
  if (box.dataset.unread !== "no")
    box.dataset.unread = box.scrollHeight - box.scrollTop - box.clientHeight > 4 ? "yes" : "no";
}

function Consent({ ask: { id, text, mayLast } }: { ask: Of<"consent"> }) {
  const [heading = "", ...lines] = text.split("\n");
  // Only a plugin's source is put with a plain yes or no. It is shown beside what it may do.
  const isPlugin = !mayLast;
  const runs: { isQuoted: boolean; lines: string[] }[] = [];
  for (const line of lines) {
    const isQuoted = line.startsWith(QUOTED);
    if (runs.at(-1)?.isQuoted !== isQuoted) runs.push({ isQuoted, lines: [] });
    runs.at(-1)?.lines.push(isQuoted ? line.slice(QUOTED.length) : line);
  }
  const part = (run: (typeof runs)[number]) =>
    run.isQuoted ? (
      <pre class="source" tabindex="0" drawn={markUnread} onscroll={(event) => markUnread(event.currentTarget)}>
        {coloured(run.lines.join("\n"), isPlugin ? "ts" : null)}
      </pre>
    ) : (
      <div class="authority">
        {run.lines.map((line) => (
          <p class={classes(line.startsWith("It may") && "power")}>{known(line)}</p>
        ))}
      </div>
    );
  const button = (answer: Api["consent"][0]["answer"], label: string, style = "") => (
    <button
      class={style}
      disabled={answer !== "no" && !armed.has(id)}
      onclick={change(() => call("consent", { id, answer }))}
    >
      {label}
    </button>
  );
  return (
    <section class={classes("ask consent", isPlugin && "wide")} aria-label={t("Approval")} mounted={() => arm(id)}>
      <h2 role="alert">
        <Icon name="shield" />
        <Sentence text={known(heading)} />
      </h2>
      <div class="terms" drawn={markUnread} onscroll={(event) => markUnread(event.currentTarget)}>
        {runs.map(part)}
      </div>
      <p class="notice warning">{t("Scroll to read all of it.")}</p>
      <footer>
        {button("no", t("Refuse"))}
        {mayLast && [button("always", t("Always in this folder")), button("session", t("For this session"))]}
        {button("once", mayLast ? t("Allow once") : t("Allow"), "primary")}
      </footer>
    </section>
  );
}

function answersIn(form: HTMLFormElement, questions: Question[]): Answer[] {
  const fields = new FormData(form);
  return questions.map(({ id }, index) => ({
    id,
    selected: fields.getAll(`choice-${index}`).map(String),
    custom: String(fields.get(`own-${index}`)).trim() || null,
  }));
}

function Questions({ ask: { id, questions } }: { ask: Of<"questions"> }) {
  // The review of a plan is in Tenon's words. Any other question is in the model's.
  const worded = (text: string) => (questions[0]?.header === "Plan" ? known(text) : text);
  const submit = change((form: HTMLFormElement) => call("answer", { id, answers: answersIn(form, questions) }));
  return (
    <form
      class="ask"
      aria-label={t("Questions")}
      onsubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      <div class="terms">
        {questions.map(({ header, text, detail, options, multiSelect }, index) => (
          <fieldset>
            <legend role="alert">
              {header && <span class="badge accent">{worded(header)}</span>} {worded(text)}
            </legend>
            {detail && (
              <div class="detail" tabindex="0">
                <Prose of={detail} />
              </div>
            )}
            {options.map(({ label, description }) => (
              <label class="choice">
                <input type={multiSelect ? "checkbox" : "radio"} name={`choice-${index}`} value={label} />
                <span>
                  {worded(label)} {description && <span class="hint">{worded(description)}</span>}
                </span>
              </label>
            ))}
            <input
              name={`own-${index}`}
              autocomplete="off"
              placeholder={t("In your own words")}
              aria-label={t("In your own words")}
            />
          </fieldset>
        ))}
      </div>
      <footer>
        <button type="button" onclick={change(() => call("answer", { id, answers: null }))}>
          {t("Dismiss")}
        </button>
        <button class="primary">{t("Answer")}</button>
      </footer>
    </form>
  );
}

export function Asks({ asks: [first, ...rest] }: { asks: Ask[] }) {
  if (!first) return null;
  const notes: Child[] = [
    first.session && first.session !== first.agent && (
      <a href={href({ view: "chat", session: first.session })}>{t("A subagent asks this.")}</a>
    ),
    rest.length > 0 && <span>{t("{count} more after this one.", { count: rest.length })}</span>,
  ];
  return (
    <div class="asks">
      {notes.some(Boolean) && <p class="hint">{notes}</p>}
      {first.type === "consent" ? <Consent key={first.id} ask={first} /> : <Questions key={first.id} ask={first} />}
    </div>
  );
}
