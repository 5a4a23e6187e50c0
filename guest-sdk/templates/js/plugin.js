/** @param {import("tenon").Ctx} ctx */
export function apply(ctx) {
  ctx.tools.register({
    name: "greet",
    description: "Greets someone by name.",
    parameters: {
      type: "object",
      properties: { name: { type: "string", description: "Whom to greet." } },
      required: ["name"],
    },
    execute: (/** @type {{ name: string }} */ { name }) => `Hello, ${name}!`,
  });
}
