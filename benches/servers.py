"""What MCP servers add to the first request and to a step."""

import json
import statistics
import sys
from pathlib import Path

from harness import calls, machine, parser, report, says

SERVER = Path(__file__).resolve().parent.parent / "tests/mcp/server.py"
CALLS = 200


def main() -> None:
    tenon = parser(__doc__).parse_args().tenon
    for count in (0, 20, 1000):
        with machine(tenon) as scratch:
            if count:
                options = json.dumps({"tools": [f"t{number}" for number in range(count)]})
                entry = {"command": sys.executable, "args": [str(SERVER), options]}
                (scratch.home / "mcp.json").write_text(json.dumps({"mcpServers": {"s": entry}}))
            for number in range(CALLS):
                (scratch.workspace / str(number)).write_text("text")
            cases = [("read", "text"), ("mcp__s__t7", "t7 got")][: 2 if count else 1]
            for tool, expected in cases:
                script = [calls(tool, file_path=str(number)) for number in range(CALLS)]
                run = scratch.run("run", "go", script=[*script, says("Done.")])
                assert expected in run.tool_results()[-1]
                report(f"{count} MCP tools: median step of {tool} (ms)", statistics.median(run.step_ms()))
            report(f"{count} MCP tools: to the first request (ms)", run.first_request_ms())


if __name__ == "__main__":
    main()
