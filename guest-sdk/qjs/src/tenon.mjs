// Write a Tenon plugin in JavaScript, against WIT of your own. The bindings of your world are in `#world`.

export { Cancelled, Denied, Failed, Unavailable } from "./errors.mjs";
export { offer } from "./tools.mjs";
