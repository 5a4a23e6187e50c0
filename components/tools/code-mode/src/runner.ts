// The plugin that runs one program.
import type { Ctx } from "tenon";

export function apply(ctx: Ctx) {
  let program: (tools: unknown, console: unknown, fetch: unknown) => Promise<unknown>;
  let printed = "";
  const show = (value: unknown) =>
    typeof value !== "object" || value instanceof Error
      ? String(value)
      : JSON.stringify(value, (_, it) => (it instanceof Map || it instanceof Set ? [...it] : it));
  const log = (...values: unknown[]) => void (printed += values.map(show).join(" ") + "\n");
  const call = (name: string, args: unknown) => {
    const answer = ctx.programHost.callTool(name, args ?? {});
    // A failure that is awaited late, or never, is in the log and needs no warning.
    answer.catch(() => {});
    return answer;
  };
  const get = (_: unknown, name: string) =>
    name === "then" || name === "toJSON" ? undefined : (args: unknown) => call(name, args);
  const fetch = () => Promise.reject(new Error("a program has no `fetch`; use a tool"));
  ctx.provide("program", {
    async load(script) {
      program = (await ctx.evaluate(script)).apply();
    },
    async run() {
      try {
        const value: unknown = await program(new Proxy({}, { get }), { log, info: log, warn: log, error: log, debug: log }, fetch);
        return value === undefined ? undefined : show(value);
      } finally {
        if (printed) await ctx.programHost.print(printed);
      }
    },
  });
  return ctx.programHost.ready();
}
