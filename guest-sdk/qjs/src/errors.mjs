// The kernel's `error` variant as exceptions, and any exception as that variant.

/** @typedef {import("./world.mjs").kernelTypes.Error} Wire */

const FRAMES_SHOWN = 8;

/** A grant, ceiling or budget forbids it. The message says what would allow it. */
export class Denied extends Error {
  name = "Denied";
}

/** The provider is missing, has gone or has failed. */
export class Unavailable extends Error {
  name = "Unavailable";
}

/** The scope was cancelled. */
export class Cancelled extends Error {
  name = "Cancelled";
}

/** Any other failure. `code` is for programs, and `message` for people and models. */
export class Failed extends Error {
  name = "Failed";

  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @returns {Wire} */
export function toWire(error) {
  if (error instanceof Denied) return { tag: "denied", val: error.message.toWellFormed() };
  if (error instanceof Unavailable) return { tag: "unavailable", val: error.message.toWellFormed() };
  if (error instanceof Cancelled) return { tag: "cancelled" };
  const [code, message] = error instanceof Failed ? [error.code, error.message] : ["EXCEPTION", describe(error)];
  return { tag: "failed", val: { code, message: message.toWellFormed() } };
}

/** The exception's text, then where it was thrown, innermost first. @param {unknown} error */
function describe(error) {
  const frames = error instanceof Error ? (error.stack ?? "").split("\n") : [];
  const own = frames.filter((frame) => /:\d+/.test(frame) && !frame.includes("/.bindings/"));
  const places = own.slice(0, FRAMES_SHOWN).map((frame) => `\n  ${frame.trim().replace(/([( ])\//, "$1")}`);
  return String(error) + places.join("");
}

/** @param {any} error @returns {never} */
export function rethrow(error) {
  /** @type {Wire | undefined} */
  const wire = error?.payload;
  switch (wire?.tag) {
    case "denied":
      throw new Denied(wire.val);
    case "unavailable":
      throw new Unavailable(wire.val);
    case "cancelled":
      throw new Cancelled("cancelled");
    case "failed":
      throw new Failed(wire.val.code, wire.val.message);
    default:
      throw error;
  }
}
