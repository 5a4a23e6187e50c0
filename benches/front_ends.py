"""A client of each front end, and one turn through any of them."""

import fcntl
import http.client
import itertools
import json
import os
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from harness import Json, Machine, Run, Script, cpu_ms, model, says

PATIENCE_SECONDS = 120
PAGE_PACE_SECONDS = 0.04
FRAME_END = b"\x1b[?2026l"
LAST_WORD = "Finished"
"""Every script ends with it, and every driver waits until its client has been shown it."""


@contextmanager
def started(
    box: Machine, run: Run, url: str, arguments: Sequence[str], device: int
) -> Iterator[subprocess.Popen[bytes]]:
    errors = subprocess.DEVNULL if device == subprocess.PIPE else device
    run.started = time.perf_counter()
    with subprocess.Popen(
        [box.tenon, *arguments], cwd=box.workspace, env=box.environment(url), stdin=device, stdout=device, stderr=errors
    ) as process:
        run.pid = process.pid
        try:
            yield process
            run.ended = time.perf_counter()
            if process.returncode is None:
                run.cpu_ms = cpu_ms(process.pid)
        finally:
            process.terminate()


@dataclass
class Window:
    keyboard: int
    unread: bytes = b""

    def frame_with(self, text: bytes) -> float:
        """Waits for the end of the next frame that holds `text`, and gives the time."""
        while text not in self.unread:
            self.unread = self.unread[-len(text) :] + self.read(text)
        self.unread = self.unread.partition(text)[2]
        while FRAME_END not in self.unread:
            self.unread += self.read(text)
        return time.perf_counter()

    def read(self, awaited: bytes) -> bytes:
        assert select.select([self.keyboard], [], [], PATIENCE_SECONDS)[0], f"no {awaited!r} in {self.unread!r}"
        return os.read(self.keyboard, 1 << 16)

    def press(self, keys: bytes) -> float:
        pressed = time.perf_counter()
        os.write(self.keyboard, keys)
        return pressed


@contextmanager
def window(box: Machine, run: Run, url: str, flags: Sequence[str] = ()) -> Iterator[Window]:
    keyboard, device = os.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    try:
        with started(box, run, url, flags, device):
            yield Window(keyboard)
    finally:
        os.close(keyboard)
        os.close(device)


class Peer:
    """The client of a JSON-RPC server on standard input and output."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.input, self.output, self.numbers = server.stdin, server.stdout, itertools.count()
        self.notified: list[bytes] = []

    def call(self, method: str, **params: object) -> Any:
        number = next(self.numbers)
        self.input.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode())
        self.input.write(b"\n")
        self.input.flush()
        for line in self.output:
            answer = json.loads(line)
            if answer.get("id") == number:
                assert "result" in answer, answer
                return answer["result"]
            self.notified.append(line)
        raise AssertionError(f"the server ended during {method}")


def terminal(box: Machine, run: Run, url: str, flags: Sequence[str]) -> None:
    with window(box, run, url, flags) as ui:
        ui.frame_with(b"% context")
        ui.press(b"go")
        ui.frame_with(b"go")
        ui.press(b"\r")
        ui.frame_with(LAST_WORD.encode())


def acp(box: Machine, run: Run, url: str, flags: Sequence[str]) -> None:
    with started(box, run, url, ["acp", *flags], subprocess.PIPE) as server:
        peer = Peer(server)
        peer.call("initialize", protocolVersion=1, clientCapabilities={})
        session = peer.call("session/new", cwd=str(box.workspace), mcpServers=[])["sessionId"]
        assert peer.call("session/prompt", sessionId=session, prompt=says("go"))["stopReason"] == "end_turn"
        assert any(LAST_WORD.encode() in line for line in peer.notified)


def sdk(box: Machine, run: Run, url: str, flags: Sequence[str]) -> None:
    with started(box, run, url, ["sdk", *flags], subprocess.PIPE) as server:
        peer, session = Peer(server), f"session-{time.time_ns()}"
        peer.call("initialize")
        peer.call("client/enable", deltas=True)
        peer.call("session/prompt", sessionId=session, contentBlocks=says("go"))
        peer.call("session/wait", sessionId=session)
        assert any(LAST_WORD.encode() in line for line in peer.notified)


def web(box: Machine, run: Run, url: str, flags: Sequence[str]) -> None:
    with started(box, run, url, ["web", "--port", "0", "--no-open", *flags], subprocess.PIPE) as server:
        assert server.stdout
        address = urlsplit(server.stdout.readline().decode().strip())
        connection = http.client.HTTPConnection(address.netloc, timeout=PATIENCE_SECONDS)
        headers = {
            "authorization": f"Bearer {address.query.removeprefix('token=')}",
            "content-type": "application/json",
        }

        def call(name: str, **fields: object) -> Any:
            connection.request("POST", f"/api/{name}", json.dumps(fields), headers)
            response = connection.getresponse()
            answer = json.load(response)
            assert response.status == 200, answer
            return answer

        session = call("start")
        call("send", session=session, id="1", text="go")
        known: Json = {"revision": 0}
        while True:
            state = call("watch", session=session, **known)
            transcript = state["transcript"]
            if LAST_WORD in json.dumps(transcript["items"]):
                return
            known = {"revision": state["revision"], "epoch": transcript["epoch"], "version": transcript["version"]}
            time.sleep(PAGE_PACE_SECONDS)


DRIVERS: dict[str, Callable[[Machine, Run, str, Sequence[str]], None]] = {
    "terminal": terminal,
    "acp": acp,
    "sdk": sdk,
    "web": web,
}
NAMES = ["headless", *DRIVERS]


def turn(box: Machine, front_end: str, script: Script, *flags: str, pause_ms: float = 0) -> Run:
    if front_end == "headless":
        run = box.run("run", *flags, "go", script=script, pause_ms=pause_ms)
        assert LAST_WORD in run.stdout
        return run
    run = Run()
    with model(script, run, pause_ms) as url:
        DRIVERS[front_end](box, run, url, flags)
    return run
