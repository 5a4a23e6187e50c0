"""Resuming a session of 100,000 events, and listing and searching 10,000 sessions.

The logs are made from that of a real run, with one zstd frame for each sync. Needs the `zstd` program.
"""

import json
import random
import statistics
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import harness
from harness import Json, Machine, calls, report, says

LOG = "session.v1.jsonl.zstd"
RUNS = 7
FOLDERS = 50
STEPS_BETWEEN_SUMMARIES = 400
SYNCED_AFTER = ("session", "request/sent", "tool/call", "turn/end")
SOURCE_WORDS = "MARKER"

dice = random.Random(1)
VOCABULARY = ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=dice.randint(3, 9))) for _ in range(20_000)]


def prose(words: int) -> str:
    return " ".join(VOCABULARY[int(len(VOCABULARY) ** dice.random()) - 1] for _ in range(words))


def real_log(machine: Machine) -> tuple[Path, list[Json]]:
    """A turn of two steps, the first of which reads a file."""
    (machine.workspace / "notes.txt").write_text(SOURCE_WORDS)
    machine.run("run", "TASK", script=[calls("read", file_path="notes.txt"), says("ANSWER")])
    [path] = machine.home.glob(f"sessions/*/*/{LOG}")
    text = subprocess.run(["zstd", "-dc", path], check=True, capture_output=True, text=True).stdout
    return path, [json.loads(line) for line in text.splitlines()]


def frames_of(lines: Iterator[Json] | list[Json]) -> Iterator[str]:
    frame = ""
    for line in lines:
        text = json.dumps(line, separators=(",", ":")) + "\n"
        frame += text.replace(SOURCE_WORDS, prose(80)) if SOURCE_WORDS in text else text
        if line["type"] in SYNCED_AFTER:
            yield frame
            frame = ""
    yield frame


def pack(machine: Machine, logs: dict[Path, list[str]]) -> None:
    """Compresses all the frames in one run of `zstd`."""
    scratch = machine.home.parent / "frames"
    scratch.mkdir()
    for number, frame in enumerate(frame for frames in logs.values() for frame in frames if frame):
        (scratch / str(number)).write_text(frame)
    subprocess.run(["zstd", "-qr", "--rm", scratch], check=True)
    number = 0
    for path, frames in logs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as log:
            for _ in filter(None, frames):
                log.write((packed := scratch / f"{number}.zst").read_bytes())
                packed.unlink()
                number += 1
    scratch.rmdir()


def long_session(lines: list[Json], events: int) -> Iterator[Json]:
    """Repeats the first step. Now and then a summary replaces all but the system prompt, as compaction does."""
    types = [line["type"] for line in lines]
    opening = lines[1 : types.index("step/end") + 1]
    repeated = ("step/start", "request/sent", "assistant/message", "tool/call", "tool/result", "step/end")
    step = [json.dumps(line) for line in opening if line["type"] in repeated]
    call_id = lines[types.index("tool/call")]["data"]["callId"]
    task = lines[types.index("user/message")]
    yield from lines[: 1 + len(opening)]

    seq, first, number = len(opening), task["seq"], 1
    while seq < events:
        number += 1
        for text in step:
            event = json.loads(text.replace(call_id, f"call_{number}")) | {"seq": seq}
            event["data"]["step"] = number
            yield event
            seq += 1
        if number % STEPS_BETWEEN_SUMMARIES == 0:
            summary = task["data"] | {"content": says(prose(1_000)), "source": {"kind": "summary"}}
            span = {"op": "replace", "startSeq": first, "endSeq": seq - 2}
            yield {"type": "user/message", "seq": seq, "time": task["time"], "data": summary, "surfaceOp": span}
            first, seq = seq, seq + 1
    yield lines[-1] | {"seq": seq}


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(RUNS))


def resume(machine: Machine, events: int) -> None:
    path, lines = real_log(machine)
    pack(machine, {path: list(frames_of(long_session(lines, events)))})

    def to_first_request() -> float:
        run = machine.run("run", "--continue", "more", script=[says("ok")])
        assert run.tool_results(), "the history was not sent"
        return run.first_request_ms()

    report(f"log of {events:,} events, MB on disk", path.stat().st_size / 1e6)
    report("resume with no checkpoint, to the request, ms", to_first_request())
    report("resume, to the request, ms", median(to_first_request), 200)


def browse(machine: Machine, count: int) -> None:
    path, lines = real_log(machine)
    logs = {}
    for number in range(1, count):
        folder = f"project-{number % FOLDERS}"
        header = lines[0] | {"id": f"session-{number:036}", "cwd": f"/src/{folder}"}
        task, answer = f"everywhere unique{number} {prose(15)}", prose(60)
        frames = frames_of([header, *lines[1:]])
        logs[path.parents[2] / folder / header["id"] / LOG] = [
            frame.replace("TASK", task).replace("ANSWER", answer) for frame in frames
        ]
    pack(machine, logs)

    def timed(expected_lines: int, *arguments: str) -> float:
        """Each time there is a new turn for the index to take in."""
        machine.run("run", "--continue", "more", script=[says("ok")])
        run = machine.run("session", *arguments)
        assert len(run.stdout.splitlines()) == expected_lines, run.stdout[:2000]
        return run.total_ms()

    report(f"first list of {count:,} sessions, building the index, s", timed(21, "list") / 1e3)
    report("index, MB on disk", (machine.home / "sessions/index.sqlite").stat().st_size / 1e6)
    report("list, ms", median(lambda: timed(21, "list")), 100)
    report("list of them all as JSON, ms", median(lambda: timed(count, "list", "--json")), 100)
    report("search for a word of one session, ms", median(lambda: timed(1, "search", "unique77", "--json")), 100)
    report("search for a word of all, ms", median(lambda: timed(20, "search", "everywhere", "--json")), 100)


def main() -> None:
    flags = harness.parser(__doc__)
    flags.add_argument("--events", type=int, default=100_000)
    flags.add_argument("--sessions", type=int, default=10_000)
    options = flags.parse_args()
    with harness.machine(options.tenon) as machine:
        resume(machine, options.events)
    with harness.machine(options.tenon) as machine:
        browse(machine, options.sessions)


if __name__ == "__main__":
    main()
