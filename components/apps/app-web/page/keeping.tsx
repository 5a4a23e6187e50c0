// What can be done to a session as a whole.

import { call } from "./api.ts";
import { Field, showDialog } from "./dialog.tsx";
import { h } from "./dom.ts";
import { Icon } from "./icons.tsx";
import type { Transcript } from "./protocol.ts";
import { agent, change, go, toast } from "./state.ts";
import { t } from "./words.ts";

export async function fork(session: string, turn?: number): Promise<void> {
  const { id, remarks } = await call("fork", { session, turn });
  toast([t("This is a fork. The original is unchanged."), ...remarks].join(" "));
  go({ view: "chat", session: id });
}

export async function rewind(session: string, turn: number): Promise<void> {
  const files = await call("restore", { session, turn, carryOut: false });
  const fates = { restore: t("restore"), remove: t("remove"), leave: t("leave") };
  showDialog({
    title: t("Rewind to the end of turn {turn}", { turn }),
    confirm: t("Rewind"),
    body: () => [
      <p>{t("The conversation goes on from there in a fork. What commands did is not undone.")}</p>,
      files.length > 0 && (
        <label class="choice">
          <input type="checkbox" name="files" mounted={(input) => (input.checked = true)} />
          {t("Also undo later changes to these files")}
        </label>
      ),
      <ul class="fates">
        {files.map(({ path, fate, reason }) => (
          <li>
            <span class="badge">{fates[fate]}</span> <code>{path}</code> {reason}
          </li>
        ))}
      </ul>,
    ],
    run: async (fields) => {
      if (fields.has("files")) await call("restore", { session, turn, carryOut: true });
      await fork(session, turn);
    },
  });
}

function rename({ id, status }: Transcript): void {
  showDialog({
    title: t("Rename"),
    confirm: t("Save"),
    body: () => <Field name="title" label={t("Title")} initial={status.title} />,
    run: (fields) => call("rename", { session: id, title: String(fields.get("title")) }),
  });
}

async function download(session: string, markdown: boolean): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([await call("export", { session, markdown })]));
  link.download = `${session}.${markdown ? "md" : "jsonl"}`;
  link.click();
  URL.revokeObjectURL(link.href);
}

function remove({ id, status }: Transcript): void {
  showDialog({
    title: t("Delete this session?"),
    confirm: t("Delete"),
    isDangerous: true,
    body: () => <p>{t("“{title}” is removed for good. Its forks and your files stay.", { title: status.title })}</p>,
    run: async () => {
      await call("delete", { session: id });
      go({ view: "new" });
    },
  });
}

export function SessionMenu({ transcript }: { transcript: Transcript }) {
  const session = transcript.id;
  const entry = (label: string, run: () => unknown, style = "") => (
    <button class={`quiet ${style}`} popovertarget="session-menu" popovertargetaction="hide" onclick={change(run)}>
      {label}
    </button>
  );
  return (
    <div>
      <button class="quiet square" popovertarget="session-menu" title={t("More")} aria-label={t("More")}>
        <Icon name="more" />
      </button>
      <div id="session-menu" class="menu" popover>
        {entry(t("Rename"), () => rename(transcript))}
        {entry(t("Fork"), () => fork(session))}
        {entry(t("Export as Markdown"), () => download(session, true))}
        {entry(t("Export the log"), () => download(session, false))}
        {agent() && entry(t("End its agent and jobs"), () => call("close", { session }))}
        {entry(t("Delete"), () => remove(transcript), "bad")}
      </div>
    </div>
  );
}
