"""Each command of the launcher, and a run, with no plugins of one's own, with 20 and with 200.

Needs 2 GB of scratch space.
"""

import shutil
from statistics import median

from harness import Machine, calls, growth, machine, parser, row, says

COUNTS = (0, 20, 200)
SOURCE = """
export function apply(ctx) {
  const parameters = { type: "object" };
  ctx.tools.register({ name: "tool_NUMBER", description: "Answers.", parameters, execute: () => "plugin NUMBER" });
}
"""


def install(box: Machine, numbers: range) -> None:
    """Script plugins, as they need no toolchain. Each file holds the engine, and is hashed whenever it is loaded."""
    project = box.workspace / "project"
    box.run("plugin", "new", str(project), "--lang", "js")
    for number in numbers:
        (project / "plugin.js").write_text(SOURCE.replace("NUMBER", str(number)))
        box.run("plugin", "build", str(project))
        box.run("plugin", "add", "--yes", "--id", f"p{number}", str(project / "plugin.wasm"))
    box.run("plugin", "build", str(project))
    shutil.move(project / "plugin.wasm", box.workspace / "extra.wasm")
    shutil.rmtree(project)


def figures(box: Machine, count: int) -> dict[str, float]:
    last = f"p{count - 1}" if count else ""
    commands = [
        (["--version"], "tenon"),
        (["--help"], "session"),
        (["completions", "bash"], "complete"),
        (["run", "--dump-config"], last or "persistence-zstd"),
        (["doctor"], "Sandbox"),
        (["session", "list"], "go"),
        (["plugin", "list"], last or "No plugin"),
        (["plugin", "inspect", "extra.wasm"], "tool-registry"),
        (["plugin", "add", "--yes", "--id", "extra", "extra.wasm"], "extra"),
        (["plugin", "remove", "extra"], "extra"),
    ]
    tool, result = (f"tool_{count - 1}", f"plugin {count - 1}") if count else ("glob", "No files")
    run = box.run("run", "go", script=[*(calls(tool, pattern=f"none{n}") for n in range(20)), says("Done.")])
    assert result in run.tool_results()[-1] and not run.stderr, run.stderr[:1000]
    taken = {
        "run: to the first request, ms": run.first_request_ms(),
        "run: median step, ms": median(run.step_ms()),
        "run: from the last reply to the exit, ms": (run.ended - run.exchanges[-1].answered) * 1e3,
        "run: memory, MB": run.exchanges[-1].resident_mb,
    }
    for arguments, expected in commands:
        run = box.run(*arguments)
        assert expected in run.stdout + run.stderr, (arguments, run.stdout[:1000])
        taken[" ".join(arguments[:2]) + ", ms"] = run.total_ms()
    return taken


def main() -> None:
    with machine(parser(__doc__).parse_args().tenon) as box:
        columns = []
        for before, count in zip((0, *COUNTS), COUNTS, strict=False):
            install(box, range(before, count))
            columns.append(figures(box, count))
    row("plugins", *map(str, COUNTS), "growth")
    for name in columns[0]:
        row(name, *(column[name] for column in columns), growth(columns[1][name], columns[2][name]))


if __name__ == "__main__":
    main()
