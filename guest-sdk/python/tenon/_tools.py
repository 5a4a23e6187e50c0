"""A tool as one async function."""

import dataclasses
import enum
import inspect
import json
import typing
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypeVar, overload

import wit_world.exports
import wit_world.imports
from wit_world.imports.agent_types import Block_Text, ToolCall, ToolSchema
from wit_world.imports.scopes import Scope
from wit_world.imports.tool_types import Definition, Output

from ._errors import Failed, encodable
from ._exports import export
from ._shapes import Misfit, parameters_of

F = TypeVar("F", bound=Callable[..., Awaitable[object]])


class Tool:
    def __init__(self, function: Callable[..., Awaitable[object]], name: str | None, concurrent: bool) -> None:
        if not (hasattr(wit_world.exports, "Tool") and hasattr(wit_world.imports, "tool_registry")):
            raise TypeError(
                "a tool needs two lines in wit/world.wit: "
                "`import tenon:agent/tool-registry@0.1.0;` and `export tenon:agent/tool@0.1.0;`"
            )
        if not inspect.iscoroutinefunction(function):
            raise TypeError(f"the tool `{function.__name__}` must be an `async def`")
        description = inspect.getdoc(function)
        if not description:
            raise TypeError(f"the tool `{function.__name__}` needs a docstring, to tell the model what it does")
        self.name = name or function.__name__
        self._function = function
        self._scoped = [name for name, hint in typing.get_type_hints(function).items() if hint is Scope]
        self._arguments = parameters_of(function, without=self._scoped)
        schema = ToolSchema(self.name, description, json.dumps(self._arguments.schema))
        self._definition = Definition(schema, concurrent)

    async def register(self) -> AbstractContextManager[object]:
        # Here, because a world that offers no tools does not have it.
        from wit_world.imports import tool_registry

        if self.name in _offered:
            raise Failed("DUPLICATE_TOOL", f"this plugin has a tool `{self.name}` already; rename one")
        with ExitStack() as undo:
            _offered[self.name] = self
            undo.callback(_offered.pop, self.name)
            undo.enter_context(await tool_registry.register(self._definition))
            return undo.pop_all()

    async def run(self, scope: Scope, arguments: str) -> Output:
        try:
            named = self._arguments.read(json.loads(arguments), "arguments")
        except (Misfit, json.JSONDecodeError) as error:
            raise Failed("INVALID_ARGS", f"invalid arguments for `{self.name}`: {error}") from None
        match await self._function(**named, **dict.fromkeys(self._scoped, scope)):
            case Output() as output:
                return output
            case str() as text:
                return text_output(text)
            case value:
                return text_output(json.dumps(value, ensure_ascii=False, default=_plain))


declared: list[Tool] = []
_offered: dict[str, Tool] = {}


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, name: str | None = None, concurrent: bool = False) -> Callable[[F], F]: ...
def tool(function: F | None = None, /, *, name: str | None = None, concurrent: bool = False) -> Any:
    """Offers a function to the model for as long as the plugin lives.

    The docstring is the description, and the annotations are the schema. A parameter of type `Scope`
    receives the call's. Calls to a `concurrent` tool may overlap with those of other such tools.
    """

    def declare(function: F) -> F:
        declared.append(Tool(function, name, concurrent))
        return function

    return declare(function) if function else declare


async def offer(
    function: Callable[..., Awaitable[object]], *, name: str | None = None, concurrent: bool = False
) -> AbstractContextManager[object]:
    """Offers a function as a tool from now until the returned context manager exits."""
    return await Tool(function, name, concurrent).register()


def text_output(text: str) -> Output:
    return Output([Block_Text(encodable(text))], error_code=None, meta=None)


def _plain(value: object) -> object:
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    raise TypeError(f"a tool cannot return a {type(value).__name__}; return text, or what JSON can hold")


if hasattr(wit_world.exports, "Tool"):

    @export
    class _Dispatcher(wit_world.exports.Tool):
        async def run(self, owner: object, scope: Scope, call: ToolCall) -> Output:
            if call.name not in _offered:
                raise Failed("UNKNOWN_TOOL", f"this plugin has no tool `{call.name}`")
            return await _offered[call.name].run(scope, call.arguments)
