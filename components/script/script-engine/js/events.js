(/** @type {Host} */ host) => {
  /** @typedef {(...args: unknown[]) => unknown} Listener */
  /** @type {{ event: string, listener: Listener | Record<string, Listener> }[]} */
  let entries = [];

  return {
    /** @type {(name: string, listener: Listener) => unknown} */
    on(name, listener) {
      if (Object(listener) !== listener) throw new TypeError("ctx.on takes a name and a function");
      const entry = { event: host.live(name), listener };
      entries.push(entry);
      return host.disposer(() => void (entries = entries.filter((other) => other !== entry)));
    },

    /**
     * To the kernel the plugin is one listener. Its own keep the event's mode among themselves.
     * @type {(event: string, member: string, mode: string, name: string, ...args: unknown[]) => Promise<unknown>}
     */
    async dispatch(event, member, mode, name, ...args) {
      const listeners = entries
        .filter((entry) => entry.event === event)
        .map(({ listener }) => (typeof listener === "function" ? listener : listener[name]?.bind(listener)))
        .filter((listener) => listener !== undefined);
      if (mode === "waterfall") {
        /** @type {(index: number, args: unknown[]) => Promise<unknown>} */
        const pass = async (index, args) => {
          const listener = listeners[index];
          if (!listener) return Reflect.get(host.context(), member)[name](...args);
          /** @type {Listener} */
          const next = (...changed) => pass(index + 1, [...changed, ...args.slice(changed.length)]);
          return listener(...args, next);
        };
        return pass(0, args);
      }
      if (mode === "emit" || mode === "parallel") {
        return Promise.all(listeners.map(async (listener) => listener(...args)));
      }
      for (const listener of listeners) {
        const answer = await listener(...args);
        // What a guard happens to return must not keep the next from looking.
        if (mode === "bail" && answer !== undefined && answer !== null) return answer;
      }
      return undefined;
    },
  };
};
