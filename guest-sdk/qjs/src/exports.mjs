// Connects what `plugin.mjs` exports to the interfaces that the world exports.

import { toWire } from "./errors.mjs";
import { released } from "./imports.mjs";
import { dispatcher } from "./tools.mjs";
import { log } from "./world.mjs";

/** @type {[string, log.Level][]} */
const LEVELS = [["error", "error"], ["warn", "warn"], ["info", "info"], ["log", "info"], ["debug", "debug"]];

// Set before the plugin's own code runs. It writes to `TENON_LOG` under the plugin's id.
Object.assign(globalThis, {
  console: Object.fromEntries(
    LEVELS.map(([name, level]) => [
      name,
      (/** @type {unknown[]} */ ...parts) => log.write(level, parts.map(shown).join(" ").toWellFormed()),
    ]),
  ),
});

/** @param {unknown} value */
function shown(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each));
}

/** @param {Record<string, any>} plugin @param {string} name */
function builtIn(plugin, name) {
  if (name === "tool") return dispatcher;
  if (name === "lifecycle") return { activate: (/** @type {string} */ config) => plugin.activate?.(JSON.parse(config) ?? {}) };
}

/**
 * The plugin's export `name`, with what it throws turned into results.
 * @param {Record<string, any>} plugin @param {string} name @param {import("./imports.mjs").Member[]} members
 */
export function serve(plugin, name, members) {
  const functions = plugin[name] ?? builtIn(plugin, name);
  if (!functions) throw new TypeError(`wit/world.wit exports \`${name}\`, so plugin.mjs must export it too`);
  for (const member of members) {
    const original = functions[member.name];
    if (typeof original !== "function") {
      throw new TypeError(`\`${name}\` lacks \`${member.name}\`, which its WIT declares`);
    }
    functions[member.name] = async (/** @type {unknown[]} */ ...parts) => {
      try {
        return await original.apply(functions, parts);
      } catch (error) {
        throw member.canFail ? toWire(error) : error;
      } finally {
        await released(parts);
      }
    };
  }
  return functions;
}
