// Drives one headless Chromium for the tests and the benchmark. Each line of standard input names a
// tab and a script to run there, and gets one line in reply. It ends when its input does.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const PATIENCE_MS = Number(process.env.TENON_BROWSER_PATIENCE_MS ?? 90_000);
const output = (program, ...words) => execFileSync(program, words, { encoding: "utf8" }).trim();
const tools = output(new URL("../setup.sh", import.meta.url).pathname, "--where");
const { chromium } = createRequire(`${tools}/lib/`)("playwright-core");

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? output("sh", "-c", "command -v chromium"),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});

async function openTab() {
  const context = await browser.newContext({ locale: "en-US", viewport: { width: 1360, height: 860 } });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  const main = page.getByRole("main");
  const button = (name) => page.getByRole("button", { name, exact: true });
  const field = page.getByRole("textbox", { name: "Message", exact: true });
  const helpers = {
    assert,
    page,
    context,
    main,
    button,
    field,
    click: (name) => button(name).last().click(),
    follow: (name) => page.getByRole("link", { name }).first().click(),
    see: (text, within = main) => within.getByText(text).first().waitFor(),
    gone: (text, within = main) => within.getByText(text).first().waitFor({ state: "detached" }),
    async send(text, key = "Enter") {
      await field.fill(text);
      await field.press(key);
    },
    /** Returns once this many turns have ended, and the agent rests. */
    async turns(count) {
      await helpers.see(`Turn ${count} ·`);
      await button("Send").waitFor();
    },
  };
  return { helpers, faults };
}

const tabs = new Map();
const AsyncFunction = (async () => {}).constructor;

async function obey({ tab: name, script }) {
  if (!tabs.has(name)) tabs.set(name, await openTab());
  const { helpers, faults } = tabs.get(name);
  try {
    const value = await new AsyncFunction(...Object.keys(helpers), script)(...Object.values(helpers));
    assert.deepEqual(faults, [], "the page threw");
    return { value };
  } catch (error) {
    const shown = await helpers.page.locator("body").innerText({ timeout: 1000 }).catch(String);
    return { error: [error.stack, ...faults, "The page shows:", shown].join("\n") };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await obey(JSON.parse(line))));
}
await browser.close();
