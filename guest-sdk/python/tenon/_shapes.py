"""From an annotation to its JSON Schema, and from JSON to a value of the annotated type."""

import dataclasses
import enum
import inspect
import json
import types
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


class Misfit(Exception):
    """A JSON value does not fit its shape."""


@dataclasses.dataclass(frozen=True)
class Shape:
    schema: dict[str, Any]
    read: Callable[[Any, str], Any]
    """Takes a JSON value, and the path by which a `Misfit` names it."""


def shape_of(hint: Any, within: tuple[type, ...] = ()) -> Shape:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return Shape({}, lambda value, _: value)
    if origin is Annotated:
        inner = shape_of(arguments[0], within)
        notes = [note for note in arguments[1:] if isinstance(note, str)]
        return Shape(inner.schema | {"description": " ".join(notes)}, inner.read) if notes else inner
    if origin is Literal:
        return _choice([(value, value) for value in arguments])
    if origin in (typing.Union, types.UnionType):
        return _union([shape_of(member, within) for member in arguments])
    if origin is list:
        return _list(shape_of(arguments[0], within))
    if origin is dict and arguments[0] is str:
        return _dict(shape_of(arguments[1], within))
    if hint in _SCALARS:
        return _scalar(hint)
    if isinstance(hint, enum.EnumType):
        return _choice([(member.value, member) for member in list[Any](hint)])
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if hint in within:
            raise TypeError(f"`{hint.__name__}` contains itself, which a schema here cannot")
        fields = parameters_of(hint, within=(*within, hint))
        return Shape(fields.schema, lambda value, path: hint(**fields.read(value, path)))
    raise TypeError(
        f"{hint!r} has no JSON form; use str, int, float, bool, list[T], dict[str, T], Literal, "
        "an Enum, a dataclass, Any, or a union of these"
    )


def parameters_of(function: Any, *, without: Sequence[str] = (), within: tuple[type, ...] = ()) -> Shape:
    """An object with a member for each parameter. It reads as keyword arguments."""
    hints = typing.get_type_hints(function, include_extras=True)
    shapes, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if name in without:
            continue
        if name not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"`{name}` of `{function.__name__}` must be a named parameter with a type")
        shapes[name] = shape_of(hints[name], within)
        if parameter.default is parameter.empty:
            required.append(name)

    def read(value: Any, path: str) -> dict[str, Any]:
        _expect(isinstance(value, dict), path, "an object")
        if unknown := [name for name in value if name not in shapes]:
            raise Misfit(f"`{path}.{unknown[0]}` is unknown; the keys are: {', '.join(shapes) or 'none'}")
        if missing := [name for name in required if name not in value]:
            raise Misfit(f"`{path}.{missing[0]}` is missing")
        return {name: shapes[name].read(member, f"{path}.{name}") for name, member in value.items()}

    properties = {name: shape.schema for name, shape in shapes.items()}
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return Shape(schema, read)


def _scalar(kind: type) -> Shape:
    def read(value: Any, path: str) -> Any:
        # JSON has one kind of number, so 2 is a float and 2.0 is an integer.
        if (kind is float and type(value) is int) or (kind is int and type(value) is float and value.is_integer()):
            value = kind(value)
        _expect(type(value) is kind, path, f"of type {_SCALARS[kind]}")
        return value

    return Shape({"type": _SCALARS[kind]}, read)


def _choice(choices: list[tuple[Any, Any]]) -> Shape:
    """Each choice is a JSON value and what it stands for."""
    written = [each for each, _ in choices]

    def read(value: Any, path: str) -> Any:
        _expect(value in written, path, f"one of {json.dumps(written)}")
        return choices[written.index(value)][1]

    kind = {"type": "string"} if all(isinstance(each, str) for each in written) else {}
    return Shape({**kind, "enum": written}, read)


def _union(members: list[Shape]) -> Shape:
    def read(value: Any, path: str) -> Any:
        misfits = []
        for member in members:
            try:
                return member.read(value, path)
            except Misfit as misfit:
                misfits.append(str(misfit))
        raise Misfit(", or ".join(misfits))

    return Shape({"anyOf": [member.schema for member in members]}, read)


def _list(item: Shape) -> Shape:
    def read(value: Any, path: str) -> list[Any]:
        _expect(isinstance(value, list), path, "an array")
        return [item.read(each, f"{path}[{index}]") for index, each in enumerate(value)]

    return Shape({"type": "array", "items": item.schema}, read)


def _dict(member: Shape) -> Shape:
    def read(value: Any, path: str) -> dict[str, Any]:
        _expect(isinstance(value, dict), path, "an object")
        return {key: member.read(each, f"{path}.{key}") for key, each in value.items()}

    return Shape({"type": "object", "additionalProperties": member.schema}, read)


def _expect(holds: bool, path: str, expected: str) -> None:
    if not holds:
        raise Misfit(f"`{path}` must be {expected}")
