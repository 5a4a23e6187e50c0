"""Files, trees, pages and servers of a given size."""

import json
import random
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from harness import Machine

MCP_SERVER = Path(__file__).resolve().parent.parent / "tests/mcp/server.py"
KB, MB = 1_000, 1_000_000
LOG_LINE = "2031-05-06T07:08:09Z INFO request served path=/api/items status=200 bytes=5120 in 3 ms, from a cache\n"
PAGES = {
    "prose": ("<main>", "<h2>A part</h2><p>Some <b>words</b> and <a href='/a'>a link</a> in a long sentence.</p>"),
    "table": (
        "<table><tr><th>A</th><th>B</th></tr>",
        "<tr><td>words in the first cell</td><td>and more words in the next</td></tr>",
    ),
    "list": ("<ol>", "<li>Some words in an item of a very long list</li>"),
}
"""The start of each kind of page, and the part that repeats."""


def source(size: int, seed: int = 0) -> str:
    """Lines that all differ, with the same closing brace between them."""
    dice = random.Random(seed)
    return "".join(f"    let v{dice.getrandbits(64):016x} = run({line:09});\n    }}\n" for line in range(size // 50))


class Inputs:
    """Makes each input on first use, and names it to the model."""

    def __init__(self, box: Machine, site: str) -> None:
        self.box, self.site = box, site
        # `web_fetch` may reach the site, and compaction stays out of the figures.
        (box.home / "patch.yml").write_text(f"""
- {{ id: llm, config: {{ models: {{ "*": {{ context-window: 100000000 }} }} }} }}
- {{ id: permissions, config: {{ allow: [{{ origin: "{site}" }}] }} }}
- {{ id: tool-web, grants: {{ import: [tenon:agent/origin-approval, tenon:agent/web-search], http: ["{site}"] }} }}
""")

    def file(self, text: str) -> str:
        (self.box.workspace / "file.txt").write_text(text)
        return "file.txt"

    def log(self, size: int, line: str = LOG_LINE) -> str:
        path = self.box.workspace / f"{size}-{len(line)}.log"
        if not path.exists():
            block = line.encode() * (MB // len(line))
            with path.open("wb") as file:
                file.writelines([block] * (size // MB))
                file.write(b"the needle\n")
        return path.name

    def tree(self, files: int) -> str:
        root = self.box.workspace / f"tree-{files}"
        for number in range(0 if root.exists() else files):
            folder = root / f"{number // 100 // 30}/{number // 100}"
            if number % 100 == 0:
                folder.mkdir(parents=True)
            (folder / f"{number}.rs").write_text(f"fn item_{number}() {{}}\n" * 20)
        return root.name

    def mcp_server(self) -> None:
        """It has the tool `mcp__s__echo`."""
        entry = {"command": sys.executable, "args": [str(MCP_SERVER), "{}"]}
        (self.box.home / "mcp.json").write_text(json.dumps({"mcpServers": {"s": entry}}))


class Site(BaseHTTPRequestHandler):
    """`/KIND/SIZE` is a page of that many bytes."""

    def do_GET(self) -> None:
        _, kind, size = self.path.split("/")
        start, part = PAGES[kind]
        page = (start + part * (int(size) // len(part))).encode()
        # Tenon hangs up on a page that is over its limit.
        with suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-type: text/html\r\n\r\n" + page)
