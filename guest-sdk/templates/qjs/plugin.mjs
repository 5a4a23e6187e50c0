// The plugin {{name}}.

import { offer } from "#tenon";

export async function activate() {
  await offer({
    name: "greet",
    description: "Greets someone by name.",
    parameters: {
      type: "object",
      properties: { name: { type: "string", description: "Whom to greet." } },
      required: ["name"],
    },
    concurrent: true,
    /** @param {{ name: string }} given */
    execute: ({ name }) => `Hello, ${name}!`,
  });
}
