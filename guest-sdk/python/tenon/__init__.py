"""Write a Tenon plugin in Python. The bindings of your world are in `wit_world`."""

from wit_world.imports.scopes import Scope
from wit_world.imports.tool_types import Output

from ._errors import Cancelled, Denied, Error, Failed, Unavailable
from ._exports import Resource, export, waterfall
from ._lifecycle import activate, keep
from ._tools import offer, text_output, tool

__all__ = [
    "Cancelled",
    "Denied",
    "Error",
    "Failed",
    "Output",
    "Resource",
    "Scope",
    "Unavailable",
    "activate",
    "export",
    "keep",
    "offer",
    "text_output",
    "tool",
    "waterfall",
]
