// Provides a service of its own, `acme:glossary/terms`, and explains the terms that a tool's result mentions.

import { Failed } from "#tenon";
import * as world from "#world";

/** @type {Map<string, string>} */
const meanings = new Map();

/** @param {{ terms?: Record<string, string> }} config */
export function activate({ terms = {} }) {
  for (const [term, meaning] of Object.entries(terms)) meanings.set(term, meaning);
}

/** @type {world.terms.Served} */
export const terms = {
  async define(term) {
    const meaning = meanings.get(term);
    if (meaning === undefined) throw new Failed("UNKNOWN_TERM", `the glossary has no \`${term}\``);
    return meaning;
  },
};

/** @type {world.postExecute.Served} */
export const postExecute = {
  async review(scope, call, given) {
    const output = await world.postExecute.review(scope, call, given); // the import is the waterfall's `next`
    const texts = output.content.flatMap((block) => (block.tag === "text" ? [block.val] : []));
    for (const [term, meaning] of meanings) {
      if (texts.some((text) => text.includes(term))) output.content.push({ tag: "text", val: `${term}: ${meaning}` });
    }
    return output;
  },
};
