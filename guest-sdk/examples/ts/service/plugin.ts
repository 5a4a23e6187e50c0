// A service: takes the place of the shell's provider, and only says what it would have run.
import type { Ctx } from "tenon";

export function apply(ctx: Ctx) {
  ctx.provide("shell", {
    run: ({ source }) => ({
      stdout: { text: `would run: ${source}`, omittedBytes: 0 },
      stderr: { text: "", omittedBytes: 0 },
      exitCode: 0,
      timedOut: false,
    }),
  });
}
