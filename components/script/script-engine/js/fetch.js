(/** @type {Host} */ host) => {
  const IDLE_TIMEOUT_MS = 300_000;
  const MAX_REDIRECTS = 20;
  const REDIRECTS = [301, 302, 303, 307, 308];

  class Headers {
    /** @type {Map<string, string>} */
    #values = new Map();

    /** @param {Iterable<[string, string]> | Record<string, string>} from */
    constructor(from = []) {
      for (const [name, value] of Symbol.iterator in from ? from : Object.entries(from)) this.append(name, value);
    }

    /** @param {string} name */
    get(name) {
      return this.#values.get(name.toLowerCase()) ?? null;
    }

    /** @param {string} name */
    has(name) {
      return this.get(name) !== null;
    }

    /** @type {(name: string, value: string) => void} */
    set(name, value) {
      this.#values.set(name.toLowerCase(), String(value));
    }

    /** @type {(name: string, value: string) => void} */
    append(name, value) {
      this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
    }

    /** @param {string} name */
    delete(name) {
      this.#values.delete(name.toLowerCase());
    }

    entries() {
      return this.#values.entries();
    }

    [Symbol.iterator]() {
      return this.entries();
    }
  }

  class Response {
    /** @param {HostResponse} incoming @param {string} url @param {AsyncGenerator<Uint8Array>} chunks */
    constructor(incoming, url, chunks) {
      this.url = url;
      this.status = incoming.status();
      this.ok = this.status >= 200 && this.status < 300;
      this.statusText = "";
      this.headers = new Headers(incoming.headers());
      const reader = { read: () => chunks.next(), cancel: () => chunks.return(undefined), releaseLock() {} };
      this.body = Object.assign(chunks, { getReader: () => reader });
    }

    async bytes() {
      const chunks = [];
      for await (const chunk of this.body) chunks.push(chunk);
      return host.load("text").join(chunks);
    }

    async arrayBuffer() {
      return (await this.bytes()).buffer;
    }

    async text() {
      return host.decode(await this.bytes()).replace(/^\uFEFF/, "");
    }

    async json() {
      return JSON.parse(await this.text());
    }
  }

  /** @type {<T>(work: Promise<T>, signal?: AbortSignal) => Promise<T>} */
  function unlessAborted(work, signal) {
    if (!signal) return work;
    return new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason);
      if (signal.aborted) abort();
      signal.addEventListener("abort", abort);
      void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
  }

  /** @param {HostResponse} incoming @param {AbortSignal} [signal] */
  async function* chunksOf(incoming, signal) {
    try {
      for (let chunk; (chunk = await unlessAborted(incoming.read(), signal)).length > 0; ) yield chunk;
    } finally {
      incoming.dispose();
    }
  }

  /** The host checks each step of a redirect against the grants. @param {string | URL} to @param {RequestInit} init */
  async function fetch(to, init = {}) {
    const headers = new Headers(init.headers);
    let [url, method, given] = [String(to), (init.method ?? "GET").toUpperCase(), init.body ?? undefined];
    let body = given === undefined || given instanceof Uint8Array ? given : String(given);
    if (typeof given === "object" && given instanceof URLSearchParams && !headers.has("content-type")) {
      headers.set("content-type", "application/x-www-form-urlencoded");
    }
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      init.signal?.throwIfAborted();
      const request = { method, url, headers: [...headers], idleTimeoutMs: IDLE_TIMEOUT_MS };
      const incoming = await unlessAborted(host.send(request, body), init.signal);
      const response = new Response(incoming, url, chunksOf(incoming, init.signal));
      const location = response.headers.get("location");
      if (location === null || !REDIRECTS.includes(response.status) || init.redirect === "manual") return response;
      incoming.dispose();
      const next = new URL(location, url);
      if (next.origin !== new URL(url).origin) {
        for (const name of ["authorization", "cookie"]) headers.delete(name);
      }
      if (response.status === 303 || (response.status < 303 && method === "POST")) [method, body] = ["GET", undefined];
      url = next.href;
    }
    throw new TypeError(`${String(to)} redirects more than ${MAX_REDIRECTS} times`);
  }

  return { fetch, Headers, Response };
};
