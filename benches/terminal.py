#!/usr/bin/env python3
"""Runs the terminal UI in a pseudo-terminal: the first frame, the echo of a key, and the CPU used while idle."""

import time
from pathlib import Path
from statistics import median

from front_ends import window
from harness import Run, machine, model, parser, report, resident_mb, says

STARTS = 20
KEYS = 30
IDLE_SECONDS = 5
SETTLE_SECONDS = 12
"""Spare threads end after ten seconds, and would take their counts with them."""
COMPOSER = b"Type a message"


def activity(pid: int) -> tuple[float, int]:
    """The milliseconds that its threads have run for, and how often they were woken."""
    threads = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(thread[0]) for thread in threads) / 1e6, sum(int(thread[2]) for thread in threads)


def main() -> None:
    run = Run()
    with machine(parser(__doc__).parse_args().tenon) as box, model(lambda _: says("All **done**."), run) as url:
        first, ready = [], []
        for _ in range(STARTS):
            with window(box, run, url) as ui:
                first.append(ui.frame_with(COMPOSER) - run.started)
                ready.append(ui.frame_with(b"% context") - run.started)
        report("first frame, median, ms", median(first) * 1e3, at_most=50)
        report("agent ready, median, ms", median(ready) * 1e3)

        with window(box, run, url) as ui:
            ui.frame_with(b"% context")
            echoes = []
            for count in range(1, KEYS + 1):
                time.sleep(0.05)
                pressed = ui.press(b"z")
                echoes.append(ui.frame_with(b"z" * count) - pressed)
            report("from a key to its frame, median, ms", median(echoes) * 1e3)

            ui.press(b"\r")
            ui.frame_with(b"done")
            time.sleep(SETTLE_SECONDS)
            before = activity(run.pid)
            assert before[0] > 0, "this kernel keeps no scheduler statistics"
            time.sleep(IDLE_SECONDS)
            after = activity(run.pid)
            report(f"CPU in {IDLE_SECONDS} idle seconds after a turn, ms", after[0] - before[0], at_most=0)
            report(f"wake-ups in {IDLE_SECONDS} idle seconds", after[1] - before[1], at_most=0)
            report("memory, MB", resident_mb(run.pid))


if __name__ == "__main__":
    main()
