"""What a call to a plain component costs, each in a new instance, beside one to a plugin."""

import statistics
import subprocess
from pathlib import Path

from harness import calls, machine, parser, report, says

ROOT = Path(__file__).resolve().parent.parent
GUESTS = ROOT / "target/guests"
CALLS = 200


def fixture(name: str) -> str:
    flags = ["--profile", "guest", "--target", "wasm32-wasip2", "--target-dir", str(GUESTS)]
    subprocess.run(["cargo", "build", "--quiet", "--package", f"tenon-{name}", *flags], cwd=ROOT, check=True)
    return str(GUESTS / f"wasm32-wasip2/guest/tenon_{name}.wasm")


def main() -> None:
    tenon = parser(__doc__).parse_args().tenon
    cases = [
        ("a plugin", fixture("greet"), "greet", "name", "Hello, ada"),
        ("a plain component", fixture("plain"), "shout", "text", "ADA"),
    ]
    for kind, file, tool, parameter, expected in cases:
        with machine(tenon) as scratch:
            scratch.run("plugin", "add", "--yes", file)
            script = [calls(tool, **{parameter: f"ada {number}"}) for number in range(CALLS)]
            run = scratch.run("run", "go", script=[*script, says("Done.")])
            assert expected in run.tool_results()[-1]
            report(f"to the first request, with {kind} (ms)", run.first_request_ms())
            report(f"median step that calls {kind} (ms)", statistics.median(run.step_ms()))


if __name__ == "__main__":
    main()
