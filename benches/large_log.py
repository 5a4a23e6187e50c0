"""Each session command on a log that the real loop wrote, and again once it has grown ten times as long."""

import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from harness import Machine, Reply, Run, calls, growth, machine, parser, resident_mb, row, says
from inputs import KB, MB, source

FILES = 200
FILE_BYTES = 42 * KB
READS_IN_A_STEP = 40
STEPS_IN_A_TURN = 5
MB_IN_A_TURN = 10
"""With its line numbers and as JSON, a file takes a little over 50 KB."""


@dataclass
class Cost:
    ms: float
    cpu_ms: float
    memory_mb: float


def record(box: Machine, turn: int) -> Run:
    files = count()

    def step() -> Reply:
        return [calls("read", file_path=f"{next(files) % FILES}.rs")[0] for _ in range(READS_IN_A_STEP)]

    replies = iter([*(step() for _ in range(STEPS_IN_A_TURN)), says(f"Answer{turn}")])

    def answer(request: bytes) -> Reply:
        return says("Many files were read.") if b"Your context is nearly full" in request[-2000:] else next(replies)

    run = box.run("run", *(["--continue"] if turn > 1 else []), f"Task{turn}", script=answer)
    assert "let v" in run.tool_results()[-1]
    return run


def timed(box: Machine, expected: str, *arguments: str) -> Cost:
    """Leaves the output in a file that is named after the command. `expected` must be near its end."""
    path, memory = box.workspace / arguments[0], 0.0
    with path.open("w+b") as output:
        command, settings = [str(box.tenon), "session", *arguments], os.environ | {"TENON_HOME": str(box.home)}
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=box.workspace, env=settings, stdout=output, stderr=output) as process:
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                time.sleep(0.002)
                memory = max(memory, resident_mb(process.pid))
        taken = (time.perf_counter() - started) * 1e3
        output.seek(max(0, output.tell() - MB))
        end = output.read()
    _, status, usage = ended
    assert status == 0 and expected.encode() in end, (arguments, end[-1000:])
    return Cost(taken, (usage.ru_utime + usage.ru_stime) * 1e3, memory)


def commands(box: Machine, turns: int) -> Iterator[tuple[str, Cost]]:
    answer = f"Answer{turns}"
    yield "list, which indexes what is new", timed(box, "Task1", "list")
    yield "list", timed(box, "Task1", "list")
    yield "search", timed(box, answer, "search", answer)
    yield "show", timed(box, answer, "show", "last")
    yield "show --step", timed(box, f"Task{turns}", "show", "last", "--step", f"{turns}.1")
    yield "trace", timed(box, '"seq":5', "trace", "last", "5", "--json")
    yield "verify", timed(box, "is sound", "verify", "last")
    yield "replay", timed(box, answer, "replay", "last")
    yield "export --markdown", timed(box, answer, "export", "last", "--markdown")
    yield "export", timed(box, answer, "export", "last")
    yield "import", timed(box, "session-", "import", "export")
    yield "delete", timed(box, "", "delete", "last")
    yield "fork", timed(box, "session-", "fork", "last")
    box.run("session", "delete", "last")


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--mb", type=int, default=200, help="of JSON lines in the longer log, from 200")
    options = flags.parse_args()
    turns, costs = options.mb // MB_IN_A_TURN, []
    with machine(options.tenon) as box:
        for number in range(FILES):
            (box.workspace / f"{number}.rs").write_text(source(FILE_BYTES, number))
        for turn in range(1, turns + 1):
            run = record(box, turn)
            if turn in (turns // 10, turns):
                resume = Cost(run.first_request_ms(), run.exchanges[0].cpu_ms, run.exchanges[0].resident_mb)
                costs.append({"resume, to the request": resume, **dict(commands(box, turn))})
        size = (box.workspace / "export").stat().st_size
    row(f"a log of {size / MB:.0f} MB", "tenth, ms", "whole, ms", "CPU, ms", "memory, MB", "CPU's growth")
    for (name, small), large in zip(costs[0].items(), costs[1].values(), strict=True):
        row(name, small.ms, large.ms, large.cpu_ms, large.memory_mb, growth(small.cpu_ms, large.cpu_ms))


if __name__ == "__main__":
    main()
