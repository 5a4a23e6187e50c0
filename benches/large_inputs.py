"""What a step of each tool costs on a large input, and on a tenth of it. Needs 2 GB of scratch space."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from harness import Reply, calls, growth, machine, parser, row, says, serve, streamed
from inputs import KB, LOG_LINE, MB, Inputs, Site, source


@dataclass
class Job:
    """The last of the replies is the one that is timed, and its result must hold `expected`."""

    replies: list[Reply]
    expected: str
    preset: str = "standard"


def one(expected: str, tool: str, preset: str = "standard", **arguments: object) -> Job:
    return Job([calls(tool, **arguments)], expected, preset)


def after_reading(it: Inputs, text: str, expected: str, tool: str, **arguments: object) -> Job:
    path = it.file(text)
    return Job([calls("read", file_path=path, limit=1), calls(tool, file_path=path, **arguments)], expected)


def edit(it: Inputs, text: str, old: str, new: str, expected: str = "Edited", every: bool = False) -> Job:
    return after_reading(it, text, expected, "edit", old_string=old, new_string=new, replace_all=every)


def reorder(it: Inputs, size: int) -> Job:
    lines = (text := source(size)).splitlines(keepends=True)
    return edit(it, text, text, "".join(random.Random(1).sample(lines, len(lines))))


def read_end(it: Inputs, size: int) -> Job:
    return one("the needle", "read", file_path=it.log(size), offset=size // MB * (MB // len(LOG_LINE)))


def streamed_write(_: Inputs, size: int) -> Job:
    return Job([streamed(calls("write", file_path=f"new-{size}.rs", content=source(size)), 16)], "Created")


def many_reads(it: Inputs, count: int) -> Job:
    reads = [calls("read", file_path=f"{it.tree(10_000)}/0/{n // 100}/{n}.rs")[0] for n in range(count)]
    return Job([reads], f"item_{count - 1}")


def todos(_: Inputs, count: int) -> Job:
    return one(str(count), "todo_write", todos=[{"content": f"{n:400}", "status": "pending"} for n in range(count)])


def job_output(it: Inputs, size: int) -> Job:
    start = calls("bash", command=f"sleep 0.1; cat {it.log(size)}", run_in_background=True)
    return Job([start, calls("job_output", job_id="bash-1", wait=True)], "the needle")


def program(code: str, expected: object) -> Job:
    """After a first one, which loads the engine."""
    return Job([calls("run_code", code="return 1"), calls("run_code", code=code)], str(expected), "code")


def program_of_reads(it: Inputs, count: int) -> Job:
    read = f"tools.read({{ file_path: `{it.tree(10_000)}/0/${{Math.floor(i / 100)}}/${{i}}.rs` }})"
    return program(f"let n = 0; for (let i = 0; i < {count}; i++) n += (await {read}).includes('fn'); return n", count)


def echo(it: Inputs, size: int) -> Job:
    it.mcp_server()
    return one("echo got", "mcp__s__echo", text=source(size))


CASES: list[tuple[str, int, Callable[[Inputs, int], Job]]] = [
    ("tree: glob", 100_000, lambda it, n: one(f"of {n} files", "glob", pattern="*.rs", path=it.tree(n))),
    ("tree: grep for one file", 100_000, lambda it, n: one("/77.rs", "grep", pattern="m_77\\(", path=it.tree(n))),
    ("tree: grep for every line", 100_000, lambda it, n: one("are more", "grep", pattern="fn", path=it.tree(n))),
    ("tree: a command beside it", 100_000, lambda it, n: one("29", "bash", command=f"ls {it.tree(n)}/0")),
    ("tree: reads in one reply", 1000, many_reads),
    ("log: read its start", 1000 * MB, lambda it, n: one("1: 2031", "read", file_path=it.log(n))),
    ("log: read its end", 1000 * MB, read_end),
    ("log: grep", 1000 * MB, lambda it, n: one("the needle", "grep", pattern="needle", path=it.log(n))),
    ("log: cat", 1000 * MB, lambda it, n: one("the needle", "bash", command=f"cat {it.log(n)}")),
    ("log: cat, persistent", 20 * MB, lambda it, n: one("needle", "bash", "minimal", command=f"cat {it.log(n)}")),
    ("log: cat, as a job", 20 * MB, job_output),
    ("one line: read", 100 * MB, lambda it, n: one("line cut", "read", file_path=it.log(n, "word "))),
    ("one line: grep", 100 * MB, lambda it, n: one("needle", "grep", pattern="needle", path=it.log(n, "word "))),
    ("one line: cat", 100 * MB, lambda it, n: one("the needle", "bash", command=f"cat {it.log(n, 'word ')}")),
    ("one line: edit", 10 * MB, lambda it, n: edit(it, "word " * (n // 5) + "end", "end", "start")),
    ("edit one line of a file", 10 * MB, lambda it, n: edit(it, source(n), "run(000000077)", "walk()")),
    ("edit all its lines", 10 * MB, lambda it, n: edit(it, source(n), "run(", "ran(", every=True)),
    ("edit what is not there", 10 * MB, lambda it, n: edit(it, source(n), source(600, 1), "", "is not in")),
    ("edit: replace by other lines", 1500 * KB, lambda it, n: edit(it, source(n), source(n), source(n, 1))),
    ("edit: reorder lines", 1500 * KB, reorder),
    ("write over a file", 10 * MB, lambda it, n: after_reading(it, source(n), "Replaced", "write", content="new")),
    ("write, streamed by 16 bytes", 3 * MB, streamed_write),
    ("todo_write: items", 100, todos),
    ("web_fetch: prose", 2 * MB, lambda it, n: one("a link", "web_fetch", url=f"{it.site}/prose/{n}")),
    ("web_fetch: a table", 2 * MB, lambda it, n: one("first cell", "web_fetch", url=f"{it.site}/table/{n}")),
    ("web_fetch: a list", 2 * MB, lambda it, n: one("long list", "web_fetch", url=f"{it.site}/list/{n}")),
    ("run_code: calls", 1000, program_of_reads),
    ("run_code: its result", 5 * MB, lambda _, n: program(f"return 'word '.repeat({n // 5}) + 'needle'", "needle")),
    ("run_code: printed lines", 50_000, lambda _, n: program(f"for (let i = 1; i <= {n}; i++) console.log(i)", n)),
    (
        "run_code: its source",
        500 * KB,
        lambda _, n: program(f"let n = 0; {'n = n + 1;' * (n // 10)} return n", n // 10),
    ),
    (
        "subagent: its task",
        3 * MB,
        lambda _, n: one("Done.", "subagent", description="Work", prompt=source(n), run_in_background=False),
    ),
    ("MCP: an argument, echoed", 3 * MB, echo),
]


def measure(inputs: Inputs, job: Job) -> tuple[float, float, float]:
    """The step's time and CPU time, and the memory after it."""
    # A subagent takes one of the last two replies.
    run = inputs.box.run("run", "--preset", job.preset, "go", script=[*job.replies, *[says("Done.")] * 2])
    result, step = run.tool_results()[-1], len(job.replies) - 1
    assert job.expected in result, result[:500]
    return run.step_ms()[step], run.step_cpu_ms()[step], run.exchanges[-1].resident_mb


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", default="", metavar="TEXT", help="run the cases that have this in their name")
    options = flags.parse_args()
    with machine(options.tenon) as box, serve(Site) as site:
        inputs = Inputs(box, site)
        row("", "size", "tenth, ms", "whole, ms", "CPU, ms", "memory, MB", "CPU's growth")
        for name, size, make in (case for case in CASES if options.only in case[0]):
            small, large = (measure(inputs, make(inputs, count)) for count in (size // 10, size))
            shown = f"{size / MB:g} MB" if size > 100_000 else f"{size:,}"
            row(name, shown, small[0], *large, growth(small[1], large[1]))


if __name__ == "__main__":
    main()
