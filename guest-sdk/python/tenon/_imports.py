"""Makes the generated imports raise `tenon.Error`, so that `except tenon.Denied` works on any call."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any, NoReturn

import wit_world.imports
from componentize_py_types import Err

from ._errors import from_wire


def translate_errors() -> None:
    for found in pkgutil.iter_modules(wit_world.imports.__path__):
        module = importlib.import_module(f"wit_world.imports.{found.name}")
        classes = [member for member in vars(module).values() if inspect.isclass(member)]
        for owner in [module, *(each for each in classes if each.__module__ == module.__name__)]:
            for name, member in list(vars(owner).items()):
                if isinstance(member, classmethod) and can_fail(member.__func__):
                    setattr(owner, name, classmethod(_translating(member.__func__)))
                elif inspect.isfunction(member) and can_fail(member):
                    setattr(owner, name, _translating(member))


def can_fail(binding: object) -> bool:
    """Whether a generated function fails with the kernel's error. Only its docstring says."""
    return "Err(wit_world.imports.kernel_types.Error)" in (binding.__doc__ or "")


def _translating(function: Callable[..., Any]) -> Callable[..., Any]:
    async def awaited(*args: object, **kwargs: object) -> object:
        try:
            return await function(*args, **kwargs)
        except Err as failure:
            _reraise(failure)

    def called(*args: object, **kwargs: object) -> object:
        try:
            return function(*args, **kwargs)
        except Err as failure:
            _reraise(failure)

    return functools.wraps(function)(awaited if inspect.iscoroutinefunction(function) else called)


def _reraise(failure: Err[object]) -> NoReturn:
    raise from_wire(failure.value) or failure from None
