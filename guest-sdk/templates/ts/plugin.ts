import type { Ctx } from "tenon";

export function apply(ctx: Ctx) {
  ctx.tools.register({
    name: "greet",
    description: "Greets someone by name.",
    parameters: {
      type: "object",
      properties: { name: { type: "string", description: "Whom to greet." } },
      required: ["name"],
    },
    execute: ({ name }: { name: string }) => `Hello, ${name}!`,
  });
}
