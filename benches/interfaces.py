"""The same work through each front end and each adapter: every tool on a small input, and long replies."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import front_ends
from front_ends import LAST_WORD, turn
from harness import Reply, calls, growth, machine, parser, row, says, serve, streamed
from inputs import KB, MB, Inputs, Site, source
from skills import write_skills

ADAPTERS = {"messages": "deepseek/deepseek-flash", "chat": "openai-chat/scripted", "responses": "openai/gpt-5.6"}
WAYS = [(name, "messages") for name in front_ends.NAMES] + [("headless", "chat"), ("headless", "responses")]
HEADS = [front_end if adapter == "messages" else adapter for front_end, adapter in WAYS]
ROUNDS = 7
END = says(f"\n\n{LAST_WORD}")
SUBAGENT_TASK = "Say what six times seven is."
PROSE = "The **shoulder** sets the depth, so `gauge()` is checked first:\n\n- mark it\n- cut it\n- pare it well\n\n"


def small_calls(site: str, n: int) -> list[tuple[Reply, str]]:
    """Each with what its result must hold. They differ by round, so that the guard against repeats has no say."""
    path = f"src/{n}.rs"
    return [
        (calls("write", file_path=path, content=source(5 * KB)), "Created"),
        (calls("read", file_path=path), "run(000000077)"),
        (calls("edit", file_path=path, old_string="run(000000077)", new_string="walk()"), "Edited"),
        (calls("glob", pattern=f"{n}.rs"), path),
        (calls("grep", pattern="walk"), path),
        (calls("bash", command=f"wc -c {path}"), path),
        (calls("bash", command=f"sleep 300 # {n}", run_in_background=True), f"bash-{n + 1}"),
        (calls("job_output", job_id=f"bash-{n + 1}"), "running"),
        (calls("job_kill", job_id=f"bash-{n + 1}"), f"bash-{n + 1}"),
        (calls("todo_write", todos=[{"content": f"Task {n}", "status": "completed"}]), "1"),
        (calls("skill", name=f"project-task-{n}"), "1. A step"),
        (calls("web_fetch", url=f"{site}/prose/{20 * KB + n}"), "a link"),
        (calls("mcp__s__echo", text=str(n)), "echo got"),
        (calls("schedule_create", prompt=f"Look {n}", title="Look", after_seconds=9999), "Look"),
        (calls("present", files=[{"path": path}]), path),
        (calls("workflow", script=f"return {n} + 100", meta={"name": "sum"}), str(n + 100)),
        (calls("subagent", description=f"Ask {n}", prompt=SUBAGENT_TASK, run_in_background=False), "forty-two"),
    ]


def tool_steps(it: Inputs, front_end: str, adapter: str) -> list[float]:
    """The median step of each of the small calls."""
    it.mcp_server()
    write_skills(it.box, ROUNDS)
    script = [pair for n in range(ROUNDS) for pair in small_calls(it.site, n)]
    replies, is_own = iter([*(reply for reply, _ in script), END]), list[bool]()

    def answer(request: bytes) -> Reply:
        # Only the parent's requests hold its calls.
        is_own.append(b"src/0.rs" in request or not is_own)
        return next(replies) if is_own[-1] else says("forty-two")

    run = turn(it.box, front_end, answer, "--model", ADAPTERS[adapter])
    for result, (reply, expected) in zip(run.tool_results(), script, strict=True):
        assert expected in result and "Error" not in result, (reply, result)
    run.exchanges = [exchange for exchange, own in zip(run.exchanges, is_own, strict=True) if own]
    steps, kinds = run.step_ms(), len(script) // ROUNDS
    return [median(steps[kind::kinds]) for kind in range(kinds)]


def then_call(reply: Reply) -> list[Reply]:
    return [reply + calls("glob", pattern="none")]


@dataclass
class Load:
    name: str
    size: int
    pause_ms: float
    """Between the events of a reply."""
    replies: Callable[[int], list[Reply]]

    def cpu_ms(self, it: Inputs, front_end: str, adapter: str) -> list[float]:
        """From the first request on, for a tenth of the size and for all of it."""
        scripts = ([*self.replies(size), END] for size in (self.size // 10, self.size))
        runs = [turn(it.box, front_end, s, "--model", ADAPTERS[adapter], pause_ms=self.pause_ms) for s in scripts]
        for results in (run.tool_results() for run in runs):
            assert results and not any("Error" in result[:40] for result in results), results[-1][:500]
        return [(run.cpu_ms or run.exchanges[-1].cpu_ms) - run.exchanges[0].cpu_ms for run in runs]


LOADS = [
    Load("prose at once", 3 * MB, 0, lambda n: then_call(streamed(says(PROSE * (n // len(PROSE))), 64))),
    Load("prose, paced", 400 * KB, 1, lambda n: then_call(streamed(says(PROSE * (n // len(PROSE))), 400))),
    Load("one code block, paced", 400 * KB, 1, lambda n: then_call(streamed(says(f"```rust\n{source(n)}```"), 400))),
    Load("one line, paced", 400 * KB, 1, lambda n: then_call(streamed(says("word " * (n // 5)), 400))),
    Load("a write", 3 * MB, 0, lambda n: [streamed(calls("write", file_path=f"{n}.rs", content=source(n)), 64)]),
    Load("a command's output", 200 * MB, 0, lambda n: [calls("bash", command=f"yes some words | head -c {n}")]),
    Load("calls in one reply", 500, 0, lambda n: [[calls("glob", pattern=str(i))[0] for i in range(n)]]),
    Load("steps", 200, 0, lambda n: [calls("glob", pattern=str(i)) for i in range(n)]),
]


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", default="", metavar="TEXT", help="`tools`, or part of the name of a load")
    options = flags.parse_args()
    with serve(Site) as site:

        def each_way(measure: Callable[[Inputs, str, str], list[float]]) -> list[list[float]]:
            columns = []
            for way in WAYS:
                with machine(options.tenon) as box:
                    columns.append(measure(Inputs(box, site), *way))
            return columns

        if options.only in "tools":
            row("median step, ms", *HEADS)
            for ([call], _), *steps in zip(small_calls(site, 0), *each_way(tool_steps), strict=True):
                row(call["name"] + (", as a job" if call["input"].get("run_in_background") else ""), *steps)

        if loads := [load for load in LOADS if options.only in load.name]:
            row("CPU, ms, and its growth from a tenth of the size", *HEADS)
        for load in loads:
            pairs = each_way(load.cpu_ms)
            row(f"{load.name}: {load.size:,}", *(large for _, large in pairs))
            row("", *(growth(*pair) for pair in pairs))


if __name__ == "__main__":
    main()
