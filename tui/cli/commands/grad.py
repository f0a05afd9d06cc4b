"""`irstep grad`: a run whose first stage adds a function's gradient."""

from .run import main

__all__ = ["main"]
