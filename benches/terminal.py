#!/usr/bin/env python3
"""Runs the terminal UI in a pseudo-terminal: the first frame, the echo of a key, and the CPU used while idle."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import Machine, Run, machine, model, parser, report, resident_mb, says

STARTS = 20
KEYS = 30
IDLE_SECONDS = 5
SETTLE_SECONDS = 12
"""Spare threads end after ten seconds, and would take their counts with them."""
PATIENCE_SECONDS = 30
FRAME_END = b"\x1b[?2026l"
COMPOSER = b"Type a message"


@dataclass
class Window:
    keyboard: int
    pid: int
    started: float
    unread: bytes = b""

    def frame_with(self, text: bytes) -> float:
        """Waits for the end of the next frame that holds `text`, and gives the time."""
        while FRAME_END not in self.unread.partition(text)[2]:
            assert select.select([self.keyboard], [], [], PATIENCE_SECONDS)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.keyboard, 1 << 16)
        self.unread = self.unread.partition(text)[2]
        return time.perf_counter()

    def press(self, keys: bytes) -> float:
        pressed = time.perf_counter()
        os.write(self.keyboard, keys)
        return pressed

    def activity(self) -> tuple[float, int]:
        """The milliseconds that its threads have run for, and how often they were woken."""
        threads = [path.read_text().split() for path in Path(f"/proc/{self.pid}/task").glob("*/schedstat")]
        return sum(int(thread[0]) for thread in threads) / 1e6, sum(int(thread[2]) for thread in threads)


@contextmanager
def window(box: Machine) -> Iterator[Window]:
    run = Run()
    with model(lambda _: says("All **done**."), run) as url:
        keyboard, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        settings = {"TENON_HOME": str(box.home), "DEEPSEEK_API_KEY": "none", "DEEPSEEK_BASE_URL": url, "TERM": "xterm"}
        started = time.perf_counter()
        with subprocess.Popen(
            [box.tenon], cwd=box.workspace, env=os.environ | settings, stdin=device, stdout=device, stderr=device
        ) as process:
            run.pid = process.pid
            try:
                yield Window(keyboard, process.pid, started)
            finally:
                process.terminate()
        os.close(keyboard)
        os.close(device)


def main() -> None:
    with machine(parser(__doc__).parse_args().tenon) as box:
        first, ready = [], []
        for _ in range(STARTS):
            with window(box) as ui:
                first.append(ui.frame_with(COMPOSER) - ui.started)
                ready.append(ui.frame_with(b"% context") - ui.started)
        report("first frame, median, ms", median(first) * 1e3, at_most=50)
        report("agent ready, median, ms", median(ready) * 1e3)

        with window(box) as ui:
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
            before = ui.activity()
            assert before[0] > 0, "this kernel keeps no scheduler statistics"
            time.sleep(IDLE_SECONDS)
            after = ui.activity()
            report(f"CPU in {IDLE_SECONDS} idle seconds after a turn, ms", after[0] - before[0], at_most=0)
            report(f"wake-ups in {IDLE_SECONDS} idle seconds", after[1] - before[1], at_most=0)
            report("memory, MB", resident_mb(ui.pid))


if __name__ == "__main__":
    main()
