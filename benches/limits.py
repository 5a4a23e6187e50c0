"""Goes past the limits of docs/limits.md: each must be named to whoever met it, and soon."""

import json
import struct
from collections.abc import Callable

from harness import Reply, calls, machine, parser, report, says, serve
from inputs import KB, MB, Inputs, Site
from skills import write_skills

AT_MOST_MS = 1000
Told = tuple[str, float]
"""What was said, and how many milliseconds that took."""


def tool(it: Inputs, *replies: Reply, preset: str = "standard") -> Told:
    run = it.box.run("run", "--preset", preset, "go", script=[*replies, says("Done.")])
    return run.tool_results()[-1], run.step_ms()[-1]


def reply(it: Inputs, blocks: Reply) -> Told:
    run = it.box.run("run", "go", script=[blocks], status=1)
    return run.stderr, (run.ended - run.exchanges[0].answered) * 1e3


def command(it: Inputs, *arguments: str, status: int = 2) -> Told:
    run = it.box.run(*arguments, script=[says("Done.")], status=status)
    return run.stderr, run.total_ms()


def piped(it: Inputs, text: str, name: str, status: int) -> Told:
    run = it.box.run(name, stdin=text, status=status)
    return run.stderr + run.stdout, run.total_ms()


def long_prompt(it: Inputs) -> Told:
    prompt = {"sessionId": "s", "contentBlocks": says("x" * 10 * MB)}
    requests = [
        {"id": 0, "method": "initialize", "params": {}},
        {"id": 1, "method": "session/prompt", "params": prompt},
    ]
    return piped(it, "\n".join(map(json.dumps, requests)), "sdk", 0)


def sparse(it: Inputs, name: str, size: int, start: bytes = b"") -> str:
    with (it.box.workspace / name).open("wb") as file:
        file.write(start)
        file.truncate(size)
    return name


def picture(side: int) -> bytes:
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", side, side)


def with_file(it: Inputs, name: str, text: str, status: int = 0) -> Told:
    path = it.box.workspace / name if name.startswith(("AGENTS", ".")) else it.box.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return command(it, "run", "go", status=status)


def many_skills(it: Inputs) -> Told:
    write_skills(it.box, 5000)
    return command(it, "run", "go", status=0)


def mention(it: Inputs) -> Told:
    run = it.box.run("run", f"see @{it.log(MB)}", script=[says("Done.")])
    return run.last_request.decode()[-1500:], run.total_ms()


def many(count: int, name: str, **arguments: object) -> Reply:
    """Their texts differ, so that the guard against repeats has no say."""
    texts = {key: value for key, value in arguments.items() if isinstance(value, str)}
    return [calls(name, **arguments | {key: f"{text} {n}" for key, text in texts.items()})[0] for n in range(count)]


SERVERS = json.dumps({"mcpServers": {f"s{n}": {"command": "true"} for n in range(65)}})
HOOKS = json.dumps(
    {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": f"true {n}"} for n in range(257)]}]}}
)
CASES: list[tuple[str, Callable[[Inputs], Told], str]] = [
    ("a reply of 10 MB", lambda it: reply(it, says("x" * 10 * MB)), "4 MB"),
    ("an argument of 10 MB", lambda it: reply(it, calls("write", file_path="a", content="x" * 10 * MB)), "4 MB"),
    ("one event of 20 MB", lambda it: reply(it, says("x" * 20 * MB)), "16 MB"),
    ("10,000 calls in a reply", lambda it: reply(it, many(10_000, "glob", pattern="none")), "1000 tool calls"),
    ("standard input", lambda it: piped(it, "x" * 10 * MB, "run", 2), "4 MiB"),
    ("a message to `sdk`", lambda it: piped(it, "x" * 20 * MB, "sdk", 1), "16 MiB"),
    ("a message to `acp`", lambda it: piped(it, "x" * 20 * MB, "acp", 1), "16 MiB"),
    ("a prompt of 10 MB", long_prompt, "8388608"),
    (
        "--output-schema",
        lambda it: command(it, "run", "--output-schema", it.file(json.dumps({"title": "x" * MB})), "go"),
        "60 KiB",
    ),
    ("--image", lambda it: command(it, "run", "--image", sparse(it, "a.png", 100 * MB, picture(9)), "go"), "3750000"),
    ("a mentioned file", mention, "It was cut here"),
    ("read: lines", lambda it: tool(it, calls("read", file_path=it.log(MB), limit=2001)), "2000"),
    ("read: bytes", lambda it: tool(it, calls("read", file_path=it.log(MB))), "Continue with offset"),
    ("read: a line", lambda it: tool(it, calls("read", file_path=it.log(MB, "word "))), "cut at 2000"),
    (
        "read_image: pixels",
        lambda it: tool(it, calls("read_image", file_path=sparse(it, "a.png", KB, picture(5000)))),
        "4096",
    ),
    (
        "edit",
        lambda it: tool(it, calls("edit", file_path=sparse(it, "a", 1000 * MB), old_string="a", new_string="b")),
        "16 MiB",
    ),
    ("write", lambda it: tool(it, calls("write", file_path=sparse(it, "a", 1000 * MB), content="")), "16 MiB"),
    ("glob", lambda it: tool(it, calls("glob", pattern="*.rs", path=it.tree(200))), "100 of 200"),
    ("grep", lambda it: tool(it, calls("grep", pattern="fn", path=it.tree(200))), "first 250"),
    ("bash: the command", lambda it: tool(it, calls("bash", command="#" * MB)), "131071"),
    ("bash: the output", lambda it: tool(it, calls("bash", command=f"cat {it.log(10 * MB)}")), "bytes are cut"),
    ("jobs", lambda it: tool(it, many(11, "bash", command="sleep 60 #", run_in_background=True)), "10 jobs"),
    (
        "todo_write",
        lambda it: tool(it, calls("todo_write", todos=[{"content": str(n), "status": "pending"} for n in range(101)])),
        "100 tasks",
    ),
    ("present", lambda it: tool(it, calls("present", files=[{"path": it.file("")}] * 21)), "20 files"),
    ("create_goal", lambda it: tool(it, calls("create_goal", objective="x" * 8001)), "8000"),
    (
        "schedules",
        lambda it: tool(it, many(33, "schedule_create", prompt="look", title="t", after_seconds=9999)),
        "32 schedules",
    ),
    ("web_fetch: the page", lambda it: tool(it, calls("web_fetch", url=f"{it.site}/list/{20 * MB}")), "5242880"),
    ("web_fetch: the URL", lambda it: tool(it, calls("web_fetch", url=f"{it.site}/{'x' * 5000}")), "4096"),
    (
        "run_code: the program",
        lambda it: tool(it, calls("run_code", code=f"// {'x' * 3 * MB}"), preset="code"),
        "2097152",
    ),
    (
        "run_code: memory",
        lambda it: tool(it, calls("run_code", code=f"return 'x'.repeat({20 * MB})"), preset="code"),
        "256 MB",
    ),
    (
        "plugin_mount",
        lambda it: tool(
            it, calls("plugin_mount", name="a", language="javascript", source=f"// {'x' * MB}"), preset="creative"
        ),
        "64 KiB",
    ),
    ("5,000 skills", many_skills, "2000 entries"),
    ("a skill", lambda it: with_file(it, ".agents/skills/a/SKILL.md", "x" * MB), "256 KiB"),
    ("AGENTS.md", lambda it: with_file(it, "AGENTS.md", "A rule.\n" * MB), "65536"),
    ("MCP servers", lambda it: with_file(it, "mcp.json", SERVERS), "64 servers"),
    ("hooks", lambda it: with_file(it, "hooks.json", HOOKS, status=1), "256 hooks"),
    ("a patch", lambda it: command(it, "run", "--patch", it.file("#" * 10 * MB), "go"), "1 MiB"),
    (
        "a patch's nesting",
        lambda it: command(it, "run", "--patch", it.file("[" * 1000 + "]" * 1000), "go"),
        "recursion limit",
    ),
    ("a component", lambda it: command(it, "plugin", "inspect", sparse(it, "a.wasm", 1000 * MB)), "256 MB"),
]


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--show", action="store_true", help="print what each case was told")
    flags.add_argument("--only", default="", metavar="TEXT", help="run the cases that have this in their name")
    options = flags.parse_args()
    with serve(Site) as site:
        for name, go_past, expected in (case for case in CASES if options.only in case[0]):
            with machine(options.tenon) as box:
                told, taken = go_past(Inputs(box, site))
            report(f"{name}, ms", taken, AT_MOST_MS)
            if options.show:
                print("  " + (told if len(told) < 500 else f"{told[:250]} … {told[-250:]}").strip())
            assert expected in told, told[-1000:]


if __name__ == "__main__":
    main()
