"""The kernel's `error` variant as exceptions, and any exception as that variant."""

import re
import traceback

from wit_world.imports import kernel_types as wire

_FRAMES_SHOWN = 8
# While it builds, componentize-py mounts each folder of the Python path under a number.
_MOUNT = re.compile(r"^/\d+/")
_PLUMBING = ("tenon/", "tenon_entry.py", "/world/", "/bundled/", "<frozen ", "/python/importlib/")


class Error(Exception):
    """What a call between plugins fails with. Raise a subclass, and the caller receives it."""


class Denied(Error):
    """A grant, ceiling or budget forbids it. The text says what would allow it."""


class Unavailable(Error):
    """The provider is missing, has gone or has failed."""


class Cancelled(Error):
    """The scope was cancelled."""


class Failed(Error):
    """Any other failure. `code` is for programs, and `message` for people and models."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def from_wire(value: object) -> Error | None:
    """`None` for an error type of the author's own."""
    match value:
        case wire.Error_Denied(text):
            return Denied(text)
        case wire.Error_Unavailable(text):
            return Unavailable(text)
        case wire.Error_Cancelled():
            return Cancelled("cancelled")
        case wire.Error_Failed(fault):
            return Failed(fault.code, fault.message)
    return None


def to_wire(error: BaseException) -> wire.Error:
    match error:
        case Denied():
            return wire.Error_Denied(encodable(str(error)))
        case Unavailable():
            return wire.Error_Unavailable(encodable(str(error)))
        case Cancelled():
            return wire.Error_Cancelled()
        case Failed():
            return wire.Error_Failed(wire.Fault(error.code, encodable(error.message)))
    return wire.Error_Failed(wire.Fault("EXCEPTION", describe(error)))


def describe(error: BaseException) -> str:
    """The exception's text, then where it was raised, innermost first."""
    places = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = _MOUNT.sub("", frame.f_code.co_filename)
        if not file.startswith(_PLUMBING):
            places.append(f"\n  at {file}:{line}, in {frame.f_code.co_name}")
    text = str(error)
    if isinstance(error, SyntaxError):
        text = error.msg
        places.append(f"\n  at {_MOUNT.sub('', error.filename or '')}:{error.lineno}")
    return encodable(f"{type(error).__name__}: {text}" + "".join(places[::-1][:_FRAMES_SHOWN]))


def encodable(text: str) -> str:
    """A lone surrogate cannot leave the component."""
    return text.encode(errors="replace").decode()
