"""The plugin {{name}}."""

from typing import Annotated

import tenon


@tenon.tool(concurrent=True)
async def greet(name: Annotated[str, "Whom to greet."]) -> str:
    """Greets someone by name."""
    return f"Hello, {name}!"
