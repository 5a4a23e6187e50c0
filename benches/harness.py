"""What the benchmarks share: a scripted model, a throwaway machine, and a table of figures."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Reply = list[Json]
"""The content blocks of one Messages reply."""


def says(text: str) -> Reply:
    return [{"type": "text", "text": text}]


def calls(tool: str, **arguments: object) -> Reply:
    return [{"type": "tool_use", "name": tool, "input": arguments}]


@dataclass
class Exchange:
    arrived: float
    answered: float
    resident_mb: float


@dataclass
class Run:
    started: float = 0.0
    ended: float = 0.0
    pid: int = 0
    stdout: str = ""
    stderr: str = ""
    exchanges: list[Exchange] = field(default_factory=list)
    last_request: bytes = b""

    def total_ms(self) -> float:
        return (self.ended - self.started) * 1e3

    def first_request_ms(self) -> float:
        return (self.exchanges[0].arrived - self.started) * 1e3

    def step_ms(self) -> list[float]:
        """From each reply leaving the model to the next request arriving."""
        return [(after.arrived - before.answered) * 1e3 for before, after in pairwise(self.exchanges)]

    def tool_results(self) -> list[str]:
        """Those in the last request. A benchmark checks them, so that it never times a failure."""
        messages = json.loads(self.last_request)["messages"]
        blocks = [block for message in messages for block in message["content"] if isinstance(block, dict)]
        return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def stream(reply: Reply, number: int, request_bytes: int) -> bytes:
    usage = {"input_tokens": request_bytes // 4, "output_tokens": 0}
    events: list[Json] = [{"type": "message_start", "message": {"role": "assistant", "usage": usage}}]
    for index, block in enumerate(reply):
        if block["type"] == "text":
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = block | {"id": f"call_{time.time_ns()}_{number}_{index}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = "tool_use" if any(block["type"] == "tool_use" for block in reply) else "end_turn"
    events += [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


@contextmanager
def model(answer: Callable[[bytes], Reply], run: Run) -> Iterator[str]:
    """Serves the Messages API on loopback, records into `run`, and yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            run.last_request = request = self.rfile.read(int(self.headers["content-length"]))
            arrived = time.perf_counter()
            body = stream(answer(request), len(run.exchanges), len(request))
            head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {len(body)}\r\n\r\n"
            memory = resident_mb(run.pid)
            run.exchanges.append(Exchange(arrived, time.perf_counter(), memory))
            self.wfile.write(head.encode() + body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@dataclass
class Machine:
    """A Tenon binary with an empty home and workspace."""

    tenon: Path
    home: Path
    workspace: Path

    def run(self, *arguments: str, script: Sequence[Reply] | Callable[[bytes], Reply] = ()) -> Run:
        """Runs `tenon` to a successful end. `script` is the replies in order, or a function of the request."""
        run = Run()
        with model(script if callable(script) else lambda _: script[len(run.exchanges)], run) as url:
            settings = {"TENON_HOME": str(self.home), "DEEPSEEK_API_KEY": "none", "DEEPSEEK_BASE_URL": url}
            run.started = time.perf_counter()
            process = subprocess.Popen(
                [self.tenon, *arguments],
                cwd=self.workspace,
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            run.pid = process.pid
            run.stdout, run.stderr = process.communicate()
            run.ended = time.perf_counter()
        assert process.returncode == 0, f"exit {process.returncode}: {run.stderr[-2000:]}"
        return run


@contextmanager
def machine(tenon: Path) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory(prefix="tenon-bench-") as root:
        home, workspace = Path(root, "state"), Path(root, "workspace")
        home.mkdir()
        workspace.mkdir()
        yield Machine(tenon.resolve(), home, workspace)


def parser(description: str | None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("--tenon", type=Path, default=Path("target/release/tenon"), metavar="BIN")
    return flags


def report(figure: str, value: float, at_most: float | None = None) -> None:
    verdict = "" if at_most is None else f"   target {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{figure:56}{value:10.2f}{verdict}", flush=True)
