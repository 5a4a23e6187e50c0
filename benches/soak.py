#!/usr/bin/env python3
"""Drives one process through many steps and every kind of fault, and fails if anything that it holds grows."""

import json
import os
import queue
import random
import re
import subprocess
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path
from statistics import median

from harness import Json, Machine, Reply, calls, machine, parser, says, serve
from protocols import messages

PATIENCE_SECONDS = 120
FILES = 50
SESSION = "soak"
SWAPPED = """brittle compaction fs-local goals guards instructions llm-deepseek llm-retry loop permissions persona
    plan-mode questions runtime-context schedules shell-local skills spill subagents tool-bash tool-files tool-jobs
    tool-planning tool-search tool-web"""
ALLOWED_GROWTH = {
    "anonymous memory, MB": 1.5,
    "plugins' memory, MB": 0.5,
    "mappings": 20,
    "descriptors": 2,
    "threads": 3,
    "child processes": 0,
    "plugin instances": 0,
    "handles": 2,
}
"""Threads, connections and kept scopes come and go. A full run has 200 rounds, so a leak of one in ten shows."""

BRITTLE = """export function apply(ctx) {
  ctx.on("post-execute", (_call, _output, next) => next());
  ctx.tools.register({ name: "trap", description: "Runs out of memory.", execute: () => "x".repeat(3e7).length });
  ctx.tools.register({ name: "stall", description: "Waits.", execute: () => ctx.scope.cancelled() });
}"""


@dataclass
class Broken:
    """Half a reply. Then the connection drops, or hangs until the client leaves."""

    reply: Reply
    hangs: bool = False


class Model:
    """Answers from `script`, and writes a summary when asked for one."""

    def __init__(self) -> None:
        self.script: deque[Reply | Broken] = deque()

    def answer(self, request: bytes) -> Reply | Broken:
        if b"Your context is nearly full" in request[-2000:]:
            return says("Summary: much was done.")
        return self.script.popleft() if self.script else says("Done.")

    @contextmanager
    def serving(self) -> Iterator[str]:
        model = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                request = self.rfile.read(int(self.headers["content-length"]))
                reply = model.answer(request)
                body = "".join(
                    messages(reply.reply if isinstance(reply, Broken) else reply, len(request) // 4)
                ).encode()
                head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {len(body)}\r\n\r\n"
                if isinstance(reply, Broken):
                    body, self.close_connection = body[: body.index(b"event: content_block_stop") + 9], True
                with suppress(ConnectionError):
                    self.wfile.write(head.encode() + body)
                    if isinstance(reply, Broken) and reply.hangs:
                        self.rfile.read()

        with serve(Handler) as url:
            yield url


class Client:
    """Of `tenon sdk`."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process, self.numbers = process, count()
        self.messages: queue.Queue[str] = queue.Queue()
        self.reloads: queue.Queue[str] = queue.Queue()
        self.events: list[Json] = []
        """Those of the running turn."""
        self.steps = 0
        self.census: dict[str, int] = {}
        self.remarks: deque[str] = deque(maxlen=20)
        for reader in (self.read_messages, self.read_remarks):
            threading.Thread(target=reader, daemon=True).start()

    def read_messages(self) -> None:
        for line in self.process.stdout or ():
            self.messages.put(line)

    def read_remarks(self) -> None:
        for line in self.process.stderr or ():
            self.remarks.append(line)
            if "instances=" in line:
                self.census = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line)}
            if "is in effect" in line or "was not applied" in line:
                self.reloads.put(line)

    def take(self, lines: queue.Queue[str]) -> str:
        try:
            return lines.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            state = "fell silent" if self.process.poll() is None else f"exited with {self.process.returncode}"
            sys.exit(f"Tenon {state} at step {self.steps}, after {self.events[-5:]}\n{''.join(self.remarks)}")

    def until(self, is_wanted: Callable[[Json], bool]) -> Json:
        while True:
            message: Json = json.loads(self.take(self.messages))
            if message.get("method") == "session.event":
                self.events.append(message["params"]["event"])
                self.steps += self.events[-1]["type"] == "step/end"
            if is_wanted(message):
                return message

    def call(self, method: str, **params: object) -> None:
        number = f"soak-{next(self.numbers)}"
        print(json.dumps({"id": number, "method": method, "params": params}), file=self.process.stdin, flush=True)
        answer = self.until(lambda message: message.get("id") == number)
        assert "result" in answer, answer


class Soak:
    """Each fault is a method, which returns whether the fault was seen to happen."""

    def __init__(self, box: Machine, model: Model, client: Client, seed: int) -> None:
        self.box, self.model, self.client, self.random = box, model, client, random.Random(seed)
        self.happened: Counter[str] = Counter()
        self.numbers = count()

    def turn(self, *script: Reply | Broken, cancel_at: str | None = None, session: str = SESSION) -> str:
        """Returns its events, as JSON. It is cancelled at the first message that has `cancel_at` in it."""
        client, self.model.script = self.client, deque(script)
        client.events = []
        client.call("session/prompt", sessionId=session, contentBlocks=[{"type": "text", "text": "Go on."}])
        if cancel_at:
            client.until(lambda message: cancel_at in json.dumps(message) or '"turn/end"' in json.dumps(message))
            client.call("session/cancel", sessionId=session)
        client.call("session/wait", sessionId=session)
        while not any(event["type"] == "turn/end" for event in client.events):
            client.until(lambda _: True)
        self.happened["compaction"] += any(event["type"] == "compaction/summary" for event in client.events)
        return json.dumps(client.events)

    def is_cancelled(self, reply: Reply | Broken, at: str) -> bool:
        return '"aborted"' in self.turn(reply, cancel_at=at)

    def chores(self, steps: int) -> list[Reply]:
        def chore() -> Reply:
            name, number = f"f{self.random.randrange(FILES)}.rs", next(self.numbers)
            others = [
                calls("bash", command=f"wc {name}"),
                calls("grep", pattern=rf"map\({name[:-3]}\)"),
                calls("glob", pattern="f1*.rs"),
                calls("todo_write", todos=[{"content": f"Task {number}", "status": "in_progress"}]),
                calls("read", file_path="notes.txt") + calls("write", file_path="notes.txt", content=f"{number}\n"),
            ]
            return self.random.choice(others) if self.random.random() < 0.3 else calls("read", file_path=name)

        return [chore() for _ in range(steps)]

    def plain_work(self) -> bool:
        return '"completed"' in self.turn(*self.chores(60))

    def plugin_trapped(self) -> bool:
        return "MB of memory" in self.turn(calls("trap"))

    def stream_cut(self) -> bool:
        return '"llm/retry"' in self.turn(Broken(self.random.choice([says("Half of"), *self.chores(1)])))

    def stream_cancelled(self) -> bool:
        return self.is_cancelled(Broken(says("Half of"), hangs=True), at="session.delta")

    def command_cancelled(self) -> bool:
        return self.is_cancelled(calls("bash", command="sleep 600 & echo began; sleep 600"), at='"type": "output"')

    def command_timed_out(self) -> bool:
        return "timed out" in self.turn(calls("bash", command="sleep 600", timeoutMs=20))

    def tool_cancelled(self) -> bool:
        return self.is_cancelled(calls("stall"), at='"tool/call"')

    def question_cancelled(self) -> bool:
        asks = calls("ask_user_question", questions=[{"id": "sure", "question": "Sure?"}])
        return self.is_cancelled(asks, at="question/request")

    def approval_cancelled(self) -> bool:
        asks = calls("bash", command="true", sandbox_permissions="danger-full-access", justification="To be asked.")
        return self.is_cancelled(asks, at="approval/request")

    def plugin_mounted(self) -> bool:
        def mount() -> Reply:
            tool = f'{{ name: "number", description: "Counts.", execute: () => "number {next(self.numbers)}" }}'
            source = f"export function apply(ctx) {{ ctx.tools.register({tool}); }}"
            return calls("plugin_mount", name="counter", language="javascript", source=source)

        return "Unmounted" in self.turn(mount(), mount(), calls("number"), calls("plugin_unmount", name="counter"))

    def session_closed(self) -> bool:
        """With a job still running."""
        session = f"brief-{next(self.numbers)}"
        self.model.script = deque([calls("bash", command="sleep 600", run_in_background=True)])
        self.client.events = []
        self.client.call("session/prompt", sessionId=session, contentBlocks=[{"type": "text", "text": "Go."}])
        self.client.until(lambda message: '"turn/end"' in json.dumps(message))
        self.client.call("session/close", sessionId=session)
        return any(event["type"].startswith("job/") for event in self.client.events)

    def row_swapped(self) -> bool:
        """In the middle of a turn."""
        self.write_patch(self.random.sample(SWAPPED.split(), 3))
        while self.client.reloads.empty():
            self.turn(*self.chores(10))
        return "is in effect" in self.client.take(self.client.reloads)

    def write_patch(self, swapped: list[str]) -> None:
        patch: list[Json] = [
            {"id": "llm", "config": {"models": {"*": {"context-window": 64000}}}},
            {"id": "llm-retry", "config": {"initial-delay-ms": 1}},
            {"insert": [brittle_row(self.box)]},
            *({"id": row, "priority": 1} for row in swapped),
        ]
        draft = self.box.home / "patch.new"
        draft.write_text(json.dumps(patch))
        draft.replace(self.box.home / "patch.yml")

    def sample(self) -> dict[str, float]:
        """Puts the rows back, which also forgives the plugin that trapped. The kernel then says what it holds."""
        self.write_patch([])
        line = self.client.take(self.client.reloads)
        assert "is in effect" in line, line
        census = self.client.census
        process = Path(f"/proc/{self.client.process.pid}")
        status = dict(entry.split(":", 1) for entry in (process / "status").read_text().splitlines())
        return {
            "anonymous memory, MB": int(status["RssAnon"].split()[0]) / 1024,
            "plugins' memory, MB": census["memory"] / 2**20,
            "mappings": len((process / "maps").read_text().splitlines()),
            "descriptors": len(os.listdir(process / "fd")),
            "threads": int(status["Threads"]),
            "child processes": descendants(self.client.process.pid),
            "plugin instances": census["instances"],
            "handles": census["handles"],
        }


FAULTS = [
    Soak.plain_work,
    Soak.plugin_trapped,
    Soak.stream_cut,
    Soak.stream_cancelled,
    Soak.command_cancelled,
    Soak.command_timed_out,
    Soak.tool_cancelled,
    Soak.question_cancelled,
    Soak.approval_cancelled,
    Soak.plugin_mounted,
    Soak.session_closed,
    Soak.row_swapped,
]


def brittle_row(box: Machine) -> Json:
    plugin = box.home / "brittle/plugin.wasm"
    grants = {"listen": ["tenon:agent/post-execute"]}
    return {"id": "brittle", "name": str(plugin), "grants": grants, "budget": {"memory-mb": 16}}


def descendants(pid: int) -> int:
    with suppress(FileNotFoundError, ProcessLookupError):
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
        return sum(1 + descendants(int(child)) for child in " ".join(lists).split())
    return 0


@contextmanager
def started(box: Machine, seed: int) -> Iterator[Soak]:
    for number in range(FILES):
        (box.workspace / f"f{number}.rs").write_text(f"let value = items.iter().map(f{number});\n" * 45)
    (box.workspace / "notes.txt").touch()
    box.run("plugin", "new", str(box.home / "brittle"), "--lang", "js")
    (box.home / "brittle/plugin.js").write_text(BRITTLE)
    box.run("plugin", "build", str(box.home / "brittle"))
    model = Model()
    with model.serving() as url:
        settings = {"TENON_HOME": str(box.home), "DEEPSEEK_API_KEY": "none", "DEEPSEEK_BASE_URL": url}
        process = subprocess.Popen(
            [box.tenon, "sdk", "--preset", "creative"],
            cwd=box.workspace,
            env=os.environ | settings | {"TENON_LOG": "warn,tenon::reload=info,tenon_kernel::census=debug"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            soak = Soak(box, model, Client(process), seed)
            soak.client.call("initialize")
            soak.sample()
            soak.client.call("client/enable", deltas=True, approvals=True, questions=True)
            yield soak
            soak.client.call("shutdown")
            assert process.wait(PATIENCE_SECONDS) == 0
        finally:
            process.kill()


def growths(samples: list[dict[str, float]]) -> Iterator[str]:
    """Compares the median of the second quarter of the run with that of the last."""
    quarter = max(len(samples) // 4, 1)
    for name, allowed in ALLOWED_GROWTH.items():
        values = [sample[name] for sample in samples]
        early, late = median(values[quarter : 2 * quarter] or values), median(values[-quarter:])
        print(f"{name:28}{early:10.1f}{late:10.1f}{max(values):10.1f}")
        if late > early + allowed:
            yield f"{name} grew from {early:g} to {late:g}"


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--steps", type=int, default=20_000)
    flags.add_argument("--seed", type=int, default=1)
    flags.add_argument("--only", nargs="+", choices=[fault.__name__ for fault in FAULTS], help="to trace a growth")
    flags.add_argument("--verbose", action="store_true", help="print each sample")
    given = flags.parse_args()
    faults = [fault for fault in FAULTS if not given.only or fault.__name__ in given.only]

    samples = []
    with machine(given.tenon) as box:
        with started(box, given.seed) as soak:
            while soak.client.steps < given.steps:
                for fault in soak.random.sample(faults, len(faults)):
                    soak.happened[fault.__name__] += (seen := fault(soak))
                    if not seen and given.verbose:
                        ends = [it["data"] for it in soak.client.events if it["type"] in ("tool/result", "turn/end")]
                        print(f"{fault.__name__} did not happen: {ends[-2:]}")
                samples.append(soak.sample())
                if given.verbose:
                    print(soak.client.steps, *(f"{value:g}" for value in samples[-1].values()), flush=True)
        print(box.run("session", "verify", SESSION).stdout)

    print(f"{soak.client.steps} steps in {len(samples)} rounds")
    expected = [fault.__name__ for fault in faults] + ([] if given.only else ["compaction"])
    for name in expected:
        print(f"{name.replace('_', ' '):28}{soak.happened[name]:10}")
    print(f"\n{'':28}{'early':>10}{'late':>10}{'most':>10}")
    failures = [*growths(samples), *(f"{name} never happened" for name in expected if not soak.happened[name])]
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
