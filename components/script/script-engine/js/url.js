(/** @type {Host} */ host) => {
  /** @param {string} text */
  const escape = (text) => encodeURIComponent(text.toWellFormed()).replaceAll("%20", "+");

  /** @param {string} text */
  const unescape = (text) =>
    text
      .replaceAll("+", " ")
      .replace(/(%[\da-f]{2})+/gi, (run) =>
        host.decode(Uint8Array.from(run.split("%").slice(1), (digits) => parseInt(digits, 16))),
      );

  class URLSearchParams {
    /** @type {[string, string][]} */
    #pairs = [];

    /** @param {string | Iterable<[string, string]> | Record<string, string>} from */
    constructor(from = "") {
      if (typeof from !== "string") {
        for (const [name, value] of Symbol.iterator in from ? from : Object.entries(from)) this.append(name, value);
        return;
      }
      for (const pair of from.replace(/^\?/, "").split("&").filter(Boolean)) {
        const [name = "", ...value] = pair.split("=");
        this.append(unescape(name), unescape(value.join("=")));
      }
    }

    /** @type {(name: string, value: string) => void} */
    append(name, value) {
      this.#pairs.push([String(name), String(value)]);
    }

    /** @param {string} name */
    delete(name) {
      this.#pairs = this.#pairs.filter(([other]) => other !== name);
    }

    /** @type {(name: string, value: string) => void} */
    set(name, value) {
      const first = this.#pairs.findIndex(([other]) => other === name);
      this.delete(name);
      this.#pairs.splice(first < 0 ? this.#pairs.length : first, 0, [name, String(value)]);
    }

    /** @param {string} name */
    getAll(name) {
      return this.#pairs.filter(([other]) => other === name).map(([, value]) => value);
    }

    /** @param {string} name */
    get(name) {
      return this.getAll(name)[0] ?? null;
    }

    /** @param {string} name */
    has(name) {
      return this.get(name) !== null;
    }

    entries() {
      return this.#pairs.values();
    }

    [Symbol.iterator]() {
      return this.entries();
    }

    toString() {
      return this.#pairs.map(([name, value]) => `${escape(name)}=${escape(value)}`).join("&");
    }
  }

  class URL {
    #beforeHost;
    #query;

    /** @param {string | URL} url @param {string | URL} [base] */
    constructor(url, base) {
      const parts = host.parseUrl(String(url), base?.toString());
      if (!parts) throw new TypeError(`${JSON.stringify(String(url))} is not a URL`);
      const [scheme, beforeHost, hostname, port, pathname, query, hash] = parts;
      this.protocol = `${scheme}:`;
      this.#beforeHost = beforeHost.slice(1);
      this.hostname = hostname;
      this.port = port.slice(1);
      this.pathname = pathname;
      this.#query = query;
      this.searchParams = new URLSearchParams(query);
      this.hash = hash;
    }

    /** As it was written, unless `searchParams` has changed. */
    get search() {
      const now = this.searchParams.toString();
      return now === new URLSearchParams(this.#query).toString() ? this.#query : now && `?${now}`;
    }

    set search(query) {
      this.#query = query && query.replace(/^\??/, "?");
      this.searchParams = new URLSearchParams(query);
    }

    get host() {
      return this.port ? `${this.hostname}:${this.port}` : this.hostname;
    }

    get origin() {
      return `${this.protocol}//${this.host}`;
    }

    get href() {
      return this.protocol + this.#beforeHost + this.host + this.pathname + this.search + this.hash;
    }

    toString() {
      return this.href;
    }

    toJSON() {
      return this.href;
    }
  }

  return { URL, URLSearchParams };
};
