"""The forms of linalg."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from irstep.ir.attributes import Attribute, ListAttr
from irstep.ir.core import Attributes, Block, Op, Region, Value
from irstep.ir.syntax.draft import Draft
from irstep.ir.syntax.forms.clauses import (
    Arrow,
    Clause,
    Dictionary,
    MisfitError,
    Reading,
    RegionClause,
    Writing,
    fitting,
)
from irstep.ir.syntax.forms.codecs import Codec, Whole
from irstep.ir.syntax.forms.form import Body, Form, Piece, register_all
from irstep.ir.syntax.forms.format import ATTRIBUTES_THEN_OPERANDS, Default, Format, Typings
from irstep.ir.syntax.forms.implied import only_block, types_of
from irstep.ir.syntax.forms.tensors import Mixed
from irstep.ir.syntax.scanner import WORD, OtherSyntaxError
from irstep.ir.terms.affine import AffineMap, Index
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import TensorType, Type

from . import payloads
from .iterators import Iterators
from .payloads import Payload, Recipe

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer


def _outline(block: Block) -> list[object]:
    """What a flat block computes, without its names."""
    values = [*block.arguments, *(result for op in block for result in op.results)]
    numbers = {value: number for number, value in enumerate(values)}
    ops = [(op.name, op.attributes, [numbers.get(v) for v in op.operands]) for op in block]
    return [types_of(values), *ops]


class _Unwritten(RegionClause):
    """A body that another part of the form stands for."""

    def read(self, state: Reading) -> None:
        pass

    def write(self, state: Writing) -> str:
        return ""


class _Implied(RegionClause):
    """The body that is not written, as the op's name and types tell it."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self._recipe = recipe

    def read(self, state: Reading) -> None:
        types = [*state.types.get("ins", ()), *state.types.get("outs", ())]
        _imply(state.parser, state.draft, self._recipe, types)

    def write(self, state: Writing) -> str:
        if not _implies(state.op, self._recipe):
            raise MisfitError
        return ""


def _imply(parser: Parser, draft: Draft, recipe: Recipe, types: list[Type]) -> None:
    try:
        block = payloads.built(recipe, types, draft.properties)
    except MisfitError:
        message = f"the body of {draft.name} is not known for these operands"
        raise OtherSyntaxError(message, parser.source, draft.offset) from None
    draft.location = parser.location()
    for argument in block.arguments:
        stem = "out" if argument is block.arguments[-1] else "in"
        argument.name, argument.location = parser.names.unused(stem), draft.location
    for op in block:
        op.offset, op.location = draft.offset, draft.location
        for result in op.results:
            result.name = parser.names.unused("implied")
    draft.regions.append(Region([block]))


def _implies(op: Op, recipe: Recipe) -> bool:
    block = only_block(op.regions[0]) if len(op.regions) == 1 else None
    try:
        implied = payloads.built(recipe, types_of(op.operands), op.attributes)
    except MisfitError:
        return False
    return block is not None and _outline(block) == _outline(implied)


class _Spelled(RegionClause):
    """A body with its arguments before it: `(%x: f32) {…}`."""

    def read(self, state: Reading) -> None:
        parser = state.parser
        state.draft.regions.append(parser.region(parser.bracketed("(", parser.parameter, ")")))

    def write(self, state: Writing) -> list[Piece]:
        block = fitting(only_block(state.op.regions[0]))
        arguments = ", ".join(map(state.printer.parameter, block.arguments))
        return [f"({arguments}) ", Body(state.op.regions[0], header=False)]


class ShortBodyForm(Form):
    """`linalg.map` and `linalg.reduce`, whose body may be the name of one op: `{ arith.addf }`.
    That op of a reduction takes the output first, and that of a map does not take it."""

    def __init__(self, text: str, *, reduces: bool) -> None:
        self._short = _op(f"{text} attr-dict&unwritten", "tensors")
        self._long = _op(f"{text} attr-dict &spelled", "tensors")
        self._reduces = reduces

    def _recipe(self, name: str, attributes: Attributes) -> Recipe:
        def apply(f: Payload, first: Value, *rest: Value) -> Value:
            *inputs, out = first, *rest
            operands = [out, *inputs] if self._reduces else inputs
            return f.op(name, operands, [out.type], attributes).result

        return apply

    def read(self, parser: Parser, draft: Draft) -> None:
        if not parser.accept("{"):
            self._long.read(parser, draft)
            return
        name = parser.take(WORD)
        if name is None:
            raise parser.expected("the name of an op")
        recipe = self._recipe(name.group(), parser.dictionary())
        parser.expect("}")
        self._short.read(parser, draft)
        _imply(parser, draft, recipe, list(filter(None, draft.operand_types)))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        inner = op.body.first if op.has_body else None
        if inner is None or not _implies(op, self._recipe(inner.name, inner.attributes)):
            return self._long.write(printer, op)
        pieces = self._short.write(printer, op)
        usual = Payload((), {}).op(inner.name, (), ()).attributes
        shown = [name for name, value in usual.items() if inner.attributes[name] == value]
        body = f" {{ {inner.name}{printer.attributes(inner, shown)} }}"
        return pieces and [op.name, body, *pieces[1:]]


def _maps(*operands: str) -> dict[str, Default]:
    """The default maps, from the digits of the loops that index each operand."""
    loops = len(set("".join(operands)))
    maps = (AffineMap(loops, 0, tuple(Index(int(n)) for n in digits)) for digits in operands)
    return {"indexing_maps": ListAttr(tuple(maps))}


def _identities(types: Typings, _: Attributes) -> Attribute:
    operands = [*types.get("ins", ()), *types.get("outs", ())]
    rank = (operands[-1].rank or 0) if operands else 0
    return ListAttr((AffineMap(rank, 0, tuple(map(Index, range(rank)))),) * len(operands))


_USING: dict[str, Codec | Clause] = {
    "arrow": Arrow(brackets=False),
    "iterators": Iterators("doc", "library_call"),
    "kind": Whole(EnumAttr, "a kind, such as #linalg.elementwise_kind<add>"),
    "others": Dictionary(),
    "region": RegionClause(),
    "spelled": _Spelled(),
    "unwritten": _Unwritten(),
    "tiles": Mixed("inner_tiles"),
}
_op = partial(
    Format,
    using=_USING,
    derived={
        "tensors": lambda types, _: [t for t in types.get("outs", ()) if isinstance(t, TensorType)]
    },
)
_OPERANDS = "(? ins(%ins*:ins : !ins*)?)(? outs(%outs*:outs : !outs*)?)"
_ONE_EACH = " ins(%x:ins : !ins) outs(%y:outs : !outs)"
_MAPS = "(? indexing_maps = $indexing_maps:list?)"
_TILING = (
    "(? outer_dims_perm = $outer_dims_perm:i64s?) inner_dims_pos = $inner_dims_pos:i64s"
    " inner_tiles = &tiles into %target:r attr-dict : !t -> !r"
)


def _named(recipe: Recipe, head: str = "", defaults: Mapping[str, Default] | None = None) -> Form:
    return Format(
        f"{head} attr-dict{_OPERANDS} &arrow&body",
        "results",
        "cast dilations strides",
        {**_USING, "body": _Implied(recipe)},
        defaults or {},
        segments=True,
    )


def _moving(attribute: str) -> Form:
    text = f"{_ONE_EACH} {attribute} = ${attribute}:i64s attr-dict&body"
    return _op(text, "tensors", using={"body": _Implied(payloads.copy)})


_PRODUCTS = """batch_matvec batch_mmt4d batch_vecmat dot matvec mmt4d vecmat
    matmul_transpose_a matmul_transpose_b batch_matmul_transpose_a batch_matmul_transpose_b
    conv_1d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_ngchw_fgchw
    conv_2d_ngchw_gfchw conv_2d_nhwc_fhwc conv_2d_nhwc_hwcf conv_2d_nhwgc_gfhwc conv_3d
    conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc
    depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc
    depthwise_conv_3d_ndhwc_dhwcm"""
_QUANTIZED = """quantized_matmul quantized_batch_matmul conv_2d_nchw_fchw_q conv_2d_ngchw_gfchw_q
    conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc_q conv_3d_ndhwc_dhwcf_q
    depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm_q"""
_POOLS = {
    "sum": ("add", "nchw ncw ndhwc nhwc nwc"),
    "max": ("max_signed", "nchw ncw ndhwc nhwc nwc"),
    "min": ("min_signed", "ndhwc nhwc nwc"),
    "max_unsigned": ("max_unsigned", "nhwc nwc"),
    "min_unsigned": ("min_unsigned", "nhwc nwc"),
}
_FUNCTIONS = """abs add ceil div div_unsigned erf exp floor log mul negf powf reciprocal round rsqrt
    select sqrt square sub tanh"""

register_all(
    "linalg",
    {
        **{name: _named(payloads.elementwise(name)) for name in _FUNCTIONS.split()},
        **{name: _named(payloads.elementwise(f"{name}_signed")) for name in ("max", "min")},
        **{
            f"pooling_{layout}_{name}": _named(payloads.pooling(function))
            for name, (function, layouts) in _POOLS.items()
            for layout in layouts.split()
        },
        _PRODUCTS: _named(payloads.product),
        _QUANTIZED: _named(payloads.quantized_product),
        "batch_matmul": _named(payloads.product, _MAPS, _maps("013", "032", "012")),
        "batch_reduce_matmul": _named(payloads.product, _MAPS, _maps("013", "032", "12")),
        "broadcast": _moving("dimensions"),
        "contract": _named(payloads.product, _MAPS),
        "copy fill": _named(payloads.copy),
        "elementwise": _named(
            payloads.elementwise(), f" kind=$kind:kind{_MAPS}", {"indexing_maps": _identities}
        ),
        "fill_rng_2d": _named(payloads.random),
        "generic": _op(
            f" &iterators{_OPERANDS}(? attrs = &others?) &region &arrow", "results", segments=True
        ),
        "index": _op(" $dim:i64 attr-dict : !r", "r"),
        "map": ShortBodyForm("(? ins(%ins*:ins : !ins*)?) outs(%y:outs : !outs)", reduces=False),
        "matmul": _named(payloads.product, _MAPS, _maps("02", "21", "01")),
        "pack": _op(
            f" %x:t(? padding_value(%padding*:p : !p)?){_TILING}",
            "r",
            segments=True,
            order="x target padding inner_tiles",
        ),
        "reduce": ShortBodyForm(f"{_OPERANDS} dimensions = $dimensions:i64s", reduces=True),
        "softmax": _op(f" attr-dict dimension($dimension:i64){_ONE_EACH} &arrow", "results"),
        "transpose": _moving("permutation"),
        "unpack": _op(f" %x:t{_TILING}", "r", order="x target inner_tiles"),
        "yield": ATTRIBUTES_THEN_OPERANDS,
    },
)
