// A log's events, joined into turns: what took how long, and what no longer reaches the model.

import type { Brief } from "../protocol.ts";
import { ESCAPES } from "../text.tsx";

export type Lane = "input" | "model" | "tools" | "other";

export interface Entry extends Brief {
  turn: Turn;
  step: number;
  lane: Lane;
  /** When the request or the call that it ends began. */
  started: number;
  /** The request that it is, answers or follows from. */
  request?: number;
  shadowedBy?: number;
}

export interface Turn {
  /** Zero for what came before the first. */
  number: number;
  started: number;
  ended: number;
  reason?: string;
  tokens: number;
  entries: Entry[];
}

const LANES: Record<string, Lane> = {
  "system/message": "input",
  "user/message": "input",
  "assistant/message": "model",
  "assistant/attempt": "model",
  "assistant/aside": "model",
  "tool/result": "tools",
  "tool/ptc-dispatch": "tools",
};
const BOOKKEEPING =
  /^(turn|step|request|agent|permission)\/|^(tool\/(call|ptc-dispatch-start)|file\/change|session\/end-seed)$/;

export function isBookkeeping({ type }: Brief): boolean {
  return BOOKKEEPING.test(type);
}

export class Course {
  readonly turns: Turn[] = [];
  /** By seq. */
  readonly entries: Entry[] = [];
  #surface: Entry[] = [];
  #calls = new Map<string, Entry>();
  #unsent: Entry[] = [];
  #request?: Brief;
  #step = 0;

  add(brief: Brief): void {
    const { type, time } = brief;
    let turn = this.turns.at(-1);
    if (!turn || type === "turn/start") {
      turn = {
        number: type === "turn/start" ? Number(brief.text) : 0,
        started: time,
        ended: time,
        tokens: 0,
        entries: [],
      };
      this.turns.push(turn);
      this.#step = 0;
    }
    if (type === "step/start") this.#step += 1;
    const entry: Entry = { ...brief, turn, step: this.#step, lane: LANES[type] ?? "other", started: time };
    this.#tieToRequest(entry);
    this.#tieToCall(entry);
    if (entry.size !== undefined) this.#putOnSurface(entry);
    if (turn.reason === undefined) turn.ended = time;
    if (type === "turn/end") turn.reason = brief.text;
    turn.tokens += brief.usage?.outputTokens ?? 0;
    turn.entries.push(entry);
    this.entries[entry.seq] = entry;
  }

  #tieToRequest(entry: Entry): void {
    if (entry.type === "request/sent" || entry.type === "request/aside") this.#request = entry;
    if (entry.type === "request/sent") for (const input of this.#unsent.splice(0)) input.request = entry.seq;
    if (entry.lane === "input") this.#unsent.push(entry);
    else entry.request = this.#request?.seq;
    if (entry.lane === "model") entry.started = this.#request?.time ?? entry.time;
  }

  #tieToCall(entry: Entry): void {
    if (entry.call === undefined) return;
    const start = this.#calls.get(entry.call);
    if (entry.lane !== "tools") this.#calls.set(entry.call, entry);
    else if (start) {
      entry.source = start.source;
      entry.text = `${start.text} → ${entry.text.replace(ESCAPES, "")}`;
      if (!entry.replaces) entry.started = start.time;
    }
  }

  #putOnSurface(entry: Entry): void {
    if (!entry.replaces) return void this.#surface.push(entry);
    const [first = 0, last = 0] = entry.replaces.map((wanted) => this.#surface.findIndex(({ seq }) => seq === wanted));
    for (const replaced of this.#surface.splice(first, last - first + 1, entry)) replaced.shadowedBy = entry.seq;
  }
}
