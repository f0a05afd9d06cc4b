"""The forms of shape and tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.core import Value
from irstep.ir.types import I32, I64, INDEX, Type

from .clauses import Arrow, Clause, Operands, Reading, RegionClause, Writing, fitting
from .codecs import Codec, Integers, Keyword
from .form import Form, register_all
from .format import ATTRIBUTES_THEN_OPERANDS, Format

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.scanner import Use

DYNAMIC = -(1 << 63)
"""Stands for a value in a list of static indices."""


def read_mixed(
    parser: Parser, brackets: str = "[]", element: Type = I64
) -> tuple[Attribute, list[Use]]:
    """A list of integers and values, `[0, %i]`: the static list and the values."""
    items: list[Use | int] = parser.bracketed(
        brackets[0], lambda: parser.use() if parser.at("%") else parser.integer(), brackets[1]
    )
    static = tuple(item if isinstance(item, int) else _dynamic(element) for item in items)
    return ArrayAttr(element, static), [item for item in items if not isinstance(item, int)]


def mixed_text(static: Attribute | None, values: Sequence[Value]) -> str | None:
    if not isinstance(static, ArrayAttr):
        return None
    dynamic, names = _dynamic(static.element), (value.name for value in values)
    if static.values.count(dynamic) != len(values):
        return None
    return ", ".join(next(names) if item == dynamic else str(item) for item in static.values)


def _dynamic(element: Type) -> int:
    return -(1 << 31) if element == I32 else DYNAMIC


class Mixed(Operands):
    """A list of integers and values. The `attribute` that holds it is `static_NAME` by default."""

    def __init__(
        self,
        name: str,
        brackets: str = "[]",
        *,
        attribute: str = "",
        element: Type = I64,
        typing: str | None = "index",
    ) -> None:
        super().__init__(name, many=True, typing=typing)
        self.attributes = (attribute or f"static_{name}",)
        self._brackets, self._element = brackets, element

    def read(self, state: Reading) -> None:
        static, state.operands[self.name] = read_mixed(state.parser, self._brackets, self._element)
        state.draft.properties[self.attributes[0]] = static

    def write(self, state: Writing) -> str:
        text = mixed_text(state.attributes.get(self.attributes[0]), state.operands[self.name])
        return fitting(text).join(self._brackets)


SLICING = {name: Mixed(name) for name in ("offsets", "sizes", "strides", "output_shape")}
_USING: dict[str, Codec | Clause] = {
    **SLICING,
    **{name: Mixed(name) for name in ("low", "high")},
    "extents": Integers(INDEX, dense=True),
    "nofold": Keyword("nofold"),
    "unique": Keyword("unique"),
    "arrow": Arrow(),
    "bare_arrow": Arrow(brackets=False),
    "region": RegionClause(),
    "assumed": RegionClause(terminator="shape.assuming_yield"),
}


def _op(text: str, results: str = "", inherent: str = "", segments: bool = False) -> Format:
    return Format(text, results, inherent, _USING, segments=segments)


_LISTED = " %operands*:ts attr-dict : !ts*"
SLICE = "&offsets &sizes &strides attr-dict"
_SHAPE: dict[str, Form] = {
    """add any broadcast concat dim div get_extent max min mul num_elements rank shape_of
    to_extent_tensor value_as_shape""": _op(f"{_LISTED} -> !r", "r", "error"),
    "assuming": _op(" %x:witness &arrow &assumed attr-dict", "results"),
    "assuming_all": _op(" %operands*:witness attr-dict", "witness"),
    "assuming_yield return yield": ATTRIBUTES_THEN_OPERANDS,
    "const_shape": _op(" attr-dict $shape:extents : !t", "t"),
    "const_size": _op(" $value:index attr-dict", "size"),
    "const_witness": _op(" $passing:bool attr-dict", "witness"),
    "cstr_broadcastable cstr_eq": _op(_LISTED, "witness"),
    "cstr_require": _op(" %x:i1, $msg:string attr-dict", "witness"),
    "from_extent_tensor from_extents": _op(_LISTED, "shape"),
    "index_to_size": _op(" %x:index attr-dict", "size"),
    "is_broadcastable shape_eq": _op(_LISTED, "i1"),
    "meet": _op(" %x:t, %y:u(?, error = $error:string?) attr-dict : !t, !u -> !r", "r"),
    "reduce": _op("(%x:t(?, %initial*:results?)) : !t &bare_arrow &region attr-dict", "results"),
    "size_to_index": _op(_LISTED, "index"),
    "value_of": _op(" %x:value_shape attr-dict : !t", "t"),
    "with_shape": _op(_LISTED, "value_shape"),
}
_TENSOR: dict[str, Form] = {
    "bitcast cast": _op(" %x:t attr-dict : !t to !r", "r"),
    "collapse_shape": _op(" %x:t $reassociation:list attr-dict : !t into !r", "r"),
    "concat": _op(" dim($dim:i64) %operands* attr-dict : signature"),
    "dim": _op(" attr-dict %x:t, %axis:index : !t", "index"),
    "empty": _op("(%sizes*:index) attr-dict : !t", "t"),
    "expand_shape": _op(
        " %x:t $reassociation:list output_shape &output_shape attr-dict : !t into !r", "r"
    ),
    "extract": _op(" %x:t[%indices*:index] attr-dict : !t", "element(t)"),
    "extract_slice": _op(f" %x:t{SLICE} : !t to !r", "r", segments=True),
    "from_elements": _op(" %operands*:element(t) attr-dict : !t", "t"),
    "gather": _op(
        " %x[%indices] gather_dims($gather_dims:i64s)(? $unique:unique?) attr-dict : signature"
    ),
    "generate": _op(" %sizes*:index &region attr-dict : !t", "t"),
    "insert": _op(" %x:element(t) into %target:t[%indices*:index] attr-dict : !t", "t"),
    "insert_slice": _op(f" %x:t into %target:r{SLICE} : !t into !r", "r", segments=True),
    "pad": _op(
        " %x:t(? $nofold:nofold?) low&low high&high &region attr-dict : !t to !r",
        "r",
        segments=True,
    ),
    "parallel_insert_slice": _op(f" %x:t into %target:r{SLICE} : !t into !r", segments=True),
    "rank": _op(" %x:t attr-dict : !t", "index"),
    "reshape": _op(" %x(%shape) attr-dict : signature"),
    "scatter": _op(
        " %x into %target[%indices] scatter_dims($scatter_dims:i64s)(? $unique:unique?)"
        " attr-dict : signature"
    ),
    "splat": _op(" %x:element(t)(?[%sizes*:index]?) attr-dict : !t", "t"),
    "yield": _op(" %x:t attr-dict : !t"),
}

register_all("shape", _SHAPE)
register_all("tensor", _TENSOR)
