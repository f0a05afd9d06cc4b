"""Turns a failure of irstep's own into one line, and keeps its traceback in a file."""

from __future__ import annotations

import errno
import tempfile
import traceback
from functools import cache

from irstep.ir.errors import IrstepError

_NO_MEMORY = ("failed to map segment", "cannot allocate memory", "can't start new thread")
"""How the loader and `threading` say it."""


def explained(error: BaseException) -> IrstepError:
    if isinstance(error, IrstepError):
        return error
    # What the failed work held may be all the memory that there is.
    traceback.clear_frames(error.__traceback__)
    if _lacks_memory(error):
        return IrstepError("there is not enough memory for this")
    place = _kept("".join(traceback.format_exception(error)))
    what = " ".join(f"{type(error).__name__}: {error}".split())
    return IrstepError(f"irstep has a bug; {place} ({what[:200]})")


def _lacks_memory(error: BaseException) -> bool:
    if isinstance(error, ImportError | RuntimeError):
        return any(words in str(error).lower() for words in _NO_MEMORY)
    return isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM


@cache
def _kept(text: str) -> str:
    """A fault that comes back at every key gets one file."""
    try:
        with tempfile.NamedTemporaryFile(
            prefix="irstep-crash-", suffix=".txt", delete=False
        ) as file:
            file.write(text.encode(errors="backslashreplace"))
    except OSError as error:
        return f"its traceback could not be kept: {error.strerror or error}"
    return f"its traceback is in {file.name}"
