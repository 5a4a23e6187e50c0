// The compiler lowers `using` to calls of this, under Babel's names: `u` and `a` add a value, `e` is
// set to what the block threw, and `d` ends it.
() => {
  /** @typedef {Partial<Disposable & AsyncDisposable> | null | undefined} Used */

  class Block {
    /** @type {{ dispose: () => unknown, isAwaited: boolean }[]} */
    #disposers = [];
    /** @type {unknown[]} */
    #thrown = [];

    /** @param {unknown} error */
    set e(error) {
      this.#thrown.push(error);
    }

    /** @param {Used} value */
    u(value) {
      return this.#add(value, value?.[Symbol.dispose], false);
    }

    /** @param {Used} value */
    a(value) {
      return this.#add(value, value?.[Symbol.asyncDispose] ?? value?.[Symbol.dispose], true);
    }

    /** @type {(value: Used, dispose: (() => unknown) | undefined, isAwaited: boolean) => Used} */
    #add(value, dispose, isAwaited) {
      if (value === null || value === undefined) return value;
      if (typeof dispose !== "function") throw new TypeError("`using` needs a value with Symbol.dispose");
      this.#disposers.push({ dispose: dispose.bind(value), isAwaited });
      return value;
    }

    /** Newest first. The first error wins. @returns {unknown} */
    d() {
      for (let next; (next = this.#disposers.pop()); ) {
        try {
          const outcome = next.dispose();
          if (!next.isAwaited) continue;
          return Promise.resolve(outcome)
            .catch((error) => (this.e = error))
            .then(() => this.d());
        } catch (error) {
          this.e = error;
        }
      }
      if (this.#thrown.length > 0) throw this.#thrown[0];
      return undefined;
    }
  }

  return { babelHelpers: { usingCtx: () => new Block() } };
};
