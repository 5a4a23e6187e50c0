(/** @type {Host} */ host) => {
  const ctx = host.context();
  /** @type {Map<string, import("tenon").Tool<never>>} */
  const tools = new Map();
  /** @type {unknown} */
  let serving;

  /** @type {import("tenon").Provided["tool"]["run"]} */
  async function run(call) {
    const tool = tools.get(call.name);
    if (!tool) throw new Error(`the tool \`${call.name}\` has been disposed of`);
    Object.assign(host.locals() ?? {}, { callId: call.id });
    const value = await tool.execute(/** @type {never} */ (JSON.parse(call.arguments)), call);
    return { content: [{ tag: "text", val: typeof value === "string" ? value : (JSON.stringify(value) ?? "") }] };
  }

  return {
    /** @param {import("tenon").Tool<never>} tool */
    register(tool) {
      if (typeof tool?.execute !== "function") throw new TypeError("a tool needs a function `execute`");
      const { name, description = "", parameters = { type: "object", properties: {} }, concurrent = false } = tool;
      serving ??= ctx.provide("tool", { run });
      const registered = ctx.toolRegistry.register({ schema: { name, description, parameters }, concurrent });
      if (!tools.has(name)) tools.set(name, tool);
      const forget = () => tools.get(name) === tool && tools.delete(name);
      host.hold(registered.catch((error) => (forget(), Promise.reject(error))));
      return host.disposer(async () => {
        forget();
        const disposed = registered.then((handle) => handle.dispose());
        host.hold(disposed);
        return disposed;
      });
    },

    /** @type {(name: string, args?: unknown) => Promise<string>} */
    async call(name, args = {}) {
      const failure = new Error();
      const { content, errorCode } = await ctx.tools.runNested(host.locals()?.callId, name, args);
      const text = content.map((block) => (block.tag === "text" ? block.val : "")).join("");
      if (errorCode) throw Object.assign(failure, { message: text.replace(/^Error: /, ""), code: errorCode });
      return text;
    },
  };
};
