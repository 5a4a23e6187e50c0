// A waterfall listener: hides what looks like a key in every tool's result.
import type { Ctx } from "tenon";

const KEY = /\bsk-[\w-]{8,}/g;

export function apply(ctx: Ctx) {
  ctx.on("post-execute", async (_call, _output, next) => {
    const output = await next();
    const content = output.content.map((block) =>
      block.tag === "text" ? { ...block, val: block.val.replace(KEY, "[hidden]") } : block,
    );
    return { ...output, content };
  });
}
