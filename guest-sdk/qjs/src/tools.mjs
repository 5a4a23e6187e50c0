// Registers the plugin's tools and routes calls to them.

import { Failed } from "./errors.mjs";
import * as world from "./world.mjs";

/**
 * @template Arguments
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {object} parameters A JSON Schema whose type is `object`.
 * @property {boolean} [concurrent] Calls may overlap with those of other such tools.
 * @property {(given: Arguments, scope: world.scopes.Scope) => unknown} execute Returns text, or what JSON can hold.
 */

/**
 * Each with its handle, which would be dropped if it were collected.
 * @type {Map<string, { tool: Tool<any>, registration: Disposable }>}
 */
const offered = new Map();

/**
 * Offers a tool to the model, until the result is disposed or the plugin ends.
 * @template Arguments
 * @param {Tool<Arguments>} tool
 * @returns {Promise<Disposable>}
 */
export async function offer(tool) {
  const { name, description, parameters, concurrent = false } = tool;
  const registry = /** @type {Record<string, any>} */ (world).toolRegistry;
  if (!registry) {
    throw new TypeError(
      "a tool needs two lines in wit/world.wit: " +
        "`import tenon:agent/tool-registry@0.1.0;` and `export tenon:agent/tool@0.1.0;`",
    );
  }
  if (typeof name !== "string" || typeof description !== "string" || !parameters || !tool.execute) {
    throw new TypeError("a tool needs `name`, `description`, `parameters` and `execute`");
  }
  const schema = { name, description, parameters: JSON.stringify(parameters) };
  const entry = { tool, registration: await registry.register({ schema, concurrent }) };
  offered.set(name, entry);
  return {
    [Symbol.dispose]() {
      if (offered.get(name) !== entry) return;
      offered.delete(name);
      entry.registration[Symbol.dispose]();
    },
  };
}

export const dispatcher = {
  /**
   * @param {unknown} _owner @param {world.scopes.Scope} scope @param {world.agentTypes.ToolCall} call
   * @returns {Promise<world.toolTypes.Output>}
   */
  async run(_owner, scope, call) {
    const tool = offered.get(call.name)?.tool;
    if (!tool) throw new Failed("UNKNOWN_TOOL", `this plugin has no tool \`${call.name}\``);
    const value = await tool.execute(JSON.parse(call.arguments), scope);
    const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
    return { content: [{ tag: "text", val: text.toWellFormed() }], errorCode: null, meta: null };
  },
};
