// Wraps the functions of each imported interface.

import { rethrow } from "./errors.mjs";

/**
 * One function of an interface. `canFail` says that its error type is the kernel's.
 * @typedef {{ name: string, class: string | null, isMethod: boolean, canFail: boolean }} Member
 */

/**
 * The imports in flight that each handle was passed to.
 * @type {WeakMap<object, Set<Promise<unknown>>>}
 */
const loans = new WeakMap();

/** @param {unknown[]} values */
const objectsAmong = (values) => values.filter((value) => value instanceof Object);

/** @param {Promise<unknown>} call @param {unknown[]} given */
function noteLoans(call, given) {
  for (const handle of objectsAmong(given)) {
    const calls = loans.get(handle) ?? new Set();
    loans.set(handle, calls.add(call));
    const forget = () => calls.delete(call);
    call.then(forget, forget);
  }
  return call;
}

/**
 * Waits until no import uses any of these handles. A call that returned sooner would trap, as it
 * would after `Promise.all` has rejected.
 * @param {unknown[]} given
 */
export async function released(given) {
  for (const calls of objectsAmong(given).map((handle) => loans.get(handle))) {
    while (calls?.size) await Promise.allSettled(calls);
  }
}

/**
 * An imported interface whose functions throw the SDK's errors.
 * @param {Record<string, any>} imported @param {Member[]} members
 */
export function translated(imported, members) {
  const functions = { ...imported };
  for (const member of members.filter((member) => member.canFail)) {
    const owner = member.class === null ? functions : functions[member.class];
    const holder = member.isMethod ? owner.prototype : owner;
    const original = holder[member.name];
    holder[member.name] = function (/** @type {unknown[]} */ ...parts) {
      try {
        const result = original.apply(this, parts);
        return result instanceof Promise ? noteLoans(result, [this, ...parts]).catch(rethrow) : result;
      } catch (error) {
        rethrow(error);
      }
    };
  }
  return Object.freeze(functions);
}
