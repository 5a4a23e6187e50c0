// What the server takes and gives. src/api.rs is the other side.

export type Markdown = string | { tag: string; detail?: string; children: Markdown[] };

export interface DiffLine {
  kind: "context" | "removed" | "added";
  number: number | null;
  text: string;
}

export interface Call {
  id: string;
  parent: string | null;
  tool: string;
  kind: "read" | "edit" | "search" | "execute" | "think" | "fetch" | "switch_mode" | "other";
  verb: string;
  subject: string;
  body: string | null;
  language: string | null;
  input: unknown;
  diff: { path: string; hunks: DiffLine[][]; added: number; removed: number } | null;
  state: "running" | "awaitingApproval" | "completed" | "failed" | "refused" | "cancelled";
  summary: string | null;
  output: string;
  durationMs: number | null;
}

/** `seq` names the event that holds it, with its images and all of its text. */
export type Item = { index: number; seq: number; images: number; isCut: boolean } & (
  | { type: "user"; text: string }
  | { type: "context"; source: string; text: string }
  | { type: "reply"; reasoning: string; text: string; markdown: Markdown[] }
  | { type: "call"; call: Call; markdown: Markdown[] | null }
  | { type: "notice"; level: "info" | "warning" | "error"; text: string }
  | { type: "command"; line: string; text: string }
  | { type: "turnEnded"; turn: number; reason: string; problem: string | null; durationMs: number }
);

export interface Status {
  title: string;
  running: boolean;
  model: string | null;
  effort: string | null;
  cwd: string;
  planMode: boolean;
  todos: { content: string; status: "pending" | "in_progress" | "completed" }[];
  goal: { objective: string; phase: string; rounds: number; maxRounds: number | null } | null;
  jobs: { id: string; label: string; running: boolean; outcome: string | null }[];
  subagents: { id: string; label: string; running: boolean }[];
  queued: { id: string; text: string; steers: boolean }[];
  usage: Tokens & { contextTokens: number; cacheHitPercent: number | null; dollars: number | null };
}

export interface Tokens {
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
}

export interface Transcript {
  id: string;
  workspace: string;
  preset: string;
  parent: string | null;
  isSubagent: boolean;
  events: number;
  /** What it last ran with in this process. */
  permission: string | null;
  /** Names this reading of the log. `version` counts within it. */
  epoch: number;
  version: number;
  /** `items` are the last ones. Otherwise they are those that have changed. */
  isFresh: boolean;
  items: Item[];
  status: Status;
  /** The reply that is arriving. */
  draft: { reasoning: string; markdown: Markdown[] } | null;
  /** What running calls have printed, by id. */
  printed: Record<string, string>;
  problem: string | null;
}

export interface Agent {
  id: string;
  isBusy: boolean;
  preset: string;
  permission: string | null;
  model: string;
  effort: string | null;
  contextWindow: number | null;
}

export interface Question {
  id: string;
  header: string | null;
  text: string;
  detail: Markdown[] | null;
  options: { label: string; description: string | null }[];
  multiSelect: boolean;
}

/** `session` is the one that asks, and `agent` the one of the person's that it works for. */
export type Ask = { id: string; session: string | null; agent: string | null } & (
  { type: "consent"; text: string; mayLast: boolean } | { type: "questions"; questions: Question[] }
);

export interface Answer {
  id: string;
  selected: string[];
  custom: string | null;
}

/** A plugin's own page: a panel, or the view of a tool. */
export interface View {
  id: string;
  plugin: string;
  title: string;
  tool: string | null;
}

export interface Snapshot {
  revision: number;
  /** Changes whenever the list of sessions may have. */
  listRevision: number;
  agents: Agent[];
  asks: Ask[];
  views: View[];
  transcript: Transcript | null;
  /** Why the session that was asked for cannot be shown. */
  problem: string | null;
}

export interface Setup {
  version: string;
  workspace: string;
  /** From --resume or --continue. */
  session: string | null;
  presets: string[];
  permissions: string[];
  efforts: string[];
  providers: { name: string; defaultModel: string; notReady: string | null }[];
  defaults: Choices;
}

export interface Choices {
  workspace?: string;
  preset?: string;
  permission?: string;
  model?: string;
  effort?: string;
}

export interface Summary {
  id: string;
  title: string;
  cwd: string;
  updatedAt: number;
  parent?: string;
  snippet?: string;
}

export interface Upload {
  id: string;
  name: string;
}

export interface Command {
  name: string;
  arguments: string;
  summary: string;
}

/** One event of the log, in brief. */
export interface Brief {
  seq: number;
  time: number;
  type: string;
  source: string;
  text: string;
  call?: string;
  child?: string;
  isError?: boolean;
  usage?: Tokens;
  /** For a message: about how many tokens it takes. */
  size?: number;
  replaces?: [number, number];
}

export interface Message {
  role: string;
  source: { kind: string };
  content: { type: string; text?: string; name?: string; arguments?: string; mediaType?: string; base64?: string }[];
}

export interface LoggedEvent {
  type: string;
  seq: number;
  time: number;
  data: Partial<Message> & { message?: Message };
}

export interface ModelRequest {
  seq: number;
  config: Record<string, unknown> | null;
  tools: { name: string; description: string; parameters: unknown }[] | null;
  messages: (Message & { seq: number })[];
}

export type FiberState = "pending" | "loading" | "active" | "failed" | "unloading" | "disposed";

export interface Fiber {
  key: number;
  id: string;
  state: FiberState;
  detail: string | null;
  source: string;
  preset: string | null;
  provides: string[];
  listens: string[];
  emits: string[];
  needs: { service: string; provider: number | null; optional: boolean }[];
  grants: Record<string, unknown>;
  powers: string[];
  memoryBytes: number;
  memoryLimitBytes: number;
  denials: { tried: string; remedy: string; count: number; timeMs: number }[];
}

export interface Row {
  id: string;
  presets: string[];
  enabled: boolean;
  fixed: boolean;
}

export interface Key {
  name: string;
  origins: string[];
  source: "missing" | "stored" | "environment";
}

export interface FileFate {
  path: string;
  fate: "restore" | "remove" | "leave";
  reason: string | null;
}

type Of = { session: string };

/** Each call's input and output. */
export interface Api {
  setup: [object, Setup];
  watch: [{ revision: number; session?: string; epoch?: number; version?: number }, Snapshot];
  sessions: [{ query: string; limit: number }, Summary[]];
  earlier: [Of & { before: number }, Item[]];
  workspace: [{ path: string }, string];
  start: [Choices, string];
  send: [Of & { id: string; text: string; uploads: Upload[]; steers: boolean; choices: Choices }, null];
  stop: [Of, null];
  choose: [Of & { choices: Choices }, null];
  close: [Of, null];
  commands: [Partial<Of> & { choices: Choices }, Command[]];
  files: [Partial<Of> & { choices: Choices; part: string }, string[]];
  consent: [{ id: string; answer: "once" | "session" | "always" | "no" }, null];
  answer: [{ id: string; answers: Answer[] | null }, null];
  rename: [Of & { title: string }, null];
  fork: [Of & { turn?: number }, { id: string; remarks: string[] }];
  restore: [Of & { turn: number; carryOut: boolean }, FileFate[]];
  export: [Of & { markdown: boolean }, string];
  delete: [Of, null];
  briefs: [Of & { from: number }, Brief[]];
  event: [Of & { seq: number }, LoggedEvent];
  request: [Of & { seq: number }, ModelRequest];
  plugins: [Choices, { fibers: Fiber[]; rows: Row[] }];
  switch: [{ id: string; enabled: boolean }, null];
  keys: [object, Key[]];
  key: [{ name: string; value: string | null }, null];
  approvals: [{ choices: Choices; forget?: string }, string[]];
  view: [Partial<Of> & { id: string; request: unknown }, unknown];
}
