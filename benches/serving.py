"""What `tenon sdk` takes to start, to open a workspace and to answer a prompt. `tenon acp` shares the wire."""

import itertools
import json
import os
import statistics
import subprocess
import time

from harness import Run, machine, model, parser, report, resident_mb, says

PROMPTS = 200
WORKSPACES = 10


def main() -> None:
    run = Run()
    with machine(parser(__doc__).parse_args().tenon) as scratch, model(lambda _: says("ok"), run) as url:
        settings = {"TENON_HOME": str(scratch.home), "DEEPSEEK_API_KEY": "none", "DEEPSEEK_BASE_URL": url}
        started = time.perf_counter()
        with subprocess.Popen(
            [scratch.tenon, "sdk"],
            cwd=scratch.workspace,
            env=os.environ | settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            run.pid, numbers = server.pid, itertools.count()

            def call(method: str, **params: object) -> None:
                assert server.stdin and server.stdout
                number = next(numbers)
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                answer = next(it for it in map(json.loads, server.stdout) if it.get("id") == number)
                assert "result" in answer, answer

            def turn_ms(session: str) -> float:
                begun = time.perf_counter()
                call("session/prompt", sessionId=session, contentBlocks=[{"type": "text", "text": "go"}])
                call("session/wait", sessionId=session)
                return (time.perf_counter() - begun) * 1000

            call("initialize")
            report("to the answer to initialize (ms)", (time.perf_counter() - started) * 1000)
            report("first turn (ms)", turn_ms("first"))
            report("median later turn (ms)", statistics.median(turn_ms("first") for _ in range(PROMPTS)))
            before = resident_mb(server.pid)
            for number in range(WORKSPACES):
                folder = scratch.workspace / str(number)
                folder.mkdir()
                call("initialize", cwd=str(folder))
                turn_ms(f"in-{number}")
            report("each further workspace, with one agent (MB)", (resident_mb(server.pid) - before) / WORKSPACES)
            started = time.perf_counter()
            call("shutdown")
            assert server.wait() == 0
            report("shutdown, with all those workspaces (ms)", (time.perf_counter() - started) * 1000)


if __name__ == "__main__":
    main()
