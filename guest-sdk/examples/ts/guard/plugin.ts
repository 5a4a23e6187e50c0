// A guard: refuses changes to lock files. It sees a call after every rewrite, and refuses it by throwing.
import type { Ctx } from "tenon";

export function apply(ctx: Ctx) {
  ctx.on("tool-guard", (call) => {
    const { file_path: path }: { file_path?: string } = JSON.parse(call.arguments);
    if (["write", "edit"].includes(call.name) && path?.endsWith(".lock")) {
      throw new Error(`${path} is generated; run the package manager instead`);
    }
  });
}
