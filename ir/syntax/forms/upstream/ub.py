"""The forms of ub."""

from __future__ import annotations

from irstep.ir.attributes import TextAttr
from irstep.ir.syntax.forms.form import register
from irstep.ir.syntax.forms.format import Format

register(Format(" attr-dict : !t", "t", defaults={"value": TextAttr("#ub.poison")}), "ub.poison")
register(Format(" attr-dict"), "ub.unreachable")
