"""Tells a misspelt op in a pattern from one that irstep merely has no kernel for."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection
from functools import cache
from importlib.resources import files

from irstep.ir.dialects import definitions
from irstep.ir.errors import IrstepError
from irstep.ir.syntax.forms import form_for
from irstep.ir.syntax.forms.form import FORMS

from .signatures import table

_LISTED_DIALECTS = ("tf", "tfl", "stablehlo", "mhlo", "chlo", "arith")


@cache
def real_ops() -> frozenset[str]:
    text = files(__package__).joinpath("op_names.txt").read_text(encoding="utf-8")
    rows = (line.split() for line in text.splitlines() if not line.startswith("#"))
    listed = (f"{dialect}.{name}" for dialect, *names in rows for name in names)
    signed = (line.split()[0] for line in table().values())
    return frozenset({*definitions(), *FORMS, *listed, *signed})


def check_spelling(name: str, new_ops: Collection[str]) -> None:
    """Raise if `name` is no op of its dialect, but nearly one. A name like no other may be a
    custom op, or one of a later version."""
    dialect, _, written = name.partition(".")
    if dialect not in _LISTED_DIALECTS or name in definitions() or name in new_ops:
        return
    if form_for(name) or name in real_ops():
        return
    real = [op.partition(".")[2] for op in real_ops() if op.startswith(f"{dialect}.")]
    near = [other for other in real if _is_near(written, other, dialect)]
    if near:
        best = max(sorted(near), key=lambda other: _likeness(written, other))
        raise IrstepError(
            f"there is no op {name} (did you mean {dialect}.{best}?); "
            f'if it is your own, give @rule new_ops=["{name}"]'
        )


def _likeness(written: str, real: str) -> float:
    return difflib.SequenceMatcher(None, written.lower(), real.lower()).ratio()


def _is_near(written: str, real: str, dialect: str) -> bool:
    """A letter or two off, two letters swapped, or a word cut short or spelled out."""
    short, long = sorted((written, real), key=len)
    rest = long[len(short) :] if long.lower().startswith(short.lower()) and len(short) > 2 else ""
    # Only tf takes custom ops, whose names often add a word to a known one.
    is_longer = bool(rest) and (rest.islower() or dialect != "tf")
    return is_longer or sorted(written) == sorted(real) or _likeness(written, real) >= 0.8


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
