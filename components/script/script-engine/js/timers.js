(/** @type {Host} */ host) => {
  const MAX_DELAY = 2 ** 31 - 1;
  /** @type {Set<number>} */
  const running = new Set();
  let lastId = 0;

  /** @type {(repeats: boolean) => typeof setTimeout} */
  const timer =
    (repeats) =>
    (callback, delay = 0, ...args) => {
      if (typeof callback !== "function") throw new TypeError("a timer needs a function");
      const id = ++lastId;
      const milliseconds = Math.min(Math.max(Math.ceil(Number(delay)) || 0, repeats ? 1 : 0), MAX_DELAY);
      /** @type {() => Promise<unknown>} */
      const wait = () =>
        host.sleep(id, milliseconds).then((isDue) => {
          if (!isDue || !running.has(id)) return undefined;
          if (repeats) void wait();
          else running.delete(id);
          return callback(...args);
        });
      running.add(id);
      void wait();
      return id;
    };

  /** @param {number} id */
  function clear(id) {
    if (running.delete(id)) host.wake(id);
  }

  return {
    setTimeout: timer(false),
    setInterval: timer(true),
    clearTimeout: clear,
    clearInterval: clear,
    queueMicrotask: (/** @type {() => void} */ task) => void Promise.resolve().then(() => task()),
  };
};
