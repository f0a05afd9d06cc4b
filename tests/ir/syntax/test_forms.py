"""Custom forms read as their generic forms do, and print back.

Each `NAME.generic.mlir` is what a real compiler printed for `NAME.mlir`: mlir-opt 22 for its own,
litert-converter 0.5 for stablehlo and tfl, jaxlib 0.10 for mhlo, TensorFlow 2.21 for tensorflow.
"""

import pytest

from irstep.ir.attributes import StringAttr
from irstep.ir.syntax.printer import Printer, to_text
from irstep.ir.syntax.reader import parse
from irstep.ir.types import F64, I64, tensor
from tests.ir.syntax.fuzz import SAMPLES
from tests.ir.syntax.structure import structure

NAMES = ["core", "stablehlo", "mhlo", "tensorflow", "tfl"]
LOWERING = ["linalg", "memory", "tosa", "llvm"]
each_sample = pytest.mark.parametrize("name", NAMES + LOWERING)


def sample(name):
    return parse((SAMPLES / f"{name}.mlir").read_text())


def first(module, name):
    return next(op for op in module.walk() if op.name == name)


@each_sample
def test_custom_reads_as_the_real_generic_form(name):
    assert structure(sample(name)) == structure(sample(f"{name}.generic"))


@each_sample
def test_custom_prints_back_as_written(name):
    module = sample(name)
    assert not any(op.opaque for op in module.walk())
    assert to_text(module) == (SAMPLES / f"{name}.mlir").read_text()


@each_sample
def test_generic_print_loses_nothing(name):
    assert structure(parse(to_text(sample(name), generic=True))) == structure(sample(name))


def _retype(op):
    for result in op.results[:1]:
        result.type = tensor([7], F64)


def _drop_operand(op):
    op.operands = op.operands[:-1]


def _replace_attributes(op):
    op.attributes = {name: StringAttr("?", I64) for name in op.attributes}


def _add_attribute(op):
    op.attributes = {**op.attributes, "my.note": StringAttr("kept")}


@pytest.mark.parametrize(
    "name", NAMES + [pytest.param(name, marks=pytest.mark.oracle) for name in LOWERING]
)
@pytest.mark.parametrize("edit", [_retype, _drop_operand, _replace_attributes, _add_attribute])
def test_an_edit_to_any_op_survives_printing(name, edit):
    def facts(op):
        types = [[str(value.type) for value in values] for values in (op.operands, op.results)]
        return op.name, [value.name for value in op.operands], types, dict(op.attributes)

    module = sample(name)
    for index, op in enumerate(module.walk()):
        is_free = not any(result.user_count for result in op.results)
        if op.name in ("builtin.module", "func.func", "func.return", "llvm.return") or not is_free:
            continue
        # The types of these ops' results come from their terminators.
        if op.parent.name.startswith(("tf_executor.", "tf_device.", "tfl.")) and op.next is None:
            continue
        before = op.operands, op.attributes, [result.type for result in op.results[:1]]
        edit(op)
        assert facts(list(parse(to_text(module)).walk())[index]) == facts(op)
        op.operands, op.attributes = before[:2]
        for result, type_ in zip(op.results, before[2], strict=False):
            result.type = type_


def test_an_edited_reducer_is_spelled_out():
    module = sample("stablehlo")
    reduce = first(module, "stablehlo.reduce")
    inner = reduce.body.first
    inner.operands = inner.operands[::-1]
    assert "applies" not in Printer().summary(reduce)
    assert structure(parse(to_text(module))) == structure(module)


def test_implied_ops_have_the_location_and_line_of_their_owner():
    module = parse(
        'func.func @f() {\n tf_executor.graph {\n %c = tf_executor.island wraps "tf.NoOp"() '
        ': () -> () loc("here")\n }\n return\n}'
    )
    island = first(module, "tf_executor.island")
    assert [(op.name, op.location.name, module.line_of(op)) for op in island.walk()] == [
        (name, "here", 3) for name in ("tf_executor.island", "tf.NoOp", "tf_executor.yield")
    ]
    assert island.next.name == "tf_executor.fetch"


def test_an_op_without_operands_is_set_apart_from_the_next():
    text = "%0 = tf_executor.ControlTrigger {}\n%1 = tf_executor.ControlTrigger %0\n"
    assert to_text(parse(text)) == to_text(parse(text.replace(" {}", ""))) == text


def test_check_ops():
    text = (
        "%0 = stablehlo.constant dense<1.0> : tensor<f32>\n"
        "check.expect_almost_eq_const %0, dense<1.0> : tensor<f32>, tolerance = 0.1\n"
        "check.expect_close %0, %0, max_ulp_difference = 3 : tensor<f32>, tensor<f32>\n"
    )
    constant, almost, close = parse(text).op.children()
    assert (almost.operands, almost.attr("tolerance")) == (constant.results, 0.1)
    assert str(close.attributes["max_ulp_difference"]) == "3 : ui64"
    assert to_text(parse(text)) == text
