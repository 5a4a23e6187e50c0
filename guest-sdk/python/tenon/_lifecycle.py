"""What happens when the plugin starts, and what it holds until it ends."""

import json
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, ExitStack
from typing import TypeVar

import wit_world.exports

from . import _tools
from ._errors import Failed
from ._exports import export
from ._shapes import Misfit, parameters_of

F = TypeVar("F", bound=Callable[..., Awaitable[None]])
T = TypeVar("T")

# Never closed: when a plugin ends, the kernel drops its handles, newest first.
_kept = ExitStack()


async def _nothing() -> None:
    pass


_start: Callable[..., Awaitable[None]] = _nothing
_config = parameters_of(_nothing)


def activate(function: F) -> F:
    """Runs a function once the plugin's services are active, before its tools are offered.

    Its parameters are the keys of the row's `config`. An exception fails the plugin.
    """
    global _start, _config
    if _start is not _nothing:
        raise TypeError("a plugin has one `@tenon.activate`; join the two")
    _start, _config = function, parameters_of(function)
    return function


def keep(registration: AbstractContextManager[T]) -> T:
    """Holds a handle for as long as the plugin lives. One that nothing refers to is dropped."""
    return _kept.enter_context(registration)


@export
class _Lifecycle(wit_world.exports.Lifecycle):
    async def activate(self, config: str) -> None:
        given = json.loads(config)
        try:
            named = _config.read({} if given is None else given, "config")
        except Misfit as misfit:
            raise Failed("INVALID_CONFIG", f"invalid config: {misfit}") from None
        await _start(**named)
        for tool in _tools.declared:
            keep(await tool.register())
