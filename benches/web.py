#!/usr/bin/env python3
"""How long the web UI takes to open a session of 10,000 events, and how it scrolls. It needs tests/setup.sh."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from harness import Machine, Reply, calls, machine, parser, report, says

DRIVER = Path(__file__).parent.parent / "tests/web_ui/driver.mjs"
STEPS_IN_A_TURN = 100
EVENTS_IN_A_STEP = 6
LAST_WORDS = "That was the last of them."
PROSE = "The **shoulder** sets the depth, so `gauge()` is checked first:\n\n- mark it\n- cut it\n- pare it"

TIMED = """
const started = performance.now();
{steps};
await page.evaluate(() => new Promise(requestAnimationFrame));
return performance.now() - started;
"""

SCROLLED = """
return page.getByRole('{role}').evaluate(async (list) => {{
  const gaps = [];
  for (let last = await new Promise(requestAnimationFrame); gaps.length < 300; ) {{
    list.scrollBy(0, {pixels});
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }}
  return gaps;
}});
"""


def record(box: Machine, events: int) -> int:
    """Has the real loop write a session of at least this many events, and returns how many it has."""
    step: list[Reply] = []
    for number in range(STEPS_IN_A_TURN):
        (box.workspace / f"{number}.txt").write_text(f"line {number} of a file that the agent reads\n" * 20)
        step.append(says(PROSE) + calls("read", file_path=f"{number}.txt"))
    turns = -(-events // (STEPS_IN_A_TURN * EVENTS_IN_A_STEP))
    for turn in range(turns):
        ending = LAST_WORDS if turn == turns - 1 else "Done."
        box.run("run", *(["--continue"] if turn else []), f"Task {turn}", script=[*step, says(ending)])
    return int(json.loads(box.run("session", "list", "--json").stdout)["events"])


@contextmanager
def piped(*command: str | Path, box: Machine) -> Iterator[subprocess.Popen[str]]:
    settings = os.environ | {"TENON_HOME": str(box.home)}
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=box.workspace, env=settings, stdin=pipe, stdout=pipe, stderr=quiet, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def tab(driver: subprocess.Popen[str], name: int) -> Callable[[str], Any]:
    def run(script: str) -> Any:
        assert driver.stdin and driver.stdout
        print(json.dumps({"tab": name, "script": script}), file=driver.stdin, flush=True)
        reply = json.loads(driver.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("value")

    return run


def visit(box: Machine, run: Callable[[str], Any]) -> dict[str, float]:
    """With a new server, so that nothing of the session is in memory."""
    with piped(box.tenon, "web", "--port", "0", "--no-open", box=box) as server:
        assert server.stdout
        url = json.dumps(server.stdout.readline().strip())
        run("await page.goto('about:blank')")
        figures = {
            "first load of the page (ms)": run(
                TIMED.format(steps=f"await page.goto({url}); await see('Task 0', page)")
            ),
            "opening the session (ms)": run(TIMED.format(steps=f"await follow('Task 0'); await see('{LAST_WORDS}')")),
        }
        frames = run(SCROLLED.format(role="log", pixels=-60))
        figures["scrolling the chat, 95th percentile frame (ms)"] = quantiles(frames, n=20)[-1]
        steps = "await click('Trajectory'); await main.locator('.record').first().waitFor()"
        figures["opening the trajectory (ms)"] = run(TIMED.format(steps=steps))
        frames = run(SCROLLED.format(role="listbox", pixels=-60))
        figures["scrolling the trajectory, 95th percentile frame (ms)"] = quantiles(frames, n=20)[-1]
        run("await context.close()")
        return figures


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--events", type=int, default=10_000)
    flags.add_argument("--runs", type=int, default=5)
    options = flags.parse_args()
    with machine(options.tenon) as box:
        report("events in the session", record(box, options.events))
        with piped("node", DRIVER.resolve(), box=box) as driver:
            visits = [visit(box, tab(driver, number)) for number in range(options.runs)]
    for figure in visits[0]:
        target = 1000 if figure.startswith("opening the session") else None
        report(figure, median(figures[figure] for figures in visits), target)


if __name__ == "__main__":
    main()
