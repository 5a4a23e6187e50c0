"""Three tools that use another plugin's services, those of `acme:glossary`."""

from contextlib import ExitStack
from typing import Annotated

import tenon
from wit_world.imports import entries, terms

Term = Annotated[str, "One word or phrase."]

taught: dict[str, ExitStack] = {}


@tenon.tool(concurrent=True)
async def define(term: Term) -> str:
    """Looks a term up in the project's glossary."""
    return await terms.define(term)  # if this raises, the model reads why


@tenon.tool
async def teach(term: Term, meaning: str) -> str:
    """Adds a term to the glossary."""
    try:
        entry = await entries.add(term, meaning)
    except tenon.Failed as failure:
        if failure.code != "DUPLICATE_TERM":
            raise
        return "Known already."
    # A handle is a context manager. This one has to outlive the call.
    taught[term] = ExitStack()
    taught[term].enter_context(entry)
    return "Learnt."


@tenon.tool
async def forget(term: Term) -> str:
    """Takes back a term that `teach` added."""
    if term not in taught:
        raise tenon.Failed("NOT_TAUGHT", f"`{term}` was not taught")
    taught.pop(term).close()
    return "Forgotten."
