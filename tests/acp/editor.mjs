// An editor built on the official client, which a test operates by lines of JSON-RPC on standard input.
// It prints what that client hands over. The client forgives much, so each message from the agent is
// also checked against the protocol's schema, and a misfit is printed as a line that is no message.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";

const [modules, program, ...programArguments] = process.argv.slice(1);
const require = createRequire(`${modules}/`);
const acp = await import(require.resolve("@agentclientprotocol/sdk"));
const schema = JSON.parse(readFileSync(`${modules}/@agentclientprotocol/sdk/schema/v1/schema.json`));
const Ajv = require("ajv/dist/2020").default;
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
ajv.addSchema({ $defs: schema.$defs }, "acp");

const print = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const methodOf = new Map();

function check(message) {
  const isResponse = !message.method;
  if (isResponse && message.error) return;
  const method = message.method ?? methodOf.get(message.id);
  const isIt = ([name, type]) => type["x-method"] === method && name.endsWith("Response") === isResponse;
  const [name] = Object.entries(schema.$defs).find(isIt) ?? [];
  if (!name || !ajv.validate(`acp#/$defs/${name}`, isResponse ? message.result : message.params)) {
    console.log(`not a ${name}: ${JSON.stringify(message)} ${ajv.errorsText()}`);
  }
}

const agent = spawn(program, programArguments, { stdio: ["pipe", "pipe", "inherit"] });
agent.on("close", (code) => process.exit(code));
const wire = acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout));
const tap = (look) => new TransformStream({ transform: (message, out) => (look(message), out.enqueue(message)) });
const sent = tap((message) => message.method && methodOf.set(message.id, message.method));
sent.readable.pipeTo(wire.writable).catch(() => {});

const answers = new Map();
const forward = (method) => ({ params, signal }) =>
  new Promise((resolve) => {
    const id = answers.size + 1;
    answers.set(id, resolve);
    signal.addEventListener("abort", () => print({ method: "withdrawn", params: { id } }));
    print({ id, method, params });
  });

const editor = acp
  .client({ name: "test-editor" })
  .onNotification("session/update", ({ params }) => print({ method: "session/update", params }))
  .onRequest("session/request_permission", forward("session/request_permission"))
  .onRequest("elicitation/create", forward("elicitation/create"));

await editor.connectWith({ readable: wire.readable.pipeThrough(tap(check)), writable: sent.writable }, async (peer) => {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) answers.get(id)(result);
    else if (!id) await peer.notify(method, params);
    else {
      const failed = ({ code, message, data }) => print({ id, error: { code, message, data } });
      peer.request(method, params).then((result) => print({ id, result }), failed);
    }
  }
  agent.stdin.end();
  await new Promise(() => {});
}).catch(() => {});
