"""Each cost model on small programs worked out by hand, and on real models."""

import re

import pytest

from irstep.ir import parse
from irstep.ir.cost.ledger import Ledger
from irstep.ir.cost.models import MODELS, UNITS, leading_model
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.reader import read_parts
from tests.oracles.batch import run_batch
from tests.support import SHARED, needs_shared, oracle_python

T = "tensor<10xf32>"


def function(*lines, name="main", type_=T):
    """A function from %x to %y. `%y = Neg %x {…}` stands for an elementwise tf op."""

    def spell(line):
        found = re.fullmatch(r"(%\w+) = (\w+) ([%\w, ]+?)( \{.*\})?", line)
        if found is None:
            return line
        result, op, operands, attributes = found.groups("")
        types = ", ".join([type_] * operands.count("%"))
        return f'{result} = "tf.{op}"({operands}){attributes} : ({types}) -> {type_}'

    body = "\n".join(map(spell, lines))
    return f"func.func @{name}(%x: {type_}) -> {type_} {{\n{body}\nreturn %y : {type_}\n}}\n"


def total(*functions):
    return Ledger(parse("".join(functions))).total


def assumed(cost):
    return [model for model in MODELS if cost.is_assumed(model)]


def test_a_chain_holds_two_values_beside_its_argument():
    cost = total(function("%a = Neg %x", "%b = Neg %a", "%c = Neg %b", "%y = Neg %c"))
    assert (cost.flops, cost.bytes, cost.peak, cost.ops) == (40, 320, 120, 5)
    assert (cost.assumed, assumed(cost)) == (0, [])
    assert [UNITS[model] for model in MODELS] == ["", "", "B", "B", "B", ""]


def test_a_value_lives_until_its_last_use():
    assert (
        total(function("%a = Neg %x", "%b = Neg %a", "%c = Neg %b", "%y = Mul %a, %c")).peak == 160
    )


def test_weights_are_constants_and_each_variable_once():
    handle = f'"tf.VarHandleOp"() {{shared_name = "v"}} : () -> tensor<!tf_type.resource<{T}>>'
    cost = total(
        '"tf_saved_model.global_tensor"() {sym_name = "g", type = tensor<3xf64>} : () -> ()\n',
        function(
            f'%c = "tf.Const"() {{value = dense<1.0> : {T}}} : () -> {T}',
            f"%h = {handle}",
            f"%i = {handle}",
            "%w = Identity %c",
            "%y = Mul %x, %w",
        ),
    )
    assert (cost.weights, cost.peak) == (24 + 40 + 40, 80)


def test_the_inner_values_of_a_cluster_are_free():
    mark = '{_XlaCluster = "c"}'
    chain = [f"%a = Neg %x {mark}", f"%b = Neg %a {mark}", f"%c = Neg %b {mark}"]
    assert total(function(*chain, "%y = Neg %c")).bytes == 80 + 80
    assert total(function(*chain, "%y = Mul %a, %c")).bytes == 120 + 120


def test_calls_are_followed():
    cost = total(
        function("%a = PartitionedCall %x {f = @f}", "%y = PartitionedCall %a {f = @f}"),
        function("%a = Neg %x", "%y = Neg %a", name="f"),
    )
    assert (cost.flops, cost.bytes, cost.peak, cost.ops, cost.assumed) == (40, 320, 160, 6, 0)


@pytest.mark.parametrize(
    ("line", "flops", "models"),
    [
        ("%y = Mystery %x", 10, ["flops", "bytes", "peak", "weights"]),
        ("%y = While %x {cond = @f, body = @f}", 20, ["flops", "bytes"]),
        ("%y = PartitionedCall %x {f = @absent}", 10, ["flops", "bytes", "peak"]),
        ("%y = PartitionedCall %x {f = @main}", 10, ["flops", "bytes", "peak"]),
    ],
)
def test_what_cannot_be_counted_is_marked(line, flops, models):
    cost = total(function(line), function("%y = Neg %x", name="f"))
    assert (cost.flops, assumed(cost), cost.assumed) == (flops, models, 1)


def test_a_dynamic_dimension_counts_as_one():
    weights = '%w = "tf.Const"() {value = dense<1.0> : tensor<8x8xf32>} : () -> tensor<8x8xf32>'
    product = '%y = "tf.MatMul"(%x, %w) : (tensor<?x8xf32>, tensor<8x8xf32>) -> tensor<?x8xf32>'
    cost = total(function(weights, product, type_="tensor<?x8xf32>"))
    assert (cost.flops, assumed(cost)) == (128, ["tfrt", "flops", "bytes", "peak"])


@pytest.mark.parametrize(
    ("line", "model", "figure", "is_exact"),
    [
        (f'%a = "tosa.const"() {{values = dense<1.0> : {T}}} : () -> {T}', "weights", 40, True),
        ("%a = onnx.Constant dense<1> : tensor<3xi64>", "weights", 24, True),
        ("%a = torch.vtensor.literal(dense<1.0>) : !torch.vtensor<[2,3],f16>", "weights", 12, True),
        ("%a = my.constant dense<1> : tensor<3xi64>", "weights", 0, False),
        ("%a = memref.alloc() : memref<100x10xf32>", "peak", 4040, True),
        ("%a = arith.constant dense<1.0> : vector<4x2xf32>", "weights", 32, True),
        ("%a = arith.constant dense<1.0> : vector<[4]xf32>", "weights", 4, False),
        (f'%a = "tf.Cast"(%x) : ({T}) -> tensor<10x!my.number>', "bytes", 120, False),
        (f'%a = "tf.Neg"(%x) : ({T}) -> !my.tensor', "flops", 11, False),
    ],
)
def test_a_size_is_known_from_its_type_or_marked(line, model, figure, is_exact):
    cost = total(function("%y = Neg %x", line))
    expected = figure + 40 if model == "peak" else figure
    assert (cost.of(model), not cost.is_assumed(model)) == (expected, is_exact)


@pytest.mark.parametrize(
    ("text", "models"),
    [
        ("util.func @f(%x: f32) pure {\n%y = arith.negf %x : f32\nutil.return\n}", list(MODELS)),
        (f"%c = stablehlo.constant dense<1.0> : {T}", list(MODELS)),
        (
            '"my.global"() {sym_name = "w", value = dense<1.0> : tensor<2xf32>} : () -> ()',
            ["weights"],
        ),
        ("func.func private @declared()", []),
        ("func.func @f(%v: tensor<!tf_type.resource>) { return }", ["weights"]),
    ],
)
def test_what_no_op_of_a_function_holds_is_marked(text, models):
    assert assumed(total(text)) == models


def test_the_peak_of_a_region_is_marked_with_what_is_in_it():
    module = parse(function("scf.execute_region {", "my.op %x", "scf.yield", "}", "%y = Neg %x"))
    assert Ledger(module).costs[module.function().body.first].is_assumed("peak")


def test_the_body_of_a_reduction_is_counted_once():
    cost = total(
        function(
            "%z = stablehlo.constant dense<0.0> : tensor<f32>",
            "%s = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0]"
            f" : ({T}, tensor<f32>) -> tensor<f32>",
            f"%y = stablehlo.negate %x : {T}",
        )
    )
    assert (cost.flops, cost.bytes) == (9 + 10, 48 + 80)


def test_the_leading_model_suits_the_dialect():
    assert leading_model(parse(function("%y = Neg %x")).walk()) == "tfrt"
    assert leading_model(parse(function(f"%y = stablehlo.negate %x : {T}")).walk()) == "flops"


@needs_shared
def test_tfrt_figures_are_those_of_its_own_test():
    path = SHARED / "corpus/tensorflow/tfrt/tests/analysis/cost_analysis.mlir"
    remarks = (re.search(r"@\+1 \{\{Cost: (\d+)", line) for line in path.read_text().split("\n"))
    expected = {line: int(found[1]) for line, found in enumerate(remarks, 2) if found}
    figures = {
        part.module.line_of(op): cost.tfrt
        for part in read_parts(read_source(path))
        for op, cost in Ledger(part.module).costs.items()
    }
    assert len(expected) == 62
    assert {line: figures[line] for line in expected} == expected


def hits(size, taps, stride, padding):
    starts = range(-padding, size + padding - taps + 1, stride)
    return sum(0 <= start + tap < size for start in starts for tap in range(taps))


def resnet50_convolutions():
    """(input size, taps, stride, padding, inputs, outputs), from table 1 of He et al., 2015."""
    yield 230, 7, 2, 0, 3, 64
    channels = 64
    for size, width, blocks in ((56, 64, 3), (28, 128, 4), (14, 256, 6), (7, 512, 3)):
        yield size, 1, 1, 0, channels, 4 * width
        for _ in range(blocks):
            yield size, 1, 1, 0, channels, width
            yield size, 3, 1, 1, width, width
            yield size, 1, 1, 0, width, 4 * width
            channels = 4 * width


@needs_shared
def test_the_convolutions_of_resnet50_add_up():
    costs = Ledger(parse((SHARED / "models/resnet50.tf.mlir").read_text())).costs
    flops = sum(cost.flops for op, cost in costs.items() if op.name == "tf.Conv2D")
    layers = list(resnet50_convolutions())
    assert flops == 2 * sum(hits(*layer[:4]) ** 2 * layer[4] * layer[5] for layer in layers)
    # The paper gives 3.8e9 multiply-adds, with those on the padding.
    assert flops / 2 == pytest.approx(3.8e9, rel=0.03)


@needs_shared
@pytest.mark.oracle
def test_flops_agree_with_xla():
    text = (SHARED / "models/gpt_fwd.stablehlo.mlir").read_text()
    (expected,) = run_batch(oracle_python("IRSTEP_JAX_PYTHON"), "cost_jax", [text])
    assert Ledger(parse(text)).total.flops == pytest.approx(expected, rel=0.001)
