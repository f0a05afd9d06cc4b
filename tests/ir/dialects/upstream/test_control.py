"""The scf, cf, shape and tensor dialects, each through a small program."""

import numpy as np
import pytest

from irstep.ir.dialects.runtime import DomainError, LimitError
from irstep.ir.elements import dtype_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from irstep.ir.verifier import verify

DYNAMIC = -(2**63)

SUM_OF_RANGE = """func.func @main(%lo: i8, %hi: i8, %step: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %r = "scf.for"(%lo, %hi, %step, %zero) ({
  ^bb0(%i: i8, %sum: i8):
    %next = "arith.addi"(%sum, %i) : (i8, i8) -> i8
    "scf.yield"(%next) : (i8) -> ()
  }) : (i8, i8, i8, i8) -> i8
  return %r : i8
}"""

GCD = """func.func @main(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %r:2 = "scf.while"(%x, %y) ({
  ^bb0(%a: i32, %b: i32):
    %go = "arith.cmpi"(%b, %zero) {predicate = 1} : (i32, i32) -> i1
    "scf.condition"(%go, %a, %b) : (i1, i32, i32) -> ()
  }, {
  ^bb0(%a: i32, %b: i32):
    %rest = "arith.remsi"(%a, %b) : (i32, i32) -> i32
    "scf.yield"(%b, %rest) : (i32, i32) -> ()
  }) : (i32, i32) -> (i32, i32)
  return %r#0 : i32
}"""

CHOICES = """func.func @main(%p: i1, %k: index, %a: i32, %b: i32) -> (i32, i32) {
  %r = "scf.if"(%p) ({ "scf.yield"(%a) : (i32) -> () }, { "scf.yield"(%b) : (i32) -> () })
    : (i1) -> i32
  %s = "scf.index_switch"(%k) ({ "scf.yield"(%a) : (i32) -> () }, {
    "scf.yield"(%b) : (i32) -> () }) {cases = array<i64: 7>} : (index) -> i32
  return %r, %s : i32, i32
}"""

COUNT_DOWN = """func.func @main(%n: i32, %step: i32) -> i32 {
  %zero = arith.constant 0 : i32
  "cf.br"(%n, %zero)[^loop] : (i32, i32) -> ()
^loop(%left: i32, %sum: i32):
  %go = "arith.cmpi"(%left, %zero) {predicate = 4} : (i32, i32) -> i1
  %less = "arith.subi"(%left, %step) : (i32, i32) -> i32
  %more = "arith.addi"(%sum, %left) : (i32, i32) -> i32
  "cf.cond_br"(%go, %less, %more, %sum)[^loop, ^done] : (i1, i32, i32, i32) -> ()
^done(%result: i32):
  return %result : i32
}"""

SWITCH = """func.func @main(%k: i32, %a: i32, %b: i32, %ok: i1) -> i32 {
  "cf.assert"(%ok) {msg = "not ok"} : (i1) -> ()
  "cf.switch"(%k, %a, %b)[^end, ^end] {case_values = dense<3> : vector<1xi32>}
    : (i32, i32, i32) -> ()
^end(%r: i32):
  return %r : i32
}"""

GUARDED_BROADCAST = """func.func @main(%x: tensor<?xi32>, %y: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %a = "shape.shape_of"(%x) : (tensor<?xi32>) -> tensor<1xindex>
  %b = "shape.shape_of"(%y) : (tensor<?x?xi32>) -> tensor<2xindex>
  %w = "shape.cstr_broadcastable"(%a, %b) : (tensor<1xindex>, tensor<2xindex>) -> !shape.witness
  %r = "shape.assuming"(%w) ({
    %s = "shape.broadcast"(%a, %b) : (tensor<1xindex>, tensor<2xindex>) -> tensor<2xindex>
    %z = "mhlo.dynamic_broadcast_in_dim"(%x, %s) {broadcast_dimensions = dense<1> : tensor<1xi64>}
      : (tensor<?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
    "shape.assuming_yield"(%z) : (tensor<?x?xi32>) -> ()
  }) : (!shape.witness) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}"""

ROTATED_SHAPE = """func.func @main(%x: tensor<*xi32>, %k: index) -> (tensor<?xindex>, index) {
  %s = "shape.shape_of"(%x) : (tensor<*xi32>) -> !shape.shape
  %h, %t = "shape.split_at"(%s, %k) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %c = "shape.concat"(%t, %h) : (!shape.shape, !shape.shape) -> !shape.shape
  %e = "shape.to_extent_tensor"(%c) : (!shape.shape) -> tensor<?xindex>
  %n = "shape.num_elements"(%h) : (!shape.shape) -> !shape.size
  %i = "shape.size_to_index"(%n) : (!shape.size) -> index
  return %e, %i : tensor<?xindex>, index
}"""

ELEMENTS = """func.func @main(%x: tensor<?xindex>, %i: index) -> tensor<2xindex> {
  %zero = arith.constant 0 : index
  %n = "tensor.dim"(%x, %zero) : (tensor<?xindex>, index) -> index
  %e = "tensor.extract"(%x, %i) : (tensor<?xindex>, index) -> index
  %t = "tensor.from_elements"(%n, %n) : (index, index) -> tensor<2xindex>
  %r = "tensor.insert"(%e, %t, %zero) : (index, tensor<2xindex>, index) -> tensor<2xindex>
  return %r : tensor<2xindex>
}"""

CAST = """func.func @main(%x: tensor<?xi32>) -> tensor<2xi32> {
  %r = "tensor.cast"(%x) : (tensor<?xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}"""

ROW_AS_COLUMN = f"""func.func @main(%x: tensor<2x2xi32>, %i: index) -> tensor<4xi32> {{
  %row = "tensor.extract_slice"(%x, %i) {{static_offsets = array<i64: {DYNAMIC}, 0>,
    static_sizes = array<i64: 1, 2>, static_strides = array<i64: 1, 1>}}
    : (tensor<2x2xi32>, index) -> tensor<2xi32>
  %y = "tensor.insert_slice"(%row, %x) {{static_offsets = array<i64: 0, 0>,
    static_sizes = array<i64: 2, 1>, static_strides = array<i64: 1, 1>}}
    : (tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %r = "tensor.collapse_shape"(%y) {{reassociation = [[0, 1]]}}
    : (tensor<2x2xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}}"""


def run(text, arguments):
    module = parse(text)
    assert verify(module) == []
    parameters = module.function().body.arguments
    arrays = [np.array(x, dtype_of(p.type)) for x, p in zip(arguments, parameters, strict=True)]
    return [
        result.tolist() for result in Interpreter(loop_budget=200).run(module.function(), arrays)
    ]


def name_of(value):
    return next((name for name, text in globals().items() if text is value), "")


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (SUM_OF_RANGE, [1, 8, 3], [12]),
        (SUM_OF_RANGE, [5, 5, 1], [0]),
        (SUM_OF_RANGE, [100, 102, 1], [201 - 256]),
        (GCD, [84, 36], [12]),
        (CHOICES, [True, 7, 1, 2], [1, 2]),
        (CHOICES, [False, 0, 1, 2], [2, 1]),
        (COUNT_DOWN, [4, 1], [10]),
        (SWITCH, [3, 1, 2, True], [2]),
        (SWITCH, [0, 1, 2, True], [1]),
        (GUARDED_BROADCAST, [[1, 2], [[0], [0]]], [[[1, 2], [1, 2]]]),
        (ROTATED_SHAPE, [np.zeros((2, 3, 4)), -1], [[4, 2, 3], 6]),
        (ELEMENTS, [[5, 6, 7], 1], [[6, 3]]),
        (CAST, [[1, 2]], [[1, 2]]),
        (ROW_AS_COLUMN, [[[1, 2], [3, 4]], 1], [[3, 2, 4, 4]]),
    ],
    ids=name_of,
)
def test_results(text, arguments, expected):
    assert run(text, arguments) == expected


@pytest.mark.parametrize(
    ("text", "arguments", "error", "message"),
    [
        (SUM_OF_RANGE, [1, 8, 0], DomainError, "needs to be positive"),
        (COUNT_DOWN, [4, 0], LimitError, "did not end"),
        (SWITCH, [0, 1, 2, False], DomainError, "not ok"),
        (GUARDED_BROADCAST, [[1, 2], [[0, 0, 0]]], DomainError, "2 and 1x3 do not broadcast"),
        (ELEMENTS, [[5, 6, 7], -1], DomainError, "index -1 is out of range"),
        (CAST, [[1, 2, 3]], DomainError, "shape 3 is cast"),
        (ROW_AS_COLUMN, [[[1, 2], [3, 4]], 2], DomainError, "leaves size 2"),
    ],
    ids=name_of,
)
def test_errors(text, arguments, error, message):
    with pytest.raises(error, match=message):
        run(text, arguments)
