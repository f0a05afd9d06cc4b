"""`tfl.no_value`, which stands where an optional operand is left out."""

from __future__ import annotations

from ...types import NONE
from ..definition import define
from ..runtime import Call, Handle


class Absent(Handle):
    """The runtime value of an operand of type `none`."""


@define("tfl.no_value", infer=lambda op: NONE, defaults={"value": True})
def no_value(call: Call) -> Absent:
    return Absent()
