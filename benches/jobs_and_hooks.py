"""What jobs, the persistent shell and hooks add to a step, to start-up and to the first request."""

import json
from statistics import median

from harness import Machine, Reply, calls, machine, parser, report, says

REQUEST_SHARE_BYTES = 1100


def step_ms(host: Machine, replies: list[Reply], *flags: str) -> float:
    run = host.run("run", *flags, "go", script=[*replies, says("Done.")])
    results = run.tool_results()
    assert len(results) == len(replies), results
    assert not any("Error" in result for result in results), results
    return median(run.step_ms()[1:])


def start_up_ms(host: Machine) -> float:
    return median(host.run("run", "go", script=[says("Done.")]).first_request_ms() for _ in range(9))


def share_bytes(host: Machine) -> int:
    """The job tools, and the argument of `bash` that starts a job."""
    tools = json.loads(host.run("run", "go", script=[says("Done.")]).last_request)["tools"]
    bash = next(tool for tool in tools if tool["name"] == "bash")
    argument = {"run_in_background": bash["input_schema"]["properties"]["run_in_background"]}
    parts = [argument, *(tool for tool in tools if tool["name"].startswith("job_"))]
    return len(json.dumps(parts, separators=(",", ":")))


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--steps", type=int, default=60)
    options = flags.parse_args()
    # Each differs, so that the guard against repeats has no say.
    commands = [calls("bash", command=f"echo {number}") for number in range(options.steps)]
    jobs = [calls("bash", command=f"sleep 300 # {number}", run_in_background=True) for number in range(10)]
    with machine(options.tenon) as host:
        report("jobs in the first request, bytes", share_bytes(host), REQUEST_SHARE_BYTES)
        report("a step that starts a job, ms", step_ms(host, jobs))
        report("a step in the persistent shell, ms", step_ms(host, commands, "--preset", "minimal"))
        report("no hook file: start-up, ms", start_up_ms(host))
        report("no hook file: a step with bash, ms", step_ms(host, commands))
        for label, matcher in [("a hook that does not match", "Write"), ("a hook that runs", "Bash")]:
            group = {"matcher": matcher, "hooks": [{"type": "command", "command": "echo >>ran"}]}
            (host.home / "hooks.json").write_text(json.dumps({"hooks": {"PreToolUse": [group]}}))
            report(f"{label}: a step with bash, ms", step_ms(host, commands))
        assert len((host.workspace / "ran").read_text()) == options.steps
        report("a hook file: start-up, ms", start_up_ms(host))


if __name__ == "__main__":
    main()
