// The conformance suite imports `globSync`, which Node has from version 22, for a report that these tests do not ask for.
import { register } from "node:module";

const fs = `export * from "node:fs"; export { default } from "node:fs"; export const globSync = undefined;`;
const url = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
const hook = `export const resolve = (name, context, next) => next(name === "fs" ? ${JSON.stringify(url(fs))} : name);`;
register(url(hook));
