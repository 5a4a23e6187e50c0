(/** @type {Host} */ host) => {
  /** @param {unknown} value */
  function show(value) {
    if (value instanceof Error) return host.describe(value);
    if (typeof value !== "object") return String(value);
    try {
      return JSON.stringify(value instanceof Map || value instanceof Set ? [...value] : value);
    } catch {
      return host.describe(value);
    }
  }

  /** @type {(level: Parameters<Host["log"]>[0]) => (...values: unknown[]) => void} */
  const at =
    (level) =>
    (...values) =>
      host.log(level, values.map(show).join(" "));

  return { console: { error: at("error"), warn: at("warn"), info: at("info"), log: at("info"), debug: at("debug") } };
};
