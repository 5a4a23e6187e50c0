// The plugin that runs the script of one workflow.
import type { Ctx } from "tenon";

type Stage = (last: unknown, item: unknown, index: number) => unknown;

export async function apply(ctx: Ctx) {
  let program: (globals: object) => Promise<unknown>;
  let printed = "";
  let currentPhase: string | undefined;
  const show = (value: unknown) =>
    typeof value !== "object" || value instanceof Error ? String(value) : JSON.stringify(value);
  const log = (...values: unknown[]) => void (printed += values.map(show).join(" ") + "\n");
  const through = async (stages: Stage[], item: unknown, index: number) => {
    let last = item;
    for (const stage of stages) if ((last = await stage(last, item, index)) === null) break;
    return last;
  };
  const globals = {
    log,
    console: { log, info: log, warn: log, error: log, debug: log },
    fetch: () => Promise.reject(new Error("a workflow has no `fetch`; ask an agent")),
    phase: (title: unknown) => void (currentPhase = String(title)),
    agent(prompt: string, options?: object) {
      const answer = ctx.workflowHost.runAgent(prompt, { phase: currentPhase, ...options });
      // One that is never awaited ends with the script, and needs no warning.
      answer.catch(() => {});
      return answer;
    },
    parallel: (jobs: unknown[]) => Promise.all(jobs.map((job) => (typeof job === "function" ? job() : job))),
    pipeline: (items: unknown[], ...stages: Stage[]) =>
      Promise.all(items.map((item, index) => through(stages, item, index))),
  };
  ctx.provide("program", {
    async load(script) {
      program = (await ctx.evaluate(script)).apply();
    },
    async run() {
      try {
        const value: unknown = await program({ ...globals, args });
        return value === undefined ? undefined : show(value);
      } finally {
        if (printed) await ctx.workflowHost.print(printed);
      }
    },
  });
  const args: unknown = await ctx.workflowHost.ready();
}
