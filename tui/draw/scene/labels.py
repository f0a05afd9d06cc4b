"""The short words for ops, values and figures."""

from __future__ import annotations

import re

from irstep.ir.attributes import Attribute, SymbolAttr
from irstep.ir.core import Op, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import has
from irstep.ir.dialects.access import constant_attr
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.syntax.forms.opaque import TEXT as OPAQUE_TEXT
from irstep.ir.terms.memref import MemRefType
from irstep.ir.terms.quantized import uniform_of
from irstep.ir.traits import Trait
from irstep.ir.types import F32, TensorType, Type, short_type
from irstep.rewrites.gradients.placeholder import PLACEHOLDER

from .glyphs import cut, legible
from .naming import argument_name
from .sharding import sharding_label

ZOOMS = ("names", "shapes", "types", "attributes")
_INNER_TENSOR = re.compile(r"tensor<([^<>]*)>")
_LITERAL = re.compile(
    r'.*?\bdense ?< ?([^<>]+?) ?>|[\s(]*(-?\d[\d.]*(?:[eE][-+]?\d+)?\b|true\b|false\b|"[^"]*")'
)
_FLOAT = re.compile(r"\d\.\d+e[-+]\d+")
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
    if isinstance(type_, MemRefType):
        return f"memref<{shape_label(TensorType(type_.shape, type_.element))}>"
    text = _INNER_TENSOR.sub(r"\1", short_type(type_).replace("!tf_type.", ""))
    if text.startswith("!llvm."):
        return text.removeprefix("!llvm.").partition("<(")[0]
    if isinstance(type_, TensorType) and type_.element == F32 and type_.rank != 0:
        return text.removesuffix("xf32")
    if uniform := uniform_of(type_):
        return f"{text.partition('!quant')[0]}q{str(uniform.storage).partition('<')[0]}"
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
    return argument_name(value, 16) or fit(value.name, 14)


def attribute_text(attribute: Attribute) -> str:
    if isinstance(attribute, ElementsAttr):
        return attribute.brief(40)
    plain = attribute.plain
    if isinstance(plain, bool) or not isinstance(plain, int | float):
        return str(attribute)
    return f"{plain:.7g}" if isinstance(plain, float) else str(plain)


def opaque_value(op: Op) -> str | None:
    """The literal in the text of an opaque op that takes no operand."""
    text = op.attr(OPAQUE_TEXT) if op.opaque and not op.operands and not op.regions else None
    found = _LITERAL.match(text) if isinstance(text, str) else None
    if found is None:
        return None
    return _FLOAT.sub(lambda n: f"{float(n[0]):.5g}", (found[1] or found[2])[:200])


def detail_and_lines(op: Op, zoom: int) -> tuple[str, tuple[str, ...]]:
    """What follows the title in a box, and the rows below it."""
    if zoom == 0 or (zoom == 1 and not op.results):
        return "", ()
    if zoom == 1:
        if constant_attr(op) is not None and (label := value_label(op.result))[:1] != "%":
            return label, ()
        if held := opaque_value(op):
            return fit(held, 24), ()
        return fit(shape_label(op.result.type) + sharding_label(op.result), 24), ()
    lines = [f"{result.name}: {short_type(result.type)}" for result in op.results[:2]]
    if len(op.results) > 2:
        lines.append(f"and {len(op.results) - 2} more results")
    if zoom == 3:
        shown = [(name, a) for name, a in sorted(op.attributes.items()) if a.plain != ""]
        lines += [f"{name} = {attribute_text(a)}" for name, a in shown[:_MOST_ATTRIBUTES]]
        if len(shown) > _MOST_ATTRIBUTES:
            lines.append(f"and {len(shown) - _MOST_ATTRIBUTES} more")
    return "", tuple(map(fit, lines))
