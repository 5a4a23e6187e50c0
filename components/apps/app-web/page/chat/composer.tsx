// Where the person writes. What is unsent is kept in the browser, so a reload loses none of it.

import { Refusal, call, upload } from "../api.ts";
import { h, redraw } from "../dom.ts";
import { Icon, IconButton } from "../icons.tsx";
import { recall } from "../preferences.ts";
import type { Upload } from "../protocol.ts";
import { act, agent, change, go, session, state, toast } from "../state.ts";
import { t } from "../words.ts";
import { Offers, closeOffers, offerAttributes, offerFor, steerOffers } from "./completion.tsx";
import { Pickers } from "./pickers.tsx";

const MAX_UPLOAD_MB = 16;

interface Unsent {
  /** Sending the same id twice delivers it once, so it is safe to try again after a dropped connection. */
  id: string;
  text: string;
  uploads: Upload[];
}

const unsentBySession = new Map<string, Unsent>();
let uploading = 0;
let isStarting = false;

function unsent(of = session()): Unsent {
  const key = `unsent/${of ?? ""}`;
  if (!unsentBySession.has(key)) unsentBySession.set(key, recall(key, { id: "", text: "", uploads: [] }));
  return unsentBySession.get(key) as Unsent;
}

function write(of: string | undefined, changes: Partial<Unsent>): void {
  const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const written = Object.assign(unsent(of ?? ""), { id }, changes);
  if (written.text || written.uploads.length > 0) localStorage.setItem(`unsent/${of ?? ""}`, JSON.stringify(written));
  else localStorage.removeItem(`unsent/${of ?? ""}`);
  redraw();
}

function attach(files: Iterable<File>): void {
  const to = session() ?? "";
  for (const file of files) {
    if (file.size > MAX_UPLOAD_MB * 2 ** 20) {
      toast(
        t("{name} is over {size} MB. Put it in the workspace instead.", { name: file.name, size: MAX_UPLOAD_MB }),
        true,
      );
      continue;
    }
    uploading += 1;
    void act(async () => {
      const uploaded = await upload(file).finally(() => (uploading -= 1));
      write(to, { uploads: [...unsent(to).uploads, uploaded] });
    });
  }
}

async function start(): Promise<string> {
  isStarting = true;
  const id = await call("start", state.choices).finally(() => (isStarting = false));
  write(id, unsent(""));
  write("", { text: "", uploads: [] });
  go({ view: "chat", session: id });
  return id;
}

async function send(steers: boolean): Promise<void> {
  if (!canSend()) return;
  closeOffers();
  const { choices } = state;
  const to = session() ?? (await start());
  const message = { ...unsent(to) };
  write(to, { text: "", uploads: [] });
  try {
    await call("send", { ...message, session: to, steers, choices });
  } catch (error) {
    const { text, uploads } = unsent(to);
    const isUnchanged = !text && uploads.length === 0 && !(error instanceof Refusal);
    const joined = { text: [message.text, text].filter(Boolean).join("\n"), uploads: [...message.uploads, ...uploads] };
    write(to, isUnchanged ? message : joined);
    throw error;
  }
}

function canSend(): boolean {
  const { text, uploads } = unsent();
  return (text.trim() !== "" || uploads.length > 0) && uploading === 0 && !isStarting;
}

function stop(): void {
  const live = agent();
  if (live?.isBusy) void act(() => call("stop", { session: live.id }));
}

function fit(field: HTMLTextAreaElement): void {
  if (CSS.supports("field-sizing", "content")) return;
  field.style.height = "0";
  field.style.height = `${field.scrollHeight}px`;
}

export function Composer({ sent }: { sent: () => void }) {
  const { text, uploads } = unsent();
  const isBusy = agent()?.isBusy;
  const submit = change((steers: boolean) => {
    sent();
    return send(steers);
  });
  const pressed = (event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) => {
    // The Enter that ends a word in an input method is not for the page.
    if (event.isComposing || event.keyCode === 229) return;
    if (steerOffers(event.key, event.currentTarget)) event.preventDefault();
    else if (event.key === "Escape") stop();
    else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      submit(Boolean(isBusy) && !event.altKey);
    }
  };
  const take = (event: Event, files: FileList | undefined) => {
    if (!files?.length) return;
    event.preventDefault();
    attach(files);
  };
  return (
    <div
      class="composer"
      ondragover={(event) => event.dataTransfer?.types.includes("Files") && event.preventDefault()}
      ondrop={(event) => take(event, event.dataTransfer?.files)}
    >
      <Offers />
      {(uploads.length > 0 || uploading > 0) && (
        <div class="uploads">
          {uploads.map((file) => (
            <span class="chip" key={file.id}>
              <span class="name">{file.name}</span>
              <IconButton
                name="close"
                label={t("Remove")}
                onclick={() => write(session(), { uploads: uploads.filter((other) => other !== file) })}
              />
            </span>
          ))}
          {uploading > 0 && <span class="spinner" />}
        </div>
      )}
      <textarea
        id="message"
        rows="1"
        aria-label={t("Message")}
        placeholder={
          isBusy ? t("Steer the agent, or queue what comes next") : t("Describe a task. / for commands, @ for files")
        }
        value={text}
        {...offerAttributes()}
        mounted={(field) => matchMedia("(pointer: fine)").matches && field.focus()}
        drawn={fit}
        oninput={({ currentTarget: field }) => {
          write(session(), { text: field.value });
          offerFor(field);
        }}
        onkeydown={pressed}
        onblur={closeOffers}
        onpaste={(event) => take(event, event.clipboardData?.files)}
      />
      <div class="controls">
        <input
          id="files"
          type="file"
          multiple
          hidden
          onchange={({ currentTarget: input }) => {
            attach([...(input.files ?? [])]);
            input.value = "";
          }}
        />
        <IconButton name="attach" label={t("Attach files")} onclick={() => document.getElementById("files")?.click()} />
        {state.transcript?.status.planMode && <span class="badge accent">{t("Plan mode")}</span>}
        <Pickers />
        {isBusy &&
          canSend() && [
            <button title="Alt+Enter" onclick={() => submit(false)}>
              {t("Queue")}
            </button>,
            <button class="primary" title="Enter" onclick={() => submit(true)}>
              {t("Steer")}
            </button>,
          ]}
        {isBusy ? (
          <button key="stop" class="square stop" title={t("Stop")} aria-label={t("Stop")} onclick={stop}>
            <Icon name="stop" />
          </button>
        ) : (
          <button
            key="send"
            class="primary square"
            title={t("Send")}
            aria-label={t("Send")}
            disabled={!canSend()}
            onclick={() => submit(false)}
          >
            <Icon name="send" />
          </button>
        )}
      </div>
    </div>
  );
}
