#!/usr/bin/env python3
"""Runs 10,000 steps with compaction on, and shows the harness's own step cost and memory along the way."""

from itertools import count
from statistics import median

from harness import Reply, calls, machine, parser, report, says

STEPS = 10_000
FILES = 50
SAMPLE = 200
"""Longer than the time between two compactions, so that each sample has the context at every size."""


def main() -> None:
    with machine(parser(__doc__).parse_args().tenon) as box:
        for number in range(FILES):
            (box.workspace / f"f{number}.rs").write_text(f"let value = items.iter().map(f{number});\n" * 45)
        (box.home / "patch.yml").write_text("- id: llm\n  config: { models: { '*': { context-window: 128000 } } }\n")
        steps, summaries = count(), count()

        def answer(request: bytes) -> Reply:
            if b"Your context is nearly full" in request[-2000:]:
                return says(f"Summary {next(summaries)}: many files were read.")
            step = next(steps)
            return calls("read", file_path=f"f{step % FILES}.rs") if step < STEPS else says("done")

        run = box.run("run", "go", script=answer)
        assert "items.iter()" in run.tool_results()[-1]
        report("summaries", next(summaries))
        for end in (100 + SAMPLE, 1000, 5000, STEPS):
            sample = slice(end - SAMPLE, end)
            report(f"steps {sample.start}-{end}, median, ms", median(run.step_ms()[sample]))
            report(f"steps {sample.start}-{end}, most memory, MB", max(it.resident_mb for it in run.exchanges[sample]))
        report("the slowest step, ms", max(run.step_ms()))
        box.run("session", "verify", "last")


if __name__ == "__main__":
    main()
