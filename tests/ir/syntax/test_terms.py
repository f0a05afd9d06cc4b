"""Types, attributes, locations and resources, and a seeded round trip of generated modules."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irstep.ir import attributes as attrs
from irstep.ir import types
from irstep.ir.core import Block, Op, Region, defined_values
from irstep.ir.dense import DenseAttr
from irstep.ir.location import Location
from irstep.ir.module import Module
from irstep.ir.syntax.printer import Printer, to_text
from irstep.ir.syntax.reader import parse
from tests.ir.syntax.fuzz import SAMPLES
from tests.ir.syntax.structure import structure

TEXT = (SAMPLES / "terms.mlir").read_text()


@pytest.mark.parametrize("generic", [False, True])
def test_values_survive_printing(generic):
    source, constants, _ = parse(to_text(parse(TEXT), generic=generic)).op.children()
    assert source.operands == constants.results
    assert source.attr("kind") == 'a"b\né'
    assert str(source.result.type) == "tuple<i32, tensor<?x0xbf16>>"
    assert (constants.location.name, str(constants.location.position)) == ("name", "model.py:3:7")
    arrays = {"blob": [1, 2], "hex": [1, 2], "small": [0.5] * 4, "sparse": [[0, 7], [0, 0]]}
    assert {name: constants.attr(name).array().tolist() for name in arrays} == arrays
    assert constants.attr("nested").array().tolist() == [[1 + 2j], [3 + 4j]]
    assert constants.attr("gone").elided
    assert math.isnan(constants.attr("nan"))


@pytest.mark.parametrize(
    ("defined", "used"),
    [
        ("!quant.uniform<i8:f32, 0.01>", "!quant.uniform<i8:f32,1.000000e-02:0>"),
        ("!quant.uniform<u8<0:255>:f32, 2.0:3>", "!quant.uniform<u8:f32, 2.0:3>"),
        ("memref<?xf32>", "memref<?x f32, affine_map<(i) -> (i)>, 0>"),
        ("memref<4xf32, strided<[?]>, 1>", "memref<4xf32, strided<[?], offset: 0>, 1 : i64>"),
        ("vector<2x[4]xf32>", "vector<2 x [4] x f32>"),
    ],
)
def test_spellings_of_one_type(defined, used):
    module = parse(f'%0 = "a.b"() : () -> {defined}\n"a.c"(%0) : ({used}) -> ()')
    assert str(module.op.body.last.operands[0].type) == defined


def test_a_huge_splat_is_shown_and_compared_unexpanded():
    text = "%0 = arith.constant dense<1.5> : tensor<1000000x1000000xf32>"
    one, other = (parse(t).op.body.first for t in (text, text.replace("1.5", "1.50")))
    assert Printer(brief=True).summary(one) == text
    assert one.attributes == other.attributes


SCALARS = st.sampled_from([types.F32, types.BF16, types.I1, types.I64, types.INDEX, types.STRING])
SHAPES = st.none() | st.lists(st.none() | st.integers(0, 99), max_size=3)
TYPES = st.recursive(
    SCALARS | st.builds(types.tensor, SHAPES, SCALARS),
    lambda inner: (
        st.builds(types.TupleType, st.tuples(inner, inner))
        | st.builds(types.FunctionType, st.tuples(inner), st.lists(inner, max_size=2).map(tuple))
        | st.builds(types.HandleType, st.just("tf_type.variant"), st.tuples(inner))
    ),
    max_leaves=3,
)
NAMES = st.text(min_size=1, max_size=4) | st.sampled_from(["loc", "dense", "f32", "true", "tensor"])
DENSE = st.lists(st.floats(width=32), max_size=4).map(
    lambda items: DenseAttr(types.tensor([len(items)], types.F32), np.array(items, np.float32))
)
ATTRIBUTES = st.recursive(
    st.builds(attrs.IntAttr, st.integers(-(2**63), 2**63 - 1))
    | st.builds(attrs.FloatAttr, st.floats(), st.just(types.F64))
    | st.builds(attrs.BoolAttr, st.booleans())
    | st.builds(attrs.StringAttr, st.text(max_size=6))
    | st.builds(attrs.SymbolAttr, st.tuples(NAMES))
    | st.builds(attrs.TypeAttr, TYPES)
    | st.just(attrs.UnitAttr())
    | DENSE,
    lambda inner: (
        st.builds(attrs.ListAttr, st.lists(inner, max_size=3).map(tuple))
        | st.builds(attrs.DictAttr, st.dictionaries(NAMES, inner, max_size=3))
    ),
    max_leaves=4,
)


@st.composite
def blocks(draw, outer=(), depth=0):
    block = Block(draw(st.lists(TYPES, max_size=2 if depth else 0)))
    values = [*outer, *block.arguments]
    for _ in range(draw(st.integers(1, 3))):
        entries = draw(st.dictionaries(NAMES, ATTRIBUTES, max_size=2))
        nested = depth < 2 and draw(st.booleans())
        op = Op(
            "any.op",
            draw(st.lists(st.sampled_from(values), max_size=3)) if values else (),
            draw(st.lists(TYPES, max_size=2)),
            entries,
            properties=frozenset(name for name in entries if draw(st.booleans())),
            regions=[Region([draw(blocks(tuple(values), depth + 1))])] if nested else [],
            location=draw(st.none() | NAMES.map(lambda name: Location(attrs.quote(name)))),
        )
        values += block.append(op).results
    return block


@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(blocks())
def test_generated_modules_round_trip(block):
    module = Module(Op("builtin.module", regions=[Region([block])]))
    for index, value in enumerate(defined_values(module.op)):
        value.name = f"%{index}"
    again = parse(to_text(module))
    assert structure(again) == structure(module)
    assert [op.location for op in again.walk()] == [op.location for op in module.walk()]
    assert to_text(again) == to_text(module)
