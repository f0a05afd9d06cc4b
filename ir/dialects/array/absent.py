"""`tfl.no_value`, which stands where an optional operand is left out."""

from __future__ import annotations

from irstep.ir.dialects.definition import define
from irstep.ir.dialects.runtime import Call, Handle
from irstep.ir.types import NONE


class Absent(Handle):
    """The runtime value of an operand of type `none`."""


@define("tfl.no_value", infer=lambda op: NONE, defaults={"value": True})
def no_value(call: Call) -> Absent:
    return Absent()
