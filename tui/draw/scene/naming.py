"""The names that a framework gave to arguments and ops, as their locations keep them."""

from __future__ import annotations

import re

from irstep.ir.core import Op, Value

from .glyphs import cell_width, legible

_KEY = re.compile(r"""\[['"]?([^\]'"]*)['"]?\]""")
_NUMBER = re.compile(r"\d+")
_WRAPPER = re.compile(r"p?jit\(.*\)|.*\(\)|(Stateful)?PartitionedCall(_\d+)?")


def _tail(parts: list[str], joint: str, width: int) -> str:
    """The last parts that fit: the end of a path tells most."""
    kept = [legible(part) for part in parts]
    while len(kept) > 1 and cell_width(joint.join(kept)) > width:
        kept.pop(0)
    text = joint.join(kept)
    return text if cell_width(text) <= width else "…" + text[1 - width :]


def argument_name(value: Value, width: int) -> str | None:
    """`Dense_0.kernel`, for the argument at `params['Dense_0']['kernel']`."""
    name = value.location.name if value.op is None and value.location else None
    return _tail(_KEY.sub(r".\1", name[-400:]).split("."), ".", width) if name else None


def op_name(op: Op, width: int) -> str | None:
    """Without a last part that only repeats the op's kind, as `conv1/Conv2D` has."""
    name = op.location.name if op.location is not None else None
    if not name:
        return None
    *path, last = name[-400:].partition("@")[0].partition(";")[0].split("/")
    path = [part for part in dict.fromkeys(path) if not _WRAPPER.fullmatch(part)]
    if path or "/" in name:
        return _tail(path, "/", width) or None
    is_kind = _letters(last) == _letters(op.name.rpartition(".")[2])
    return None if is_kind else _tail([last], "/", width)


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name)).lower()


def stem_of(name: str) -> str:
    """What `block_3` and `block_4` share."""
    return _NUMBER.sub("*", name)
