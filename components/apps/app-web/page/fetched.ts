// Answers that never change, fetched when they are first drawn.

import { call } from "./api.ts";
import { redraw } from "./dom.ts";
import type { Api } from "./protocol.ts";
import { explain } from "./state.ts";

export interface Fetched<T> {
  value?: T;
  problem?: string;
}

const KEPT = 200;
const RETRY_MS = 2000;
const answers = new Map<string, Fetched<unknown>>();

export function fetched<K extends "event" | "request">(name: K, input: Api[K][0]): Fetched<Api[K][1]> {
  const key = JSON.stringify([name, input]);
  if (!answers.has(key)) {
    answers.set(key, {});
    const fail = (error: unknown) => {
      answers.set(key, { problem: explain(error) });
      // The event may not have reached the disk yet, or the connection may come back.
      setTimeout(() => answers.delete(key) && redraw(), RETRY_MS);
    };
    void call(name, input)
      .then((value) => answers.set(key, { value }), fail)
      .finally(redraw);
    if (answers.size > KEPT) answers.delete(answers.keys().next().value ?? "");
  }
  return answers.get(key) as Fetched<Api[K][1]>;
}
