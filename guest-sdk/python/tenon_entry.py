"""The module that componentize-py runs while it builds. It loads the author's `plugin.py`."""

import importlib
import sys

# Before the imports below, so that a build leaves no `__pycache__` among the sources.
sys.dont_write_bytecode = True

from tenon._borrows import take_over_borrows  # noqa: E402
from tenon._errors import describe  # noqa: E402
from tenon._exports import implementation  # noqa: E402
from tenon._imports import translate_errors  # noqa: E402
from tenon._logging import send_logs_to_kernel  # noqa: E402

take_over_borrows()
translate_errors()
send_logs_to_kernel()
try:
    importlib.import_module("plugin")
except Exception as error:
    raise SystemExit(describe(error)) from None


def __getattr__(name: str) -> type:
    if name.startswith("_"):
        raise AttributeError(name)
    return implementation(name)
