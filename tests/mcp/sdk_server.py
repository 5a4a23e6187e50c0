"""A server on the official Python SDK, which speaks the current era. Its argument is the transport."""

import os
import sys
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("sdk", instructions="Add with care.")


@server.tool()
def add(
    a: int, b: int, region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], ctx: Context
) -> str:
    """Adds two numbers."""
    return f"{a + b} in {region}, by {ctx.protocol_version}"


@server.resource("notes://café")
def notes() -> str:
    return "open at nine"


if sys.argv[1] == "stdio":
    server.run()
else:
    server.run("streamable-http", host="127.0.0.1", port=int(os.environ["PORT"]))
