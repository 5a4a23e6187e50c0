"""A language server that finds an error in each line with BAD. Its argument makes it misbehave."""

import json
import sys
from pathlib import Path

mood = sys.argv[1]
try:
    with Path("starts").open("a") as starts:
        starts.write("x")
except OSError:
    mood = "confined"
if mood == "dying":
    sys.exit("no licence")


def send(message):
    body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
    for part in [b"Content-Type: x\r\ncontent-length: %d\r\n" % len(body), b"\r\n" + body[:9], body[9:]]:
        sys.stdout.buffer.write(part)
        sys.stdout.buffer.flush()


def judge(document, version, text):
    lines = [(number, line) for number, line in enumerate(text.split("\n")) if "BAD" in line]
    found = [{"range": {"start": {"line": number, "character": 0}}, "message": line} for number, line in lines]
    params = {"uri": document["uri"], "version": version, "diagnostics": found}
    send({"method": "textDocument/publishDiagnostics", "params": params})


print("a banner", flush=True)
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
    method, params = message["method"], message.get("params")
    if method == "initialize":
        send({"id": message["id"], "result": {"capabilities": {"hoverProvider": True}}})
    elif "id" in message:
        send({"id": message["id"], "result": {"contents": mood}})
    elif method in ("textDocument/didOpen", "textDocument/didChange") and mood != "mute":
        document = params["textDocument"]
        text = params.get("contentChanges", [document])[0]["text"]
        if "CRASH" in text:
            sys.exit("crashed")
        judge(document, document["version"] - 1, "BAD, of an older version")
        judge(document, document["version"], text)
