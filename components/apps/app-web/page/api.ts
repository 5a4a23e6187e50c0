// Calls to the server. The token is never a cookie, which every other port of this host would be sent.

import type { Api, Upload } from "./protocol.ts";

export class Refusal extends Error {
  code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

async function post<T>(path: string, body: BodyInit, signal?: AbortSignal): Promise<T> {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api/${path}`, { method: "POST", headers, body, signal });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.code, answer.message);
  return answer;
}

export function call<K extends keyof Api>(name: K, input: Api[K][0], signal?: AbortSignal): Promise<Api[K][1]> {
  return post(name, JSON.stringify(input), signal);
}

export function upload(file: File): Promise<Upload> {
  return post(`upload?${new URLSearchParams({ name: file.name })}`, file);
}

/** Takes the token, or the ticket that stands for it once, out of the address and so out of the history. */
export async function signIn(): Promise<void> {
  const query = new URLSearchParams(location.search);
  const offered = query.get("token") ?? query.get("ticket");
  if (offered === null) return;
  history.replaceState(null, "", location.pathname + location.hash);
  const response = await fetch("/api/sign-in", { method: "POST", headers: { authorization: `Bearer ${offered}` } });
  // A link with a wrong token must not sign out the pages that are open.
  if (response.ok) localStorage.setItem("token", await response.json());
}
