"""The forms of bufferization."""

from __future__ import annotations

from functools import partial

from irstep.ir.syntax.forms.codecs import Keyword
from irstep.ir.syntax.forms.form import register_all
from irstep.ir.syntax.forms.format import Format
from irstep.ir.types import I1

_op = partial(
    Format,
    using={word: Keyword(word) for word in ("read_only", "restrict", "writable")},
    derived={"flags": lambda types, _: [I1] * len(types.get("kept", ()))},
)
_PROMISES = "(? $restrict:restrict?)(? $writable:writable?)"

register_all(
    "bufferization",
    {
        "alloc_tensor": _op(
            "(%sizes*:index)(? copy(%copy*:t)?)(? size_hint=%hint*:index?) attr-dict : !t",
            "t",
            "memory_space",
            segments=True,
        ),
        "clone": _op(" %x:t attr-dict : !t to !r", "r"),
        "dealloc": _op(
            "(? (%buffers*:ts : !ts*) if (%conditions*:i1)?)"
            "(? retain (%retained*:kept : !kept*)?) attr-dict",
            "flags",
            segments=True,
        ),
        "dealloc_tensor": _op(" %x:t attr-dict : !t"),
        "materialize_in_destination": _op(f" %x in{_PROMISES} %target attr-dict : signature"),
        "to_buffer to_memref": _op(" %x:t(? $read_only:read_only?) attr-dict : !t to !r", "r"),
        "to_tensor": _op(f" %x:t{_PROMISES} attr-dict : !t to !r", "r"),
    },
)
