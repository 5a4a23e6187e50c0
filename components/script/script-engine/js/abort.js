() => {
  const ABORT = Symbol("abort");

  /** @type {(name: string, message: string) => Error} */
  const named = (name, message) => Object.assign(new Error(message), { name });

  class AbortSignal {
    aborted = false;
    /** @type {unknown} */
    reason;
    /** @type {Set<() => void>} */
    #listeners = new Set();

    /** @param {number} milliseconds */
    static timeout(milliseconds) {
      const signal = new AbortSignal();
      const reason = named("TimeoutError", `timed out after ${milliseconds} ms`);
      setTimeout(() => signal[ABORT](reason), milliseconds);
      return signal;
    }

    /** @type {(type: "abort", listener: () => void) => void} */
    addEventListener(_, listener) {
      this.#listeners.add(listener);
    }

    /** @type {(type: "abort", listener: () => void) => void} */
    removeEventListener(_, listener) {
      this.#listeners.delete(listener);
    }

    throwIfAborted() {
      if (this.aborted) throw this.reason;
    }

    /** @param {unknown} reason */
    [ABORT](reason) {
      if (this.aborted) return;
      [this.aborted, this.reason] = [true, reason];
      for (const listener of this.#listeners) listener();
    }
  }

  class AbortController {
    signal = new AbortSignal();

    /** @param {unknown} reason */
    abort(reason = named("AbortError", "it was aborted")) {
      this.signal[ABORT](reason);
    }
  }

  return { AbortController, AbortSignal };
};
