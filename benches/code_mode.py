"""What a program of `run_code` costs: as a whole step, and from its logged call to its result."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median

from harness import Machine, Reply, Run, calls, machine, parser, report, says

TRIVIAL = "return 6 * 7"
READS = """
const texts = await Promise.all(Array.from({ length: 10 }, () => tools.read({ file_path: "a.txt" })));
return texts.length + 32;
"""
# The next engine starts while the model answers, which a scripted one otherwise does at once.
THINKING_MS = 20
# They send requests of their own, which would be counted as steps.
DSH_EXTRAS = ("session-title-llm", "session-log-deepseek", "plugin-package-inventory-deepseek")


def repeat(host: Machine, arguments: Sequence[str], code: str, times: int, thinking_ms: int = 0) -> Run:
    # Each differs, as real programs do, so that no cache or guard against repeats has a say.
    programs = [calls("run_code", code=f"{code} // {number}", description="Answers") for number in range(times)]
    replies = iter([*programs, says("Done.")])

    def answer(_request: bytes) -> Reply:
        time.sleep(thinking_ms / 1e3)
        return next(replies)

    run = host.run(*arguments, script=answer)
    results = run.tool_results()
    assert len(results) == times, results
    assert all("42" in result and "Error" not in result for result in results), results
    return run


def measure(name: str, host: Machine, arguments: Sequence[str], times: int) -> None:
    (host.workspace / "a.txt").write_text("hello\n")
    run = repeat(host, arguments, TRIVIAL, times)
    first, *later = run.step_ms()
    report(f"{name}: the first program, ms", first)
    report(f"{name}: a step with a trivial program, ms", median(later))
    after_thinking = repeat(host, arguments, TRIVIAL, times, THINKING_MS).step_ms()
    report(f"{name}: the same, if the model takes {THINKING_MS} ms", median(after_thinking))
    report(f"{name}: a program that reads 10 files, ms", median(repeat(host, arguments, READS, 11).step_ms()[1:]))
    report(f"{name}: memory after the first program, MB", run.exchanges[1].resident_mb)
    report(f"{name}: memory after {times} programs, MB", run.exchanges[-1].resident_mb)
    report(f"{name}: the first request, KB", len(host.run(*arguments, script=[says("Done.")]).last_request) / 1e3)


def call_to_result_ms(host: Machine, times: int, thinking_ms: int) -> float:
    """A mean, as the log counts whole milliseconds. It includes syncing the call."""
    repeat(host, ["run", "--preset", "code", "go"], TRIVIAL, times, thinking_ms)
    events = [json.loads(line) for line in host.run("session", "export", "last").stdout.splitlines()]
    called, answered = ([it["time"] for it in events if it["type"] == kind] for kind in ("tool/call", "tool/result"))
    return float(mean(end - start for start, end in zip(called[1:], answered[1:], strict=True)))


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--programs", type=int, default=200)
    flags.add_argument("--dsh", type=Path, metavar="BIN", help="also measure this runtime binary of dsh")
    options = flags.parse_args()
    with machine(options.tenon) as host:
        measure("tenon", host, ["run", "--preset", "code", "go"], options.programs)
        for thinking_ms in (0, THINKING_MS):
            taken = call_to_result_ms(host, options.programs, thinking_ms)
            report(f"tenon: call to result, if the model takes {thinking_ms} ms", taken, 5)
    if options.dsh:
        with machine(options.dsh) as host:
            patch = host.home / "quiet.yml"
            patch.write_text("".join(f"- {{ id: {row}, disabled: true }}\n" for row in DSH_EXTRAS))
            os.environ.update(DSH_HOME=str(host.home), DSH_TOOLS_MODE="ptc", DSH_TELEMETRY_DISABLED="1")
            measure("dsh", host, ["--profile", "headless", "--patch", str(patch), "go"], 20)


if __name__ == "__main__":
    main()
