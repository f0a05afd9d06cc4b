"""A builder's signs and literals take the dialect and type of their operands, or refuse."""

import numpy as np
import pytest

from irstep.ir import parse
from irstep.ir.dialects.access import constant_of
from irstep.ir.dialects.definition import InvalidOpError
from irstep.rewrites import Dialect, arith, tf

T = "tensor<4xf32>"


def value(type_, user="my.op"):
    text = f'func.func @f(%x: {type_}) {{\n"{user}"(%x) : ({type_}) -> ()\nreturn\n}}'
    return parse(text).function().body.arguments[0]


@pytest.mark.parametrize(
    ("type_", "user", "name", "constant"),
    [
        ("f32", "arith.negf", "arith.addf", "arith.constant f32"),
        ("f16", "my.op", "arith.addf", "arith.constant f16"),
        ("i8", "arith.subi", "arith.addi", "arith.constant i8"),
        ("index", "my.op", "arith.addi", "arith.constant index"),
        (T, "math.exp", "arith.addf", f"arith.constant {T}"),
        (T, "chlo.erf", "stablehlo.add", f"stablehlo.constant {T}"),
        ("tensor<4xf16>", "tf.Neg", "tf.AddV2", "tf.Const tensor<f16>"),
    ],
)
def test_a_sum_and_its_literal(type_, user, name, constant):
    total = value(type_, user) + 2
    literal = total.op.operands[1]
    assert (total.op.name, str(total.type)) == (name, type_)
    assert f"{literal.op.name} {literal.type}" == constant
    assert np.all(constant_of(literal) == 2)


def test_other_signs_and_named_ops():
    x = value("i32")
    assert (-x).op.name == "arith.subi" and constant_of((-x).op.operands[0]) == 0
    assert str(arith.shrsi(x, 1).op.operands[1].type) == "i32"
    assert str((value("f32") * np.sqrt(2)).op.operands[1].type) == "f32"
    lanes = value("vector<4xf32>")
    assert (lanes / lanes).op.name == "arith.divf"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: value(T, "tosa.abs") + 1, "in tosa"),
        (lambda: value("i32") / 2, "name the op"),
        (lambda: value("memref<4xf32>") + 1, "name the op"),
        (lambda: value("i8") + 300, "cannot be held by i8"),
        (lambda: value("i32") * 0.5, "cannot be held by i32"),
        (lambda: value("tensor<4x!quant.uniform<i8:f32, 0.5>>", "tfl.abs") + 1, "cannot be made"),
        (lambda: tf.AddV2(value("f32"), value("f32")), "takes tensors, not f32"),
        (lambda: Dialect("onnx").Add(value(T), 1), "does not tell the type"),
    ],
)
def test_what_cannot_be_told_is_refused(make, message):
    with pytest.raises(InvalidOpError, match=message):
        make()
