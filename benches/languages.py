"""Size, build time, load time, memory and call cost of the `greet` template in each language.

Load time and memory are what the plugin adds to a run without it. Call cost is a whole step that
calls `greet`, from the model's reply to its next request, so it includes the loop and the log.
"""

import os
import statistics
import subprocess
import time
from pathlib import Path

from harness import Machine, Run, calls, machine, parser, report, says

LANGUAGES = ["rust", "ts", "python", "c", "qjs"]
SETUP = Path(__file__).parent.parent / "tests/setup.sh"


def plugin(box: Machine, *arguments: str) -> float:
    """Runs `tenon plugin …`, and returns the seconds that it took."""
    started = time.perf_counter()
    environment = os.environ | {"TENON_HOME": str(box.home)}
    done = subprocess.run(
        [box.tenon, "plugin", *arguments], cwd=box.workspace, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - started


def start(box: Machine, *flags: str) -> Run:
    return box.run("run", *flags, "hello", script=[says("Hello.")])


def measure(box: Machine, language: str, runs: int, steps: int) -> None:
    plugin(box, "new", language, "--lang", language)
    report(f"{language}: first build, s", plugin(box, "build", language))
    component = box.workspace / language / "plugin.wasm"
    report(f"{language}: size, KB", component.stat().st_size / 1024)

    mount = ("--plugin", str(component))
    cold = start(box, *mount)
    # In pairs, so that a change in the machine's load falls on both alike.
    pairs = [(start(box), start(box, *mount)) for _ in range(runs)]
    without = statistics.median(bare.first_request_ms() for bare, _ in pairs)
    report(f"{language}: load, cold, ms", cold.first_request_ms() - without)
    delays = [mounted.first_request_ms() - bare.first_request_ms() for bare, mounted in pairs]
    report(f"{language}: load, cached, ms", statistics.median(delays))
    growths = [mounted.exchanges[0].resident_mb - bare.exchanges[0].resident_mb for bare, mounted in pairs]
    report(f"{language}: memory, MB", statistics.median(growths))

    # The names differ, so that nothing takes the calls for a loop.
    greetings = [calls("greet", name=f"Ada {number}") for number in range(steps)]
    run = box.run("run", *mount, "greet", script=[*greetings, says("Done.")])
    assert f"Hello, Ada {steps - 1}!" in run.tool_results()[-1]
    report(f"{language}: step with one call, ms", statistics.median(run.step_ms()))


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("languages", nargs="*", default=LANGUAGES, help=f"default: {' '.join(LANGUAGES)}")
    flags.add_argument("--runs", type=int, default=15, help="starts for each median")
    flags.add_argument("--steps", type=int, default=200, help="calls in the timed run")
    given = flags.parse_args()
    tools = subprocess.check_output([SETUP, "--where"], text=True).strip()
    os.environ["PATH"] = f"{tools}/bin{os.pathsep}{os.environ['PATH']}"
    for language in given.languages:
        with machine(given.tenon) as box:
            start(box)
            measure(box, language, given.runs, given.steps)


if __name__ == "__main__":
    main()
