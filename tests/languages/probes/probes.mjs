// Tools that the tests add to the example `define`.

import { Denied, Failed, offer } from "#tenon";
import { plugins, terms, timers } from "#world";

let signalled = false;

const tool = (name, execute) => offer({ name, description: name, parameters: { type: "object" }, concurrent: true, execute });

export async function addProbes({ refuse }) {
  if (refuse) throw new Failed("REFUSED", "told to refuse");
  const offered = await tool("withdraw", () => {
    using _ = offered;
    return "withdrawn";
  });
  await tool("explode", () => {
    throw new RangeError("the fuse was lit"); // the place
  });
  await tool("echo", ({ text }) => `<${text}>`);
  await tool("wait", async (_, scope) => {
    while (!signalled) await Promise.all([timers.sleep(scope, 1n), timers.sleep(scope, 2n)]);
    return "woken";
  });
  await tool("signal", async (_, scope) => {
    await timers.sleep(scope, 5n);
    signalled = true;
    console.warn("signal", "sent");
    return "sent";
  });
  await tool("abandon", (_, scope) => Promise.all([timers.sleep(scope, 200n), terms.define("nothing")]));
  await tool("trespass", () => {
    try {
      plugins.statuses();
      return "allowed";
    } catch (error) {
      if (error instanceof Denied) return `caught: ${error.message}`;
      throw error;
    }
  });
}
