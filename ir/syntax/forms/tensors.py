"""The forms of shape and tensor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.core import Value
from irstep.ir.types import I64, INDEX

from .clauses import Arrow, Clause, MisfitError, Operands, Reading, RegionClause, Writing
from .codecs import Codec, Integers, Keyword
from .form import Form, named, register
from .format import ATTRIBUTES_THEN_OPERANDS, Format

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.scanner import Use

DYNAMIC = -(1 << 63)
"""Stands for a value in a list of static indices."""


def read_mixed(parser: Parser, brackets: str = "[]") -> tuple[Attribute, list[Use]]:
    """A list of integers and values, `[0, %i]`: the static list and the values."""
    items: list[Use | int] = parser.bracketed(
        brackets[0], lambda: parser.use() if parser.at("%") else parser.integer(), brackets[1]
    )
    static = tuple(item if isinstance(item, int) else DYNAMIC for item in items)
    return ArrayAttr(I64, static), [item for item in items if not isinstance(item, int)]


def mixed_text(static: Attribute | None, values: Sequence[Value]) -> str | None:
    if not isinstance(static, ArrayAttr) or static.values.count(DYNAMIC) != len(values):
        return None
    names: Iterator[str] = (value.name for value in values)
    return ", ".join(next(names) if item == DYNAMIC else str(item) for item in static.values)


class _Mixed(Operands):
    def __init__(self, name: str) -> None:
        super().__init__(name, many=True, typing="index")
        self.attributes = (f"static_{name}",)

    def read(self, state: Reading) -> None:
        static, state.operands[self.name] = read_mixed(state.parser)
        state.draft.properties[self.attributes[0]] = static

    def write(self, state: Writing) -> str:
        text = mixed_text(state.attributes.get(self.attributes[0]), state.operands[self.name])
        if text is None:
            raise MisfitError
        return f"[{text}]"


_USING: dict[str, Codec | Clause] = {
    **{name: _Mixed(name) for name in ("offsets", "sizes", "strides", "low", "high")},
    "output_shape": _Mixed("output_shape"),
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
_SLICE = "&offsets &sizes &strides attr-dict"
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
    "extract_slice": _op(f" %x:t{_SLICE} : !t to !r", "r", segments=True),
    "from_elements": _op(" %operands*:element(t) attr-dict : !t", "t"),
    "gather": _op(
        " %x[%indices] gather_dims($gather_dims:i64s)(? $unique:unique?) attr-dict : signature"
    ),
    "generate": _op(" %sizes*:index &region attr-dict : !t", "t"),
    "insert": _op(" %x:element(t) into %target:t[%indices*:index] attr-dict : !t", "t"),
    "insert_slice": _op(f" %x:t into %target:r{_SLICE} : !t into !r", "r", segments=True),
    "pad": _op(
        " %x:t(? $nofold:nofold?) low&low high&high &region attr-dict : !t to !r",
        "r",
        segments=True,
    ),
    "parallel_insert_slice": _op(f" %x:t into %target:r{_SLICE} : !t into !r", segments=True),
    "rank": _op(" %x:t attr-dict : !t", "index"),
    "reshape": _op(" %x(%shape) attr-dict : signature"),
    "scatter": _op(
        " %x into %target[%indices] scatter_dims($scatter_dims:i64s)(? $unique:unique?)"
        " attr-dict : signature"
    ),
    "splat": _op(" %x:element(t)(?[%sizes*:index]?) attr-dict : !t", "t"),
    "yield": _op(" %x:t attr-dict : !t"),
}

for _dialect, _forms in (("shape", _SHAPE), ("tensor", _TENSOR)):
    for _words, _form in _forms.items():
        register(_form, *named(_dialect, _words))
