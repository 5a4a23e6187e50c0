// A plugin's own page. Its frame has no origin and no network, so messages are all that pass.

import { call } from "./api.ts";
import { h } from "./dom.ts";
import { preferences, theme } from "./preferences.ts";
import type { Call, View } from "./protocol.ts";
import { agent, explain, session } from "./state.ts";
import { t } from "./words.ts";

const HEIGHTS = { least: 32, most: 640 };
const MAX_REQUESTS_AT_ONCE = 2;

interface Shown {
  view: View;
  /** The JSON of what it was last told. */
  told: string;
  requests: number;
}

const shown = new WeakMap<HTMLIFrameElement, Shown>();

export function Frame({ view, toolCall }: { view: View; toolCall?: Call }) {
  const context = {
    theme: theme(),
    language: preferences.language,
    isRunning: toolCall ? toolCall.state === "running" : (agent()?.isBusy ?? false),
    call: toolCall && { tool: toolCall.tool, input: toolCall.input, output: toolCall.output, state: toolCall.state },
  };
  const tell = (frame: HTMLIFrameElement) => {
    const known = shown.get(frame) ?? { view, told: "", requests: 0 };
    shown.set(frame, known);
    const told = JSON.stringify(context);
    if (known.told !== told) frame.contentWindow?.postMessage({ context }, "*");
    known.told = told;
  };
  return (
    <figure class="framed" key={view.id}>
      <iframe
        sandbox="allow-scripts"
        src={`/view/${view.id}`}
        title={view.title}
        drawn={tell}
        onload={(event) => event.currentTarget.contentWindow?.postMessage({ context }, "*")}
      />
      <figcaption>{t("Drawn by the plugin {name}", { name: view.plugin })}</figcaption>
    </figure>
  );
}

async function relay(frame: HTMLIFrameElement, known: Shown, id: unknown, request: unknown): Promise<void> {
  const reply = (message: object) => frame.contentWindow?.postMessage({ id, ...message }, "*");
  // More would take up the connections that the page needs for itself.
  if (known.requests >= MAX_REQUESTS_AT_ONCE) return reply({ error: "wait for an earlier request" });
  known.requests += 1;
  try {
    reply({ answer: await call("view", { id: known.view.id, session: session(), request: request ?? null }) });
  } catch (error) {
    reply({ error: explain(error) });
  }
  known.requests -= 1;
}

addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe")].find(({ contentWindow }) => contentWindow === source);
  const known = frame && shown.get(frame);
  if (!known) return;
  if (typeof data?.height === "number") {
    frame.style.height = `${Math.min(Math.max(data.height, HEIGHTS.least), HEIGHTS.most)}px`;
  } else if (data?.id !== undefined) {
    void relay(frame, known, data.id, data.request);
  }
});
