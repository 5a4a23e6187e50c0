"""Provides the services of `acme:glossary`, and explains the terms that a tool's result mentions."""

from collections.abc import Awaitable, Callable

import tenon
from wit_world import exports
from wit_world.exports import entries
from wit_world.imports import post_execute
from wit_world.imports.agent_types import Block_Text, ToolCall

meanings: dict[str, str] = {}


@tenon.activate
async def activate(terms: dict[str, str] | None = None) -> None:
    meanings.update(terms or {})


@tenon.export
class Entry(tenon.Resource, entries.Entry):
    def __init__(self, term: str) -> None:
        self.term = term

    def close(self) -> None:
        del meanings[self.term]


@tenon.export
class Entries(exports.Entries):
    async def add(self, term: str, meaning: str) -> Entry:
        if term in meanings:
            raise tenon.Failed("DUPLICATE_TERM", f"the glossary has `{term}` already")
        meanings[term] = meaning
        return Entry(term)


@tenon.export
class Terms(exports.Terms):
    async def define(self, term: str) -> str:
        if term not in meanings:
            raise tenon.Failed("UNKNOWN_TERM", f"the glossary has no `{term}`")
        return meanings[term]


Review = Callable[[tenon.Scope, ToolCall, tenon.Output], Awaitable[tenon.Output]]


@tenon.waterfall(post_execute.review)
async def explain(next: Review, scope: tenon.Scope, call: ToolCall, output: tenon.Output) -> tenon.Output:
    output = await next(scope, call, output)
    texts = [block.value for block in output.content if isinstance(block, Block_Text)]
    for term, meaning in meanings.items():
        if any(term in text for text in texts):
            output.content.append(Block_Text(f"{term}: {meaning}"))
    return output
