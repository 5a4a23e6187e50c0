// What the page knows, and the one request that keeps it current.

import { Refusal, call } from "./api.ts";
import { redraw } from "./dom.ts";
import type { Agent, Ask, Choices, Item, Setup, Snapshot, Transcript, View } from "./protocol.ts";
import { t } from "./words.ts";

export type Route =
  { view: "new" | "plugins" | "settings" } | { view: "chat" | "trajectory"; session: string; seq?: number };

/** Lets a burst of changes be fetched as one. */
const PACE_MS = 40;
const RETRY_MS = 1000;
const TOAST_MS = 8000;

export const state = {
  route: readRoute(),
  link: "connecting" as "connecting" | "open" | "lost" | "refused",
  setup: null as Setup | null,
  agents: [] as Agent[],
  asks: [] as Ask[],
  views: [] as View[],
  listRevision: -1,
  transcript: null as Transcript | null,
  problem: null as string | null,
  /** For the next agent to start. */
  choices: {} as Choices,
  toasts: [] as { text: string; isError: boolean }[],
  isDrawerOpen: false,
};

function readRoute(): Route {
  const [view, session, seq] = location.hash.slice(2).split("/");
  if (view === "plugins" || view === "settings") return { view };
  if ((view !== "chat" && view !== "trajectory") || !session) return { view: "new" };
  return { view, session: decodeURIComponent(session), seq: seq ? Number(seq) : undefined };
}

export function href(route: Route): string {
  if (!("session" in route)) return `#/${route.view}`;
  return `#/${route.view}/${encodeURIComponent(route.session)}${route.seq === undefined ? "" : `/${route.seq}`}`;
}

export function go(route: Route): void {
  location.hash = href(route);
}

export function session(): string | undefined {
  return "session" in state.route ? state.route.session : undefined;
}

export function agent(): Agent | undefined {
  return state.agents.find(({ id }) => id === session());
}

export function toast(text: string, isError = false): void {
  const shown = { text, isError };
  state.toasts = [...state.toasts.filter((other) => other.text !== text), shown];
  setTimeout(() => dismiss(shown), TOAST_MS);
  redraw();
}

export function dismiss(shown: object): void {
  state.toasts = state.toasts.filter((other) => other !== shown);
  redraw();
}

export function explain(error: unknown): string {
  return error instanceof Refusal ? error.message : t("Tenon cannot be reached.");
}

/** Runs what the person asked for, tells them if it fails, and says whether it worked. */
export async function act(work: () => unknown): Promise<boolean> {
  redraw();
  try {
    await work();
    return true;
  } catch (error) {
    toast(explain(error), true);
    return false;
  } finally {
    redraw();
  }
}

/** A handler that changes what is shown. */
export function change<A extends unknown[]>(work: (...inputs: A) => unknown): (...inputs: A) => void {
  return (...inputs) => void act(() => work(...inputs));
}

export async function loadSetup(): Promise<void> {
  state.setup = await call("setup", {});
}

function merge(known: Item[], changed: Item[]): Item[] {
  if (changed.length === 0) return known;
  const items = [...known];
  const first = known[0]?.index ?? 0;
  for (const item of changed) if (item.index >= first) items[item.index - first] = item;
  return items;
}

function absorb({ agents, asks, views, listRevision, transcript, problem }: Snapshot): void {
  if (transcript && !transcript.isFresh) transcript.items = merge(state.transcript?.items ?? [], transcript.items);
  // New sessions, plugins and approvals are those of the workspace that was seen last.
  if (transcript?.isFresh) state.choices.workspace = transcript.workspace;
  Object.assign(state, { agents, asks, views, listRevision, transcript, problem, link: "open" });
}

let interruption = new AbortController();

function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Each request says what the page has, and is answered once there is more. So a first load, a reload
 * and a reconnection are all the same thing.
 */
export async function follow(): Promise<never> {
  let revision = 0;
  for (;;) {
    const { signal } = (interruption = new AbortController());
    try {
      if (state.link !== "open") await loadSetup();
      if (!location.hash && state.setup?.session)
        location.replace(href({ view: "chat", session: state.setup.session }));
      const { epoch, version } = state.transcript ?? {};
      // A browser has six connections to a host, so hidden pages must not hold one each.
      const asked = { revision: document.hidden ? 0 : revision, session: session(), epoch, version };
      const snapshot = await call("watch", asked, signal);
      signal.throwIfAborted();
      absorb(snapshot);
      revision = snapshot.revision;
      dispatchEvent(new Event("snapshot"));
    } catch (error) {
      revision = 0;
      if (signal.aborted) continue;
      state.link = error instanceof Refusal && error.code === "UNAUTHORIZED" ? "refused" : "lost";
    }
    redraw();
    await pause(state.link === "open" && !document.hidden ? PACE_MS : RETRY_MS);
    if (signal.aborted) revision = 0;
  }
}

addEventListener("hashchange", () => {
  const before = session();
  state.route = readRoute();
  state.isDrawerOpen = false;
  if (session() !== before) {
    Object.assign(state, { transcript: null, problem: null });
    // A permission is chosen for one session, and must not slip into the next.
    if (before || state.route.view !== "new") state.choices = { workspace: state.choices.workspace };
    interruption.abort();
  }
  redraw();
});

for (const name of ["online", "offline"]) addEventListener(name, () => interruption.abort());
document.addEventListener("visibilitychange", () => interruption.abort());
