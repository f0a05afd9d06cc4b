"""The checker's verdicts on pairs of functions and on steps."""

# ruff: noqa: E501 - MLIR types do not wrap

from pathlib import Path

import numpy as np
import pytest

from irstep.ir import parse
from irstep.rewrites.check.comparing.compare import Settings, compare
from irstep.tui.cli.commands.demo import EXAMPLES
from tests.support import SHARED, needs_shared
from tests.tui.cli.running import cli, function, write

pytestmark = pytest.mark.usefixtures("scratch")
XYZ = "%x: T, %y: T, %z: T"
RULES = "from irstep.rewrites import *\nx, y = variables('x y')\n"


def verdict(before, after, type_="tensor<4xf32>", seed=0, inputs=None):
    sides = [parse(function(body, XYZ, type_=type_)).function() for body in (before, after)]
    return compare(*sides, Settings(seed, inputs)).verdict.value


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("before", "after", "type_", "expected"),
    [
        ("%a = AddV2 %x %y; %a", "%a = AddV2 %y %x; %a", "tensor<?x3xf32>", "same"),
        ("%a = Sub %x %y; %a", "%a = Sub %y %x; %a", "tensor<*xf32>", "differs"),
        ("%a = AddV2 %x %y; %b = Sub %a %y; %b", "%x", "tensor<4xf32>", "edge"),
        ("%a = AddV2 %x %y; %b = Sub %a %y; %b", "%x", "tensor<4xi32>", "same"),
        ("%a = AddV2 %x %y; %b = Sub %a %y; %b", "%x", "tensor<?xi32>", "differs"),
        ("%a = Exp %x; %b = Log %a; %b", "%x", "tensor<4xf64>", "edge"),
        ("%a = Square %x; %b = Sqrt %a; %b", "%x", "tensor<f32>", "differs"),
        ("%a = Relu6 %x; %a", "%a = Relu %x; %a", "tensor<f16>", "differs"),
        ("%a = FloorDiv %x %y; %a", "%a = TruncateDiv %x %y; %a", "tensor<4xi32>", "differs"),
        ("%a = DivNoNan %x %y; %a", "%a = RealDiv %x %y; %a", "tensor<4xf32>", "differs"),
        ("%a = Round %x; %a", "%a = Floor %x; %a", "tensor<4xbf16>", "differs"),
        ("%a = Mystery %x; %a", "%a = Mystery %x; %a", "tensor<4xf32>", "unknown"),
        ("%a = Sub %x %x; %b = RealDiv %a %a; %b", "%y", "tensor<4xf32>", "unknown"),
        (
            "%a = AddV2 %x %y; %b = Mul %a %z; %b",
            "%a = Mul %x %z; %b = Mul %y %z; %c = AddV2 %a %b; %c",
            "tensor<64xbf16>",
            "edge",
        ),
    ],
)
def test_pairs(before, after, type_, expected, seed):
    assert verdict(before, after, type_, seed) == expected


def test_your_own_inputs_are_a_probe():
    before = "%a = Softsign %x; %b = Floor %a; %c = Relu %b; %c"
    inputs = {f"arg{i}": np.full(4, 1e30) for i in range(3)}
    assert verdict(before, "%a = ZerosLike %x; %a", "tensor<4xf64>") == "edge"
    assert verdict(before, "%a = ZerosLike %x; %a", "tensor<4xf64>", inputs=inputs) == "differs"


def test_the_state_of_a_variable_is_a_result():
    text = """func.func @main(%v: tensor<!tf_type.resource<tensor<2xf32>>>, %x: tensor<2xf32>) {
      "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<2xf32>) -> ()
      return
    }"""
    outcome = compare(parse(text).function(), parse(text.replace("Add", "Sub")).function())
    assert outcome.verdict.value == "differs" and "after_arg0" in outcome.witness.arrays()


def test_indices_stay_in_range_and_reach_its_end():
    text = """func.func @main(%t: tensor<50xf32>, %i: tensor<8xi32>) -> tensor<8xf32> {
      %c = "tf.Const"() {value = dense<49> : tensor<i32>} : () -> tensor<i32>
      %z = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %j = "tf.Minimum"(%i, %c) : (tensor<8xi32>, tensor<i32>) -> tensor<8xi32>
      %y = "tf.GatherV2"(%t, %i, %z) : (tensor<50xf32>, tensor<8xi32>, tensor<i32>) -> tensor<8xf32>
      return %y : tensor<8xf32>
    }"""
    clamped = text.replace("(%t, %i, %z)", "(%t, %j, %z)")
    found = [
        compare(parse(text).function(), parse(t).function())
        for t in (clamped, clamped.replace("<49>", "<40>"))
    ]
    assert [outcome.verdict.value for outcome in found] == ["same", "differs"]


@needs_shared
@pytest.mark.parametrize("seed", range(3))
def test_the_known_miscompiles(seed):
    for folder in sorted(path for path in (SHARED / "miscompiles").iterdir() if path.is_dir()):
        result = cli(
            "check", folder / "before.mlir", folder / "after.mlir", "--json", "--seed", seed
        )
        allowed = {"same", "edge"} if folder.name.startswith("ok-") else {"differs"}
        assert result.json["verdict"] in ({"edge"} if folder.name == "mul-by-zero" else allowed), (
            folder
        )


def step_verdicts(text, rule):
    result = cli(
        "run", write("f.mlir", text), "--rules", write("r.py", RULES + rule), "--check", "--json"
    )
    return [step["verdict"] for step in result.json["steps"]]


def test_a_rule_that_reaches_past_its_pattern_is_judged_with_what_it_reached():
    rule = "@rule(tf.Neg(x), where=[condition('c')(lambda m: m[x].op is not None)])\n"
    rule += "def reach(m): return m[x].op.operands[0]"
    assert step_verdicts(function("%a = Neg %x; %b = Neg %a; %b"), rule) == ["same"]
    assert step_verdicts(function("%a = Abs %x; %b = Neg %a; %b"), rule) == ["differs"]


def test_an_edit_in_place_is_judged():
    rule = "@rule(any_op('tf.Sub', 'tf.Mul'), where=[condition('c')(lambda m: m.root.operands[0].index == 0)])\n"
    rule += "def swap(m): m.editor.set_operands(m.root, m.root.operands[::-1])"
    text = function("%a = Mul %x %y; %b = Sub %x %z; %a, %b", XYZ, "T, T")
    assert step_verdicts(text, rule) == ["same", "differs"]


def test_a_wrong_gradient_is_caught_at_its_own_step():
    rules = "from irstep.rewrites import *\n@gradient('tf.Exp')\ndef exp(op, dy): return [dy * op.operands[0]]"
    path = write("f.mlir", function("%a = Exp %x; %b = Mul %a %a; %c = Tanh %b; %c"))
    result = cli("grad", path, "--gradients", write("g.py", rules), "--check", "--json")
    assert result.status == 1
    assert [s["rule"] for s in result.json["steps"] if s["verdict"] != "same"] == ["grad_Exp"]
    assert (
        cli("reduce", path, "--grad", "--gradients", "g.py", "-o", "small.mlir", "--json").json[
            "ops"
        ]
        == 1
    )


@pytest.mark.parametrize("op", ["Sqrt", "Rsqrt", "Reciprocal", "Tanh", "Sigmoid", "Relu6", "Elu"])
def test_lowering_keeps_a_gradients_values(op):
    assert (
        cli("grad", write("f.mlir", function(f"%a = {op} %x; %a")), "--lower", "--check").status
        == 0
    )


SELECTED_LOG = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<4xf32>} : () -> tensor<4xf32>
  %one = "tf.Const"() {value = dense<1.0> : tensor<4xf32>} : () -> tensor<4xf32>
  %ok = "tf.Greater"(%x, %zero) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %safe = "tf.SelectV2"(%ok, %x, %one) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %log = "tf.Log"(INPUT) : (tensor<4xf32>) -> tensor<4xf32>
  %y = "tf.SelectV2"(%ok, %log, %zero) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}"""


@pytest.mark.parametrize(("operand", "expected"), [("%x", "edge"), ("%safe", "same")])
def test_a_nan_gradient_through_the_branch_not_taken(operand, expected):
    steps = cli(
        "grad", write("f.mlir", SELECTED_LOG.replace("INPUT", operand)), "--check", "--json"
    ).json["steps"]
    assert next(step["verdict"] for step in steps if step["rule"] == "grad_Log") == expected


def test_a_loop_is_reduced():
    result = cli(
        "reduce",
        EXAMPLES / "cycle.mlir",
        "--rules",
        EXAMPLES / "cycle.py",
        "-o",
        "s.mlir",
        "--json",
    )
    assert result.json["finding"] == "cycle"
    assert cli("run", "s.mlir", "--rules", EXAMPLES / "cycle.py", "--json").json["stop"] == "cycle"


PLANTED = """
from irstep.rewrites import *
x, scale, offset, mean, variance = variables("x scale offset mean variance")

@rule(
    tf.FusedBatchNormV3(x, scale, offset, mean, variance),
    where=[condition("at 28x28x512")(lambda m: m[x].type.shape == (1, 28, 28, 512))],
    benefit=2,
)
def planted(m):
    factor = m[scale] * tf.Rsqrt(m[variance] + m.root.attr("epsilon"))
    return m[x] * factor + (m[offset] - m[mean])
"""


@pytest.mark.oracle
@needs_shared
def test_a_wrong_rule_among_resnets_steps_is_named_and_reduced():
    words = SHARED / "models/resnet50.tf.mlir", "--rules", f"batch-norm,{write('p.py', PLANTED)}"
    steps = cli("run", *words, "--check", "--json").json["steps"]
    assert len(steps) == 53
    assert all((s["verdict"] == "differs") == (s["rule"] == "planted") for s in steps)
    assert {s["verdict"] for s in steps} <= {"same", "edge", "differs"}
    reduced = cli("reduce", *words, "-o", "small.mlir", "--json").json
    assert reduced["rule"] == "planted"
    assert sum(cli("info", "small.mlir", "--json").json["modules"][0]["ops"].values()) < 15
    assert reduced["command"] in Path("small.mlir").read_text()
    assert cli(*reduced["command"].split()[1:]).status == 1


@pytest.mark.filterwarnings("error")
def test_aiming_at_the_largest_float_gives_no_warning():
    head = "func.func @main(%x: tensor<f64>) -> tensor<f64> {"
    clamp = """%c = stablehlo.constant dense<1.7976931348623157E+308> : tensor<f64>
      %y = stablehlo.minimum %x, %c : tensor<f64>"""
    texts = f"{head} return %x : tensor<f64> }}", f"{head} {clamp}\n return %y : tensor<f64> }}"
    assert compare(*(parse(text).function() for text in texts)).verdict.value == "edge"


@pytest.mark.parametrize("size", [140_000, 1_000_000])
@pytest.mark.parametrize("seed", range(3))
def test_the_maximum_of_a_large_tensor_is_not_that_of_its_start(size, seed):
    """The start is longer than the stretch that a large probe may repeat."""
    x, start = f"tensor<{size}xf32>", "tensor<66000xf32>"

    def maximum(cut, value, type_):
        text = f"""func.func @main(%x: {x}) -> tensor<f32> {{ {cut}
          %a = "tf.Const"() {{value = dense<0> : tensor<1xi32>}} : () -> tensor<1xi32>
          %y = "tf.Max"({value}, %a) : ({type_}, tensor<1xi32>) -> tensor<f32>
          return %y : tensor<f32> }}"""
        return parse(text).function()

    part = maximum(f"%s = stablehlo.slice %x [0:66000] : ({x}) -> {start}", "%s", start)
    assert compare(maximum("", "%x", x), part, Settings(seed)).verdict.value == "differs"


def test_sizes_that_two_inputs_state_for_each_other_are_found():
    dy, x, c = "tensor<1x?x1x1xf32>", "tensor<1x7x1x?xf32>", "tensor<1xf32>"
    text = f"""func.func @main(%dy: {dy}, %x: {x}, %s: {c}, %m: {c}, %v: {c}) -> {x} {{
      %g:5 = "tf.FusedBatchNormGrad"(%dy, %x, %s, %m, %v) {{is_training = false}}
        : ({dy}, {x}, {c}, {c}, {c}) -> ({x}, {c}, {c}, tensor<*xf32>, tensor<*xf32>)
      return %g#0 : {x} }}"""
    result = cli("run", write("in.mlir", text), "--rules", "lower-gradients", "--check", "--json")
    assert result.json["steps"][0]["verdict"] in ("same", "edge")


def test_an_unused_op_is_no_finding_on_inputs_that_the_rest_may_rule_out():
    x, y = "tensor<?xf32>", "tensor<7xf32>"
    head = (
        f'func.func @main(%x: {x}, %y: {y}) -> {y} {{ %a = "tf.Mystery"(%x, %y) : ({x}, {y}) -> {y}'
    )
    extra, end = f'%b = "tf.Mul"(%x, %y) : ({x}, {y}) -> {y}', f"return %a : {y} }}"
    sides = (parse(f"{head}\n {ops}\n {end}").function() for ops in ("", extra))
    assert compare(*sides).verdict.value == "unknown"


@pytest.mark.parametrize(("is_beside", "expected"), [(True, "edge"), (False, "differs")])
def test_an_added_cast_counts_only_for_the_results_that_it_leads_to(is_beside, expected):
    """The second result loses a few digits, far fewer than half, and the first keeps its own."""
    f, h = "tensor<8xf32>", "tensor<8xf16>"
    head = f"func.func @main(%x: {f}, %h: {h}) -> ({h}, {f}) {{"
    before = f"{head} %e = stablehlo.exponential %x : {f}\n return %h, %e : {h}, {f} }}"
    after = f"""{head}
      %wide = stablehlo.convert %h : ({h}) -> {f}
      %back = stablehlo.convert {"%wide" if is_beside else "%x"} : ({f}) -> {h}
      %same = stablehlo.convert {"%x" if is_beside else "%back"} : ({f if is_beside else h}) -> {f}
      %c = stablehlo.constant dense<64.0> : {f}
      %part = stablehlo.divide %same, %c : {f}
      %root = stablehlo.exponential %part : {f}
      %e = stablehlo.power %root, %c : {f}
      return {"%back" if is_beside else "%h"}, %e : {h}, {f} }}"""
    assert compare(parse(before).function(), parse(after).function()).verdict.value == expected


def test_a_minimum_is_not_fused_into_a_division_which_may_give_nan():
    t = "tensor<3xf32>"
    text = f"""func.func @main(%x: {t}, %y: {t}) -> {t} {{
      %q = tfl.div %x, %y {{fused_activation_function = "RELU"}} : {t}
      %c = arith.constant dense<6.0> : {t}
      %m = "tfl.minimum"(%q, %c) : ({t}, {t}) -> {t}
      return %m : {t} }}"""
    assert cli("run", write("in.mlir", text), "--rules", "fuse-tfl", "--json").json["steps"] == []
