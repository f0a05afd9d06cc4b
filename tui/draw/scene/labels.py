"""The short words for ops, values and figures."""

from __future__ import annotations

import re

from irstep.ir.attributes import Attribute, SymbolAttr
from irstep.ir.core import Op, Value
from irstep.ir.cost.models import CostChange
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import has
from irstep.ir.dialects.access import constant_attr
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.traits import Trait
from irstep.ir.types import F32, TensorType, Type, short_type
from irstep.rewrites.gradients.placeholder import PLACEHOLDER

from .glyphs import cut, legible

ZOOMS = ("names", "shapes", "types", "attributes")
_INNER_TENSOR = re.compile(r"tensor<([^<>]*)>")
_WIDTH = 34
_MOST_ATTRIBUTES = 6


def fit(text: str, width: int = _WIDTH) -> str:
    return cut(legible(text[: 4 * width].replace("\n", " ")), width)


def short_name(name: str) -> str:
    """An op's name as a box shows it. tf's capitals tell its ops from those of any other."""
    return name.removeprefix("tf.").removeprefix("func.").removeprefix("stablehlo.")


def op_title(op: Op) -> str:
    if op.name == PLACEHOLDER:
        return f"vjp {short_name(str(op.attr('op')))}"
    callee = next((a for a in op.attributes.values() if isinstance(a, SymbolAttr)), None)
    symbol = f" @{op.symbol}" if op.symbol else f" {callee}" if callee else ""
    return short_name(op.name) + symbol


def shape_label(type_: Type) -> str:
    """The shape, with the element type unless that is f32."""
    text = _INNER_TENSOR.sub(r"\1", short_type(type_).replace("!tf_type.", ""))
    if isinstance(type_, TensorType) and type_.element == F32 and type_.rank != 0:
        return text.removesuffix("xf32")
    return text.partition("<")[0] if "!quant" in text else text


def value_label(value: Value) -> str:
    """A value's name; for a constant of a few numbers, those."""
    op = value.op
    if op is not None and has(op, Trait.IDENTITY) and op.operands:
        op = op.operands[0].op
    attribute = constant_attr(op) if op is not None else None
    if attribute is not None and attribute.type.size in (1, 2, 3, 4) and not attribute.elided:
        try:
            values = attribute.array().reshape(-1).tolist()
        except ValuesUnknownError:
            return fit(value.name, 14)
        text = ",".join(f"{v:.5g}" if isinstance(v, float) else str(v) for v in values)
        text = f"[{text}]" if attribute.type.rank else text
        if 0 < len(text) <= 10:
            return fit(text)
    return fit(value.name, 14)


def attribute_text(attribute: Attribute) -> str:
    if isinstance(attribute, ElementsAttr):
        return attribute.brief(40)
    plain = attribute.plain
    if isinstance(plain, bool) or not isinstance(plain, int | float):
        return str(attribute)
    return f"{plain:.7g}" if isinstance(plain, float) else str(plain)


def detail_and_lines(op: Op, zoom: int) -> tuple[str, tuple[str, ...]]:
    """What follows the title in a box, and the rows below it."""
    if zoom == 0 or (zoom == 1 and not op.results):
        return "", ()
    if zoom == 1:
        if constant_attr(op) is not None and (label := value_label(op.result))[:1] != "%":
            return label, ()
        return fit(shape_label(op.result.type), 24), ()
    lines = [f"{result.name}: {short_type(result.type)}" for result in op.results[:2]]
    if len(op.results) > 2:
        lines.append(f"and {len(op.results) - 2} more results")
    if zoom == 3:
        shown = [(name, a) for name, a in sorted(op.attributes.items()) if a.plain != ""]
        lines += [f"{name} = {attribute_text(a)}" for name, a in shown[:_MOST_ATTRIBUTES]]
        if len(shown) > _MOST_ATTRIBUTES:
            lines.append(f"and {len(shown) - _MOST_ATTRIBUTES} more")
    return "", tuple(map(fit, lines))


def change_figure(change: CostChange, model: str) -> str:
    return change.mark(model) + figure(change.of(model), signed=True)


def figure(number: int, signed: bool = False) -> str:
    """`201096` as `201k`."""
    size, sign = abs(number), "−" if number < 0 else "+" if signed and number else ""
    for unit, scale in (("T", 10**12), ("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if size >= 1000 * 10**12:
            return f"{sign}{min(size, 10**300):.2e}"
        if size >= scale * 0.9995 and size >= 10_000:
            return f"{sign}{size / scale:.3g}{unit}"
    return f"{sign}{size}"
