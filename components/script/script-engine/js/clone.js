() => {
  /** @type {(value: unknown, seen: Map<unknown, unknown>) => unknown} */
  function clone(value, seen) {
    if (typeof value === "function" || typeof value === "symbol") throw new TypeError("it cannot be cloned");
    if (typeof value !== "object" || value === null) return value;
    if (seen.has(value)) return seen.get(value);
    if (value instanceof ArrayBuffer) return value.slice();
    if (value instanceof Date || value instanceof RegExp || ArrayBuffer.isView(value)) {
      return Reflect.construct(value.constructor, [value]);
    }
    const copy = value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? [] : {};
    seen.set(value, copy);
    if (value instanceof Map && copy instanceof Map) {
      for (const [key, item] of value) copy.set(clone(key, seen), clone(item, seen));
    } else if (value instanceof Set && copy instanceof Set) {
      for (const item of value) copy.add(clone(item, seen));
    } else {
      for (const [key, item] of Object.entries(value)) {
        const property = { value: clone(item, seen), writable: true, enumerable: true, configurable: true };
        Object.defineProperty(copy, key, property);
      }
    }
    return copy;
  }

  return { structuredClone: (/** @type {unknown} */ value) => clone(value, new Map()) };
};
