"""Connects the author's classes and functions to the interfaces that the world exports."""

import abc
import functools
import inspect
import os
import sys
from collections.abc import Awaitable, Callable
from types import ModuleType
from typing import Any, Concatenate, ParamSpec, TypeVar

import wit_world.exports
from componentize_py_types import Err

from ._borrows import borrowed_by, release
from ._errors import describe, to_wire
from ._imports import can_fail

P = ParamSpec("P")
R = TypeVar("R")
C = TypeVar("C", bound=type)

_EXPORTS = wit_world.exports.__name__

# By the name of the generated protocol, which is what componentize-py asks the entry module for.
_implementations: dict[str, type] = {}


class Resource:
    """Gives an exported resource its `dispose`. Name it first among the class's bases."""

    def close(self) -> None:
        """Runs when the holder drops its handle, or is unloaded."""

    @classmethod
    async def dispose(cls, this: Any) -> None:
        this.close()


def export(cls: C) -> C:
    """Serves the interface or resource whose protocol, from `wit_world.exports`, the class extends.

    An interface's class is made once, with no arguments.
    """
    protocols = [base for base in cls.__mro__ if base.__module__.startswith(_EXPORTS)]
    if not protocols:
        raise TypeError(f"`{cls.__name__}` must extend a protocol from `{_EXPORTS}`")
    for protocol in protocols:
        if protocol.__module__ == _EXPORTS:
            _add_interface(protocol, cls)
        else:
            _add_resource(protocol, cls)
    return cls


def waterfall(
    event: Callable[P, Awaitable[R]],
) -> Callable[[Callable[Concatenate[Callable[P, Awaitable[R]], P], Awaitable[R]]], None]:
    """Listens to a waterfall, named by its imported function.

    The listener gets `next` and then the event's arguments. `next` runs the rest of the chain.
    """
    interface = event.__module__.rpartition(".")[2]
    name = interface.title().replace("_", "")
    if not hasattr(wit_world.exports, name):
        raise TypeError(f"to listen to `{interface}`, wit/world.wit must export it as well as import it")
    protocol = getattr(wit_world.exports, name)

    def add(listener: Callable[..., Awaitable[R]]) -> None:
        # An interface may have several functions, each with a listener.
        cls = _implementations.setdefault(name, type(name, (protocol,), {}))
        if event.__name__ in vars(cls):
            raise TypeError(f"`{interface}.{event.__name__}` has a listener already; join the two in one")
        guarded = _guarded(functools.partial(listener, event), getattr(protocol, event.__name__))
        setattr(cls, event.__name__, staticmethod(guarded))
        abc.update_abstractmethods(cls)

    return add


def implementation(name: str) -> type:
    if name not in _implementations:
        raise TypeError(
            f"wit/world.wit exports `{name}`, but nothing serves it; write a class that extends "
            f"`{_EXPORTS}.{name}` under `@tenon.export`, or remove the export"
        )
    return _implementations[name]


def _add_interface(protocol: type, cls: type) -> None:
    if _implementations.setdefault(protocol.__name__, cls) is not cls:
        raise TypeError(f"`{protocol.__name__}` is served twice; keep one")
    _guard_methods(protocol, cls)


def _add_resource(protocol: type, cls: type) -> None:
    if "dispose" in getattr(cls, "__abstractmethods__", ()):
        raise TypeError(f"`{cls.__name__}` needs `tenon.Resource` as its first base")
    _guard_methods(protocol, cls)
    # componentize-py looks for a resource's class in a top-level module named after its interface.
    interface = protocol.__module__.rpartition(".")[2]
    setattr(sys.modules.setdefault(interface, ModuleType(interface)), protocol.__name__, cls)


def _guard_methods(protocol: type, cls: type) -> None:
    for name in getattr(protocol, "__abstractmethods__", ()):
        method, binding = inspect.getattr_static(cls, name), getattr(protocol, name)
        if name in getattr(cls, "__abstractmethods__", ()):
            raise TypeError(f"`{cls.__name__}` lacks `{name}`, which its WIT declares")
        if not inspect.iscoroutinefunction(getattr(cls, name)):
            raise TypeError(f"`{cls.__name__}.{name}` must be an `async def`")
        if isinstance(method, classmethod | staticmethod):
            setattr(cls, name, type(method)(_guarded(method.__func__, binding)))
        else:
            setattr(cls, name, _guarded(method, binding))


def _guarded(function: Callable[..., Awaitable[R]], binding: object) -> Callable[..., Any]:
    """Turns what `function` raises into its result. Anything else would be a trap with no text."""
    borrowed = borrowed_by(binding)

    async def guarded(*args: object, **kwargs: object) -> R:
        try:
            return await function(*args, **kwargs)
        except Err:
            raise
        except BaseException as error:
            if can_fail(binding):
                raise Err(to_wire(error)) from None
            # No value of this function's result can carry it. The kernel shows a plugin's last words.
            print(describe(error), file=sys.stderr, flush=True)
            os.abort()
        finally:
            await release([args[place] for place in borrowed])

    return guarded
