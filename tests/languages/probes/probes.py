"""Tools that the tests add to the example `define`."""

import asyncio
import dataclasses
import enum
import json
import logging
from contextlib import ExitStack
from typing import Annotated, Literal

import tenon
from wit_world.imports import plugins, terms, timers, tools

offers = ExitStack()
signalled = False


@tenon.activate
async def activate(refuse: bool = False):
    if refuse:
        raise tenon.Failed("REFUSED", "told to refuse")
    offers.enter_context(await tenon.offer(withdraw))


async def withdraw():
    """Withdraws itself."""
    offers.close()
    return "withdrawn"


@tenon.tool
async def explode():
    """Fails."""
    raise ValueError("the fuse was lit")  # the place


@tenon.tool(concurrent=True)
async def echo(text: str):
    """Returns its argument."""
    return f"<{text}>"


@tenon.tool(concurrent=True)
async def wait(scope: tenon.Scope):
    """Returns once `signal` has run."""
    while not signalled:
        await asyncio.gather(timers.sleep(scope, 1), timers.sleep(scope, 2))
    return "woken"


@tenon.tool(concurrent=True)
async def signal(scope: tenon.Scope):
    """Ends `wait`."""
    global signalled
    await timers.sleep(scope, 5)
    signalled = True
    logging.warning("signal sent")
    return "sent"


@tenon.tool
async def abandon(scope: tenon.Scope):
    """Fails while an import is still using its scope."""
    await asyncio.gather(timers.sleep(scope, 200), terms.define("nothing"))


@tenon.tool
async def trespass():
    """Uses what it was not granted."""
    try:
        plugins.statuses()
    except tenon.Denied as denial:
        return f"caught: {denial}"
    return "allowed"


class Wood(enum.Enum):
    OAK = "oak"
    ASH = "ash"


@dataclasses.dataclass
class Board:
    wood: Wood
    length: Annotated[float, "In metres."]


@tenon.tool
async def longest(boards: list[Board], unit: Literal["m", "cm"] = "m", note: str | None = None):
    """Picks the longest board."""
    return {"board": max(boards, key=lambda board: board.length), "unit": unit, "note": note}


@tenon.tool
async def shell(scope: tenon.Scope, command: str):
    """Runs a command through the service `tools`."""
    return await tools.run_nested(scope, None, "bash", json.dumps({"command": command}))
