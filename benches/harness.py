"""What the benchmarks share: a scripted model, a throwaway machine, and a table of figures."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

import protocols
from protocols import Json as Json
from protocols import Reply as Reply

Script = Sequence[Reply] | Callable[[bytes], Reply]
"""The replies in order, or a function of the request."""


def says(text: str) -> Reply:
    return [{"type": "text", "text": text}]


def calls(tool: str, **arguments: object) -> Reply:
    return [{"type": "tool_use", "name": tool, "input": arguments}]


def streamed(reply: Reply, piece: int) -> Reply:
    return [block | {"piece": piece} for block in reply]


@dataclass
class Exchange:
    arrived: float
    answered: float
    resident_mb: float
    cpu_ms: float
    """All that the process has used so far."""


@dataclass
class Run:
    started: float = 0.0
    ended: float = 0.0
    pid: int = 0
    stdout: str = ""
    stderr: str = ""
    exchanges: list[Exchange] = field(default_factory=list)
    last_request: bytes = b""
    cpu_ms: float = 0.0
    """Of a front end that is still running when its work is done."""

    def total_ms(self) -> float:
        return (self.ended - self.started) * 1e3

    def first_request_ms(self) -> float:
        return (self.exchanges[0].arrived - self.started) * 1e3

    def step_ms(self) -> list[float]:
        """From each reply leaving the model to the next request arriving."""
        return [(after.arrived - before.answered) * 1e3 for before, after in pairwise(self.exchanges)]

    def step_cpu_ms(self) -> list[float]:
        """Without the commands that a step runs. Other load on the machine sways it less than the time."""
        return [after.cpu_ms - before.cpu_ms for before, after in pairwise(self.exchanges)]

    def tool_results(self) -> list[str]:
        """Those in the last request. A benchmark checks them, so that it never times a failure."""
        return [json.dumps(result) for result in protocols.tool_results(json.loads(self.last_request))]


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_ms(pid: int) -> float:
    # The clock that clock_getcpuclockid(3) gives on Linux, which Python does not wrap.
    return time.clock_gettime(~pid << 3 | 2) * 1e3


@contextmanager
def serve(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    """On loopback. Yields the URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def model(script: Script, run: Run, pause_ms: float = 0) -> AbstractContextManager[str]:
    """Serves the three model APIs and records into `run`. With a pause, each event is sent by itself."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            run.last_request = request = self.rfile.read(int(self.headers["content-length"]))
            arrived = time.perf_counter()
            reply = script(request) if callable(script) else script[len(run.exchanges)]
            stream = protocols.STREAMS[self.path.rpartition("/")[2]]
            events = [event.encode() for event in stream(reply, len(request) // 4)]
            length = sum(map(len, events))
            head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {length}\r\n\r\n".encode()
            writes = [head, *events] if pause_ms else [b"".join([head, *events])]
            memory, cpu = resident_mb(run.pid), cpu_ms(run.pid)
            run.exchanges.append(Exchange(arrived, time.perf_counter(), memory, cpu))
            # Tenon hangs up on a reply that is over its limit.
            with suppress(ConnectionError):
                for data in writes:
                    self.wfile.write(data)
                    if pause_ms:
                        time.sleep(pause_ms / 1e3)

    return serve(Handler)


@dataclass
class Machine:
    """A Tenon binary with an empty home and workspace."""

    tenon: Path
    home: Path
    workspace: Path

    def environment(self, url: str) -> dict[str, str]:
        """The providers `deepseek`, `openai` and `openai-chat` lead to the scripted model at `url`."""
        settings = {"TENON_HOME": str(self.home), "TERM": "xterm"}
        for provider in ("DEEPSEEK", "OPENAI"):
            settings |= {f"{provider}_API_KEY": "none", f"{provider}_BASE_URL": url}
        return os.environ | settings

    def run(
        self, *arguments: str, script: Script = (), status: int = 0, pause_ms: float = 0, stdin: str | None = None
    ) -> Run:
        """Runs `tenon` to its end, which must have that exit status."""
        run = Run()
        with model(script, run, pause_ms) as url:
            run.started = time.perf_counter()
            process = subprocess.Popen(
                [self.tenon, *arguments],
                cwd=self.workspace,
                env=self.environment(url),
                stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            run.pid = process.pid
            run.stdout, run.stderr = process.communicate(stdin)
            run.ended = time.perf_counter()
        assert process.returncode == status, f"exit {process.returncode}: {run.stderr[-2000:]}"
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


def row(label: str, *cells: float | str) -> None:
    """One line of a table."""
    texts = (cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells)
    print(f"{label:48}" + "".join(f"{text:>13}" for text in texts), flush=True)


def growth(small: float, large: float) -> str:
    """The verdict on a cost whose input grew ten times. With caches and noise, a linear one may seem to double."""
    return f"{large / small:.1f}x" + (" MISSED" if large > 20 * small else "")
