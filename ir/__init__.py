"""What a program is: ops, values and types, and their text."""

from typing import TYPE_CHECKING

from .core import Op, Value
from .errors import IrstepError
from .module import Module
from .types import BF16, F16, F32, F64, I1, I32, I64, Type, compatible, tensor

if TYPE_CHECKING:
    from .analysis.graph import to_networkx
    from .build import constant
    from .syntax.printer import to_text
    from .syntax.reader import parse

__all__ = [
    "BF16",
    "F16",
    "F32",
    "F64",
    "I1",
    "I32",
    "I64",
    "IrstepError",
    "Module",
    "Op",
    "Type",
    "Value",
    "compatible",
    "constant",
    "parse",
    "tensor",
    "to_networkx",
    "to_text",
]

if not TYPE_CHECKING:
    # These need NumPy, lark or networkx, which `irstep --help` and layouts should not load.
    _LATE = {
        "to_networkx": ".analysis.graph",
        "constant": ".build",
        "to_text": ".syntax.printer",
        "parse": ".syntax.reader",
    }

    def __getattr__(name):
        from importlib import import_module

        if name not in _LATE:
            raise AttributeError(f"module {__name__} has no attribute {name}")
        return getattr(import_module(_LATE[name], __name__), name)
