"""Ends the loan of a call's borrowed handles.

componentize-py 0.25 drops them after it has returned the result, which the runtime takes for a leak
and traps. So it is told of none, and they are dropped here.
"""

import asyncio
import dataclasses
import inspect
import re
from collections.abc import Iterator, Sequence
from typing import Any

import componentize_py_async_support
import wit_world.imports

_support: Any = componentize_py_async_support


def take_over_borrows() -> None:
    first_poll = _support.first_poll
    _support.first_poll = lambda export, _borrows, coroutine: first_poll(export, 0, coroutine)


def borrowed_by(binding: Any) -> list[int]:
    """The places of its borrowing parameters, counted from the end. `tenon plugin build` notes their names."""
    noted = re.search(r"^ *Borrows: (.+)$", binding.__doc__ or "", re.MULTILINE)
    names = noted[1].split(", ") if noted else []
    parameters = list(inspect.signature(binding).parameters)
    return [index - len(parameters) for index, name in enumerate(parameters) if name.rstrip("_") in names]


async def release(arguments: Sequence[object]) -> None:
    handles = [handle for argument in arguments for handle in _handles_in(argument)]
    # An import that is still running, as after `gather` has raised, may be using one.
    call = _support._future_state.get()
    while handles and (running := [future for future in call.futures.values() if not future.done()]):
        await asyncio.wait(running)
    for handle in handles:
        handle.finalizer()
        vars(handle).clear()


def _handles_in(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _handles_in(item)
    elif dataclasses.is_dataclass(value):
        yield from _handles_in(list(vars(value).values()))
    elif type(value).__module__.startswith(wit_world.imports.__name__) and hasattr(value, "finalizer"):
        yield value
