// An agent loop: asks the model, runs the tools that it calls, and repeats.
import type { Ctx, LoopExit } from "tenon";

export async function apply(ctx: Ctx) {
  ctx.provide("agent-loop", {
    async run(): Promise<LoopExit> {
      for (let more = true; ; ) {
        const next = await ctx.steps.next(more);
        if (next.tag === "stop") return { tag: "ended", val: next.val };
        if (next.tag === "hand-over") return { tag: "handed-over" };

        const outcome = await ctx.llm.complete({ route: next.val.route, tools: await ctx.tools.schemas() });
        if (outcome.tag === "failed") return { tag: "ended", val: { tag: "error", val: outcome.val.failure } };
        if (outcome.val.stop === "max-tokens") return { tag: "ended", val: { tag: "max-tokens" } };

        const calls = outcome.val.content.flatMap((block) => (block.tag === "tool-call" ? [block.val] : []));
        await ctx.tools.run(calls);
        more = calls.length > 0;
      }
    },
  });
  await ctx.loopRegistry.register();
}
