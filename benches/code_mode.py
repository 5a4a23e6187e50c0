"""What a program of `run_code` costs, from the model's reply to its next request."""

import os
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from harness import Machine, Run, calls, machine, parser, report, says

TRIVIAL = "return 6 * 7"
READS = """
const texts = await Promise.all(Array.from({ length: 10 }, () => tools.read({ file_path: "a.txt" })));
return texts.length + 32;
"""
# They send requests of their own, which would be counted as steps.
DSH_EXTRAS = ("session-title-llm", "session-log-deepseek", "plugin-package-inventory-deepseek")


def repeat(host: Machine, arguments: Sequence[str], code: str, times: int) -> Run:
    # Each differs, as real programs do, so that no cache or guard against repeats has a say.
    programs = [calls("run_code", code=f"{code} // {number}", description="Answers") for number in range(times)]
    run = host.run(*arguments, script=[*programs, says("Done.")])
    results = run.tool_results()
    assert len(results) == times, results
    assert all("42" in result and "Error" not in result for result in results), results
    return run


def measure(name: str, host: Machine, arguments: Sequence[str], times: int, target: float | None) -> None:
    (host.workspace / "a.txt").write_text("hello\n")
    run = repeat(host, arguments, TRIVIAL, times)
    first, *later = run.step_ms()
    report(f"{name}: the first program, ms", first)
    report(f"{name}: a trivial program, ms", median(later), target)
    report(f"{name}: a program that reads 10 files, ms", median(repeat(host, arguments, READS, 11).step_ms()[1:]))
    report(f"{name}: memory after the first program, MB", run.exchanges[1].resident_mb)
    report(f"{name}: memory after {times} programs, MB", run.exchanges[-1].resident_mb)
    report(f"{name}: the first request, KB", len(host.run(*arguments, script=[says("Done.")]).last_request) / 1e3)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--programs", type=int, default=200)
    flags.add_argument("--dsh", type=Path, metavar="BIN", help="also measure this runtime binary of dsh")
    options = flags.parse_args()
    with machine(options.tenon) as host:
        measure("tenon", host, ["run", "--preset", "code", "go"], options.programs, target=5)
    if options.dsh:
        with machine(options.dsh) as host:
            patch = host.home / "quiet.yml"
            patch.write_text("".join(f"- {{ id: {row}, disabled: true }}\n" for row in DSH_EXTRAS))
            os.environ.update(DSH_HOME=str(host.home), DSH_TOOLS_MODE="ptc", DSH_TELEMETRY_DISABLED="1")
            measure("dsh", host, ["--profile", "headless", "--patch", str(patch), "go"], 20, target=None)


if __name__ == "__main__":
    main()
