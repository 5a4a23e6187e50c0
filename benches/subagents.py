"""What 100 subagents cost when they all run at once, in one process.

Each reads a file and then reports. At both steps, the model replies only once all of them are waiting.
"""

import json
import socketserver
import threading
import time

from harness import Machine, Reply, calls, machine, parser, report, says

TASK = "Read notes.txt for me."
PATIENCE_S = 120


class Model:
    """Plays the parent, which starts the work with `start`, and each of `count` subagents."""

    def __init__(self, count: int, start: Reply) -> None:
        self.start = start
        self.all_waiting_at: list[float] = []
        self.together = threading.Barrier(count, lambda: self.all_waiting_at.append(time.perf_counter()), PATIENCE_S)

    def __call__(self, request: bytes) -> Reply:
        messages = json.loads(request)["messages"]
        if TASK not in json.dumps(messages[0]):
            return self.start if len(messages) == 1 else says("Noted.")
        self.together.wait()
        if len(messages) == 1:
            return calls("read", file_path="notes.txt")
        assert b"forty-two" in request, messages[-1]
        return says("It says 42.")


def measure(name: str, host: Machine, count: int, start: Reply) -> None:
    (host.workspace / "notes.txt").write_text("forty-two\n" * 200)
    (host.home / "patch.yml").write_text(f"- {{ id: subagents, config: {{ max-active: {count} }} }}\n")
    model = Model(count, start)
    run = host.run("run", "go", script=model)
    assert run.last_request.count(b"It says 42.") == count, run.last_request[-2000:]
    first = run.exchanges[0]
    most = max(exchange.resident_mb for exchange in run.exchanges)
    report(f"{name}: most memory with {count} at once, MB", most, 200 if count == 100 else None)
    report(f"{name}: memory for each, MB", (most - first.resident_mb) / count)
    report(f"{name}: until all have sent a request, ms", (model.all_waiting_at[0] - first.answered) * 1e3)
    report(f"{name}: the whole run, ms", run.total_ms())


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--agents", type=int, default=100)
    options = flags.parse_args()
    count: int = options.agents
    socketserver.TCPServer.request_queue_size = 2 * count
    one_each = [block for number in range(count) for block in calls("subagent", description=f"{number}", prompt=TASK)]
    script = f"return parallel(Array.from({{ length: {count} }}, () => agent({TASK!r})))"
    for name, start in ("subagent", one_each), ("workflow", calls("workflow", script=script, meta={"name": "bench"})):
        with machine(options.tenon) as host:
            measure(name, host, count, start)


if __name__ == "__main__":
    main()
