"""The forms of memref."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from irstep.ir.attributes import Attribute, TypeAttr
from irstep.ir.core import Attributes
from irstep.ir.syntax.dialect_terms import dialect_attribute
from irstep.ir.syntax.forms.clauses import Arrow, Clause, Contents, RegionClause
from irstep.ir.syntax.forms.codecs import Codec, Keyword, OneOf
from irstep.ir.syntax.forms.form import register_all
from irstep.ir.syntax.forms.format import ATTRIBUTES_THEN_OPERANDS, FirstFit, Format
from irstep.ir.syntax.forms.tensors import SLICE, SLICING
from irstep.ir.terms.affine import AffineMap
from irstep.ir.types import I64, Type, tensor

from .affine import REDUCTIONS

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_BARE_MAP = re.compile(r"\([\w\s,]*\)\s*->\s*\([\w\s,]*\)")


class _Permutation(Codec):
    """An affine map without its `affine_map<>`."""

    def read(self, parser: Parser) -> Attribute:
        found = parser.take(_BARE_MAP)
        if found is None:
            raise parser.expected("a permutation, such as (i, j) -> (j, i)")
        return dialect_attribute(f"affine_map<{found.group()}>")

    def write(self, printer: Printer, value: Attribute) -> str | None:
        text = str(value).removeprefix("affine_map<")[:-1]
        return text if isinstance(value, AffineMap) and _BARE_MAP.fullmatch(text) else None


def _contents_type(attributes: Attributes) -> Type | None:
    given = attributes.get("type")
    return tensor(given.value.shape, given.value.element) if isinstance(given, TypeAttr) else None


_USING: dict[str, Codec | Clause] = {
    **SLICING,
    "arrow": Arrow(),
    "constant": Keyword("constant"),
    "contents": Contents("initial_value", _contents_type),
    "kind": OneOf.numbered(REDUCTIONS, I64),
    "permutation": _Permutation(),
    "scope": RegionClause(terminator="memref.alloca_scope.return"),
    "uninitialized": Keyword("uninitialized"),
}
_op = partial(Format, using=_USING)
_AT = "%buffer:t[%indices*:index]"
_ACCESS = "alignment nontemporal"
_GLOBAL = "(? $sym_visibility:string?)(? $constant:constant?) $sym_name:name : $type:type"

register_all(
    "memref",
    {
        "alloc alloca": _op(
            "(%sizes*:index)(?[%symbols*:index]?) attr-dict : !t", "t", "alignment", segments=True
        ),
        "alloca_scope": _op(" &arrow &scope attr-dict", "results"),
        "alloca_scope.return": ATTRIBUTES_THEN_OPERANDS,
        "assume_alignment": _op(" %x:t, $alignment:i32 attr-dict : !t", "t"),
        "atomic_rmw": _op(f" $kind:kind %x:e, {_AT} attr-dict : (!e, !t) -> !r", "r"),
        "cast memory_space_cast": _op(" %x:t attr-dict : !t to !r", "r"),
        "collapse_shape": _op(" %x:t $reassociation:list attr-dict : !t into !r", "r"),
        "copy": _op(" %x:t, %target:r attr-dict : !t to !r"),
        "dealloc": _op(" %x:t attr-dict : !t"),
        "dim": _op(" attr-dict %x:t, %axis:index : !t", "index"),
        "distinct_objects": _op(" %operands*:ts attr-dict : !ts*", "ts"),
        "expand_shape": _op(
            " %x:t $reassociation:list output_shape &output_shape attr-dict : !t into !r", "r"
        ),
        "extract_aligned_pointer_as_index extract_strided_metadata": _op(
            " %x:t : !t -> !rs* attr-dict", "rs"
        ),
        "get_global": _op(" $name:symbol : !t attr-dict", "t"),
        "global": FirstFit(
            _op(f"{_GLOBAL} = $initial_value:uninitialized attr-dict", "", "alignment"),
            _op(f"{_GLOBAL}(? = &contents?) attr-dict", "", "alignment"),
        ),
        "load": _op(f" {_AT} attr-dict : !t", "element(t)", _ACCESS),
        "rank": _op(" %x:t attr-dict : !t", "index"),
        "realloc": _op(" %x:t(?(%size*:index)?) attr-dict : !t to !r", "r", "alignment"),
        "reinterpret_cast": _op(
            " %x:t to offset: &offsets, sizes: &sizes, strides: &strides attr-dict : !t to !r",
            "r",
            segments=True,
        ),
        "reshape": _op(" %x(%shape) attr-dict : signature"),
        "store": _op(f" %x:element(t), {_AT} attr-dict : !t", "", _ACCESS),
        "subview": _op(f" %x:t{SLICE} : !t to !r", "r", segments=True),
        "transpose": _op(" %x:t $permutation:permutation attr-dict : !t to !r", "r"),
        "view": _op(" %x:t[%shift:index][%sizes*:index] attr-dict : !t to !r", "r"),
    },
)
