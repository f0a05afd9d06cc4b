"""The forms of vector."""

from __future__ import annotations

from functools import partial

from irstep.ir.attributes import ArrayAttr, Attribute, BoolAttr, ListAttr
from irstep.ir.core import Attributes
from irstep.ir.syntax.forms.clauses import Arrow, Clause, Reading, RegionClause
from irstep.ir.syntax.forms.codecs import Codec, Stripped
from irstep.ir.syntax.forms.form import register_all
from irstep.ir.syntax.forms.format import (
    ATTRIBUTES_THEN_OPERANDS,
    Default,
    Derived,
    Format,
    Typings,
)
from irstep.ir.syntax.forms.implied import add_implied
from irstep.ir.syntax.forms.tensors import Mixed
from irstep.ir.terms.affine import AffineMap, Index
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import I1, TensorType, Type, VectorType

from .iterators import Iterators


class _Masked(RegionClause):
    """One op, whose results are yielded if nothing else is."""

    def read(self, state: Reading) -> None:
        super().read(state)
        for block in state.draft.regions[0].blocks:
            if block.last is None or block.last.name != "vector.yield":
                results = block.last.results if block.last else ()
                add_implied(block, state.draft, "vector.yield", results)


def _vectors(types: Typings, *names: str) -> list[VectorType]:
    return [t for name in names for t in types.get(name, ()) if isinstance(t, VectorType)]


def _of_axes(element: Type, axes: list[tuple[VectorType, int]]) -> VectorType:
    """The vector that has each of these axes of other vectors."""
    scalable = tuple(n for n, (vector, axis) in enumerate(axes) if axis in vector.scalable)
    return VectorType(tuple(vector.dims[axis] for vector, axis in axes), element, scalable)


def _minor_identity(types: Typings, _: Attributes) -> Attribute:
    (source,), (vector,) = types["t"], types["v"]
    rank, count = source.rank or 0, (vector.rank or 0) - (source.element.rank or 0)
    if rank == 0 and vector.shape == (1,):
        return AffineMap(0, 0, (0,))
    return AffineMap(rank, 0, tuple(map(Index, range(max(rank - count, 0), rank))))


def _out_of_bounds(types: Typings, attributes: Attributes) -> Attribute:
    map_ = attributes.get("permutation_map")
    return ListAttr((BoolAttr(False),) * len(map_.results if isinstance(map_, AffineMap) else ()))


def _transfer_mask(types: Typings, attributes: Attributes) -> list[Type]:
    """A mask has the source's order of axes, and none that is broadcast."""
    map_, vectors = attributes.get("permutation_map"), _vectors(types, "v")
    if not isinstance(map_, AffineMap) or not vectors or len(map_.results) > len(vectors[0].dims):
        return []
    order = sorted((r.position, n) for n, r in enumerate(map_.results) if isinstance(r, Index))
    return [_of_axes(I1, [(vectors[0], n) for _, n in order]) if order else VectorType((1,), I1)]


def _outer(types: Typings, _: Attributes) -> list[Type]:
    vectors = [vector for vector in _vectors(types, "t", "u") if vector.dims]
    return [_of_axes(vectors[0].of, [(vector, 0) for vector in vectors])] if vectors else []


def shuffled(types: Typings, attributes: Attributes) -> list[Type]:
    mask = attributes.get("mask")
    count = len(mask.values) if isinstance(mask, ArrayAttr) else 0
    return [VectorType((count, *v.dims[1:]), v.of) for v in _vectors(types, "t")]


_DERIVED: dict[str, Derived] = {
    "elements": lambda types, _: [v.of for v in _vectors(types, "t") for _ in range(v.size or 0)],
    "first": lambda types, _: types.get("results", [])[:1],
    "mask": _transfer_mask,
    "outer": _outer,
    "shuffled": shuffled,
    "written": lambda types, _: [t for t in types["t"] if isinstance(t, TensorType)],
}
_USING: dict[str, Codec | Clause] = {
    "arrow": Arrow(brackets=False),
    "fastmath": Stripped("#arith.fastmath"),
    "iterators": Iterators("kind"),
    "kind": Stripped("#vector.kind"),
    "masked": _Masked(),
    "position": Mixed("position"),
    "punctuation": Stripped("#vector.punctuation"),
}
_TRANSFER: dict[str, Default] = {"permutation_map": _minor_identity, "in_bounds": _out_of_bounds}
_ADDING = {"kind": EnumAttr("vector", "kind", "add", bracketed=True)}
_op = partial(Format, using=_USING, derived=_DERIVED)
_AT = "%buffer:t[%indices*:index]"
_MASKED = "%mask:m, %x:v attr-dict : !t"
_ACCESS = "alignment nontemporal"

register_all(
    "vector",
    {
        "bitcast broadcast shape_cast type_cast": _op(" %x:t attr-dict : !t to !r", "r"),
        "compressstore maskedstore": _op(f" {_AT}, {_MASKED}, !m, !v", "", _ACCESS),
        "constant_mask": _op(" $mask_dim_sizes:i64s attr-dict : !r", "r"),
        "contract": _op(
            " &iterators %x:t, %y:u, %sum:r attr-dict : !t, !u into !r", "r", defaults=_ADDING
        ),
        "create_mask": _op(" %sizes*:index attr-dict : !r", "r"),
        "deinterleave": _op(" %x:t attr-dict : !t -> !r", "r r"),
        "expandload maskedload": _op(f" {_AT}, {_MASKED}, !m, !v into !r", "r", _ACCESS),
        "extract": _op(" %x:t&position attr-dict : !r from !t", "r"),
        "extract_strided_slice": _op(" %x:t attr-dict : !t to !r", "r", "offsets sizes strides"),
        "fma": _op(" %x:t, %y:t, %sum:t attr-dict : !t", "t"),
        "from_elements": _op(" %operands*:element(t) attr-dict : !t", "t"),
        "gather": _op(f" {_AT} [%at:a], {_MASKED}, !a, !m, !v into !r", "r", _ACCESS),
        "insert": _op(" %x:t, %target:r&position attr-dict : !t into !r", "r"),
        "insert_strided_slice": _op(
            " %x:t, %target:r attr-dict : !t into !r", "r", "offsets strides"
        ),
        "interleave": _op(" %x:t, %y:t attr-dict : !t -> !r", "r"),
        "load": _op(f" {_AT} attr-dict : !t, !v", "v", _ACCESS),
        "mask": _op(" %mask:m(?, %other*:first?) &masked attr-dict : !m &arrow", "results"),
        "multi_reduction": _op(
            " $kind:kind, %x:t, %sum:r attr-dict $reduction_dims:i64s : !t to !r", "r"
        ),
        "outerproduct": _op(
            " %x:t, %y:u(?, %sum*:outer?) attr-dict : !t, !u", "outer", defaults=_ADDING
        ),
        "print": _op(
            "(? %x*:ts : !ts*?)(? str $stringLiteral:string?)"
            "(? punctuation $punctuation:punctuation?) attr-dict",
            defaults={"punctuation": EnumAttr("vector", "punctuation", "newline", bracketed=True)},
        ),
        "reduction": _op(
            " $kind:kind, %x:t(?, %sum*:r?)(? fastmath$fastmath:fastmath?) attr-dict : !t into !r",
            "r",
            defaults={"fastmath": EnumAttr("arith", "fastmath", "none", bracketed=True)},
        ),
        "scan": _op(
            " $kind:kind, %x:t, %first:u attr-dict : !t, !u", "t u", "inclusive reduction_dim"
        ),
        "scatter": _op(f" {_AT} [%at:a], {_MASKED}, !a, !m, !v &arrow", "results", _ACCESS),
        "shuffle": _op(" %x:t, %y:u $mask:i64s attr-dict : !t, !u", "shuffled"),
        "splat": _op(" %x:element(t) attr-dict : !t", "t"),
        "step": _op(" attr-dict : !r", "r"),
        "store": _op(f" %x:v, {_AT} attr-dict : !t, !v", "", _ACCESS),
        "to_elements": _op(" %x:t attr-dict : !t", "elements"),
        "transfer_read": _op(
            f" {_AT}, %padding:element(t)(?, %mask*:mask?) attr-dict : !t, !v",
            "v",
            defaults=_TRANSFER,
            segments=True,
        ),
        "transfer_write": _op(
            f" %x:v, {_AT}(?, %mask*:mask?) attr-dict : !v, !t",
            "written",
            defaults=_TRANSFER,
            segments=True,
        ),
        "transpose": _op(" %x:t, $permutation:i64s attr-dict : !t to !r", "r"),
        "vscale": _op(" attr-dict", "index"),
        "yield": ATTRIBUTES_THEN_OPERANDS,
    },
)
