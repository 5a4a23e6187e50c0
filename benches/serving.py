"""What `tenon sdk` takes to start, to open a workspace and to answer a prompt. `tenon acp` shares the wire."""

import statistics
import subprocess
import time

from front_ends import Peer, started
from harness import Run, machine, model, parser, report, resident_mb, says

PROMPTS = 200
WORKSPACES = 10


def main() -> None:
    run = Run()
    with (
        machine(parser(__doc__).parse_args().tenon) as scratch,
        model(lambda _: says("ok"), run) as url,
        started(scratch, run, url, ["sdk"], subprocess.PIPE) as server,
    ):
        call = Peer(server).call

        def turn_ms(session: str) -> float:
            begun = time.perf_counter()
            call("session/prompt", sessionId=session, contentBlocks=[{"type": "text", "text": "go"}])
            call("session/wait", sessionId=session)
            return (time.perf_counter() - begun) * 1000

        call("initialize")
        report("to the answer to initialize (ms)", (time.perf_counter() - run.started) * 1000)
        report("first turn (ms)", turn_ms("first"))
        report("median later turn (ms)", statistics.median(turn_ms("first") for _ in range(PROMPTS)))
        before = resident_mb(server.pid)
        for number in range(WORKSPACES):
            folder = scratch.workspace / str(number)
            folder.mkdir()
            call("initialize", cwd=str(folder))
            turn_ms(f"in-{number}")
        report("each further workspace, with one agent (MB)", (resident_mb(server.pid) - before) / WORKSPACES)
        asked = time.perf_counter()
        call("shutdown")
        assert server.wait() == 0
        report("shutdown, with all those workspaces (ms)", (time.perf_counter() - asked) * 1000)


if __name__ == "__main__":
    main()
