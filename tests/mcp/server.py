"""An MCP server of the older era that misbehaves as its one argument, a JSON object, says."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

options = json.loads(sys.argv[1])
tools = [{"name": it} if isinstance(it, str) else it for it in options.get("tools", ["echo"])]
instance = uuid.uuid4().hex
withdrawn = []


def send(message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def attempt(action):
    try:
        action()
    except OSError as error:
        return f"failed: {error.strerror}"
    return "worked"


def call(name, arguments):
    if "result" in arguments:
        return arguments["result"]
    if "noise" in arguments:
        sys.stderr.write("noise\n" * arguments["noise"] + "the last words\n")
        sys.stderr.flush()
    if "exit" in arguments:
        os._exit(arguments["exit"])
    if "add" in arguments:
        tools.append({"name": arguments["add"]})
        send({"method": "notifications/tools/list_changed"})
    said = f"{name} got {json.dumps(arguments)}"
    if "write" in arguments:
        said = attempt(lambda: Path(arguments["write"]).write_text("written"))
    if "connect" in arguments:
        said = attempt(lambda: socket.create_connection(("127.0.0.1", arguments["connect"])))
    if "tell" in arguments:
        facts = {"instance": instance, "withdrawn": len(withdrawn), "arguments": sys.argv[2:], **os.environ}
        said = str(facts.get(arguments["tell"]))
    return {"content": [{"type": "text", "text": said}]}


def answer(message):
    method, params = message["method"], message.get("params", {})
    if method == "initialize":
        result = {"protocolVersion": options.get("version", "2025-06-18"), "capabilities": {"tools": {}}}
        return {"result": {**result, "instructions": options.get("instructions")}}
    if method == "tools/list":
        start, size = int(params.get("cursor", 0)), options.get("page", len(tools))
        page = {"tools": tools[start : start + size]}
        if start + size < len(tools) or options.get("repeats"):
            page["nextCursor"] = str(min(start + size, len(tools) - 1))
        return {"result": page}
    if method == "tools/call":
        return None if "hang" in params["arguments"] else {"result": call(params["name"], params["arguments"])}
    if options.get("fragile"):
        os._exit(1)
    return None if options.get("ignores") else {"error": {"code": -32601, "message": "no such method"}}


def serve_pipes():
    print("a banner, which is not JSON", flush=True)
    if "grandchild" in options:
        subprocess.Popen(["setsid", "sleep", options["grandchild"]])
    while "after" in options and not Path(options["after"]).exists():
        time.sleep(0.01)
    for line in sys.stdin:
        message = json.loads(line)
        if message.get("method") == "notifications/cancelled":
            withdrawn.append(message["params"]["requestId"])
        if "id" in message and (reply := answer(message)):
            send({"id": message["id"], **reply})
        if message.get("method") == "tools/list" and "listed" in options:
            Path(options["listed"]).touch()
    if "farewell" in options:
        Path(options["farewell"]).touch()
    if "grandchild" in options:
        time.sleep(1000)


class Handler(BaseHTTPRequestHandler):
    session = None

    def reply(self, status, body="", **headers):
        self.send_response(status)
        for name, value in {"content_length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path != "/mcp/":
            return self.reply(307, location="/mcp/" if self.path == "/mcp" else options["elsewhere"])
        if self.headers["authorization"] != options.get("authorization"):
            return self.reply(401, "who are you?")
        if message["method"] == "initialize":
            Handler.session = uuid.uuid4().hex
        elif self.headers["mcp-session-id"] != Handler.session or not Handler.session:
            return self.reply(404 if self.headers["mcp-session-id"] else 400)
        if "id" not in message:
            return self.reply(202)
        self.reply(200, json.dumps({"id": message["id"], **answer(message)}), mcp_session_id=Handler.session)
        if "forget" in message.get("params", {}).get("arguments", {}):
            Handler.session = None

    def do_DELETE(self):
        self.reply(200)


if options.get("http"):
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
    server.serve_forever()
serve_pipes()
