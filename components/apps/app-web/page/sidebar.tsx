// The sessions, by workspace.

import { call } from "./api.ts";
import { classes, h } from "./dom.ts";
import { Icon, IconButton } from "./icons.tsx";
import type { Summary } from "./protocol.ts";
import { act, change, go, href, session, state } from "./state.ts";
import { ago, baseName, t } from "./words.ts";

const PAGE = 100;

let query = "";
let limit = PAGE;
let summaries: Summary[] | null = null;
/** What `summaries` were last asked for. */
let asked = "";
let isLoading = false;

function refresh(): void {
  const wanted = JSON.stringify([query, limit, state.listRevision]);
  if (wanted === asked || isLoading || state.link !== "open") return;
  [asked, isLoading] = [wanted, true];
  void act(async () => {
    summaries = await call("sessions", { query, limit }).finally(() => (isLoading = false));
  });
}

// Sessions may have been run in a terminal meanwhile.
addEventListener(
  "focus",
  change(() => (asked = "")),
);

export function knownWorkspaces(): string[] {
  return [...new Set([state.setup?.workspace ?? "", ...(summaries ?? []).map(({ cwd }) => cwd)])];
}

function startIn(workspace: string): void {
  state.choices.workspace = workspace;
  state.isDrawerOpen = false;
  go({ view: "new" });
}

function Entry({ summary: { id, title, updatedAt, snippet, parent } }: { summary: Summary }) {
  const live = state.agents.find((agent) => agent.id === id);
  const [mark, meaning] = state.asks.some((ask) => ask.agent === id)
    ? ["waiting", t("Waiting for you")]
    : live?.isBusy
      ? ["busy", t("Working")]
      : ["live", t("Live")];
  return (
    <a class="entry" href={href({ view: "chat", session: id })} aria-current={id === session() ? "page" : null}>
      {parent && <Icon name="fork" />}
      <span class="name">{title || t("Untitled")}</span>
      {live && <span class={`dot ${mark}`} role="img" title={meaning} aria-label={meaning} />}
      <time>{ago(updatedAt)}</time>
      {snippet && <span class="snippet">{snippet}</span>}
    </a>
  );
}

export function Sidebar() {
  refresh();
  const link = (view: "plugins" | "settings", label: string) => (
    <a class="entry" href={href({ view })} aria-current={state.route.view === view ? "page" : null}>
      <Icon name={view} />
      {label}
    </a>
  );
  return (
    <nav class={classes("sidebar", state.isDrawerOpen && "open")} aria-label={t("Sessions")}>
      <div class="brand">
        <img src="/page/icon.svg" alt="" />
        Tenon
      </div>
      <a class="button" href={href({ view: "new" })} onclick={change(() => (state.isDrawerOpen = false))}>
        <Icon name="plus" />
        {t("New session")}
      </a>
      <label class="search">
        <Icon name="search" />
        <input
          id="search"
          type="search"
          placeholder={t("Search sessions")}
          aria-label={t("Search sessions")}
          oninput={change((event) => (query = event.currentTarget.value.trim()))}
        />
      </label>
      <div class="sessions">
        {[...Map.groupBy(summaries ?? [], ({ cwd }) => cwd)].map(([workspace, group]) => (
          <section key={workspace}>
            <h2 title={workspace}>
              <Icon name="folder" />
              <span class="name">{baseName(workspace)}</span>
              <IconButton
                name="plus"
                label={t("New session in {folder}", { folder: baseName(workspace) })}
                onclick={change(() => startIn(workspace))}
              />
            </h2>
            {group.map((summary) => (
              <Entry key={summary.id} summary={summary} />
            ))}
          </section>
        ))}
        {summaries?.length === 0 && <p class="hint">{query ? t("Nothing matches.") : t("No sessions yet.")}</p>}
        {summaries?.length === limit && (
          <button class="quiet" onclick={change(() => (limit += PAGE))}>
            {t("Show more")}
          </button>
        )}
      </div>
      <footer>
        {link("plugins", t("Plugins"))}
        {link("settings", t("Settings"))}
      </footer>
    </nav>
  );
}
