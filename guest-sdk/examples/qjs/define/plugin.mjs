// Three tools that use another plugin's services, those of `acme:glossary`.

import { Failed, offer } from "#tenon";
import { entries, terms } from "#world";

/** @type {Map<string, entries.Entry>} */
const taught = new Map();

/** @param {string[]} names */
function texts(...names) {
  const properties = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
  return { type: "object", properties, required: names };
}

export async function activate() {
  await offer({
    name: "define",
    description: "Looks a term up in the project's glossary.",
    parameters: texts("term"),
    concurrent: true,
    /** @param {{ term: string }} given */
    execute: ({ term }) => terms.define(term), // if this throws, the model reads why
  });

  await offer({
    name: "teach",
    description: "Adds a term to the glossary.",
    parameters: texts("term", "meaning"),
    /** @param {{ term: string, meaning: string }} given */
    async execute({ term, meaning }) {
      try {
        taught.set(term, await entries.add(term, meaning));
        return "Learnt.";
      } catch (error) {
        if (error instanceof Failed && error.code === "DUPLICATE_TERM") return "Known already.";
        throw error;
      }
    },
  });

  await offer({
    name: "forget",
    description: "Takes back a term that `teach` added.",
    parameters: texts("term"),
    /** @param {{ term: string }} given */
    execute({ term }) {
      const entry = taught.get(term);
      if (!entry) throw new Failed("NOT_TAUGHT", `\`${term}\` was not taught`);
      taught.delete(term);
      entry[Symbol.dispose]();
      return "Forgotten.";
    },
  });
}
