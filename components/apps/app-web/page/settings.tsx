// Appearance, keys and saved approvals.

import { call } from "./api.ts";
import { showDialog } from "./dialog.tsx";
import { classes, h } from "./dom.ts";
import { Header, Segments } from "./header.tsx";
import { prefer, preferences } from "./preferences.ts";
import type { Key } from "./protocol.ts";
import { change, loadSetup, state } from "./state.ts";
import { t } from "./words.ts";

let keys: Key[] = [];
let approvals: string[] = [];

async function loadApprovals(forget?: string): Promise<void> {
  approvals = await call("approvals", { choices: state.choices, forget });
}

async function load(): Promise<void> {
  keys = await call("keys", {});
  await loadApprovals();
}

async function storeKey(name: string, value: string | null): Promise<void> {
  await call("key", { name, value });
  await Promise.all([load(), loadSetup()]);
}

function askForKey({ name, origins }: Key): void {
  showDialog({
    title: name,
    confirm: t("Save"),
    body: () => [
      <label class="field">
        {t("Key")}
        <input name="key" type="password" required autocomplete="off" />
      </label>,
      <p class="hint">{t("It is sent only to {origins}.", { origins: origins.join(", ") })}</p>,
    ],
    run: (fields) => storeKey(name, String(fields.get("key"))),
  });
}

function KeyRow({ secret }: { secret: Key }) {
  const { name, origins, source } = secret;
  const sources = { missing: t("Not set"), stored: t("Stored"), environment: t("From the environment") };
  return (
    <li>
      <div>
        <code>{name}</code>
        <p class="hint">{origins.join(", ")}</p>
      </div>
      <span class={classes("badge", source !== "missing" && "good")}>{sources[source]}</span>
      {source === "stored" && <button onclick={change(() => storeKey(name, null))}>{t("Remove")}</button>}
      {source !== "environment" && (
        <button onclick={() => askForKey(secret)}>{source === "stored" ? t("Replace") : t("Add")}</button>
      )}
    </li>
  );
}

export function Settings() {
  const shortcuts: [string, string][] = [
    ["Enter", t("Send, or steer the running turn")],
    ["Alt Enter", t("Queue for the next turn")],
    ["Shift Enter", t("New line")],
    ["Esc", t("Stop")],
    ["Ctrl K", t("Search sessions")],
    ["Ctrl Shift O", t("New session")],
  ];
  return (
    <div class="page" key="settings" mounted={change(load)}>
      <Header title={t("Settings")} note={`Tenon ${state.setup?.version}`} />
      <div class="scroll">
        <div class="column settings">
          <h2>{t("Appearance")}</h2>
          <ul class="card">
            <li>
              <div>{t("Theme")}</div>
              <Segments
                label={t("Theme")}
                of={[
                  ["system", t("System")],
                  ["light", t("Light")],
                  ["dark", t("Dark")],
                ]}
                chosen={preferences.theme}
                choose={(theme) => prefer({ theme })}
              />
            </li>
            <li>
              <div>{t("Language")}</div>
              <Segments
                label={t("Language")}
                of={[
                  ["en", "English"],
                  ["zh", "中文"],
                ]}
                chosen={preferences.language}
                choose={(language) => prefer({ language })}
              />
            </li>
          </ul>
          <h2>{t("Keys")}</h2>
          <p class="hint">{t("Tenon adds a key to requests itself. No model, command or page can read it back.")}</p>
          <ul class="card">
            {keys.map((secret) => (
              <KeyRow key={secret.name} secret={secret} />
            ))}
          </ul>
          <h2>{t("Always allowed")}</h2>
          <p class="hint">{state.choices.workspace ?? state.setup?.workspace}</p>
          <ul class="card">
            {approvals.map((approval) => (
              <li key={approval}>
                <div>
                  <code>{approval}</code>
                </div>
                <button onclick={change(() => loadApprovals(approval))}>{t("Ask again")}</button>
              </li>
            ))}
            {approvals.length === 0 && <li class="hint">{t("Nothing is always allowed in this folder.")}</li>}
          </ul>
          <h2>{t("Keyboard")}</h2>
          <ul class="card">
            {shortcuts.map(([chord, meaning]) => (
              <li>
                <div>{meaning}</div>
                {chord.split(" ").map((key) => (
                  <kbd>{key}</kbd>
                ))}
              </li>
            ))}
          </ul>
        </div>
      </div>
    </div>
  );
}
