"""Variables, saved models and every public function count; so does what was not judged."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.support import SHARED, needs_shared
from tests.tui.cli.running import cli, function, write

pytestmark = pytest.mark.usefixtures("scratch")
RULES = "from irstep.rewrites import *\nx, v, c = variables('x v c')\n"


def typed(text):
    text = re.sub(r"\bR\b", "tensor<!tf_type.resource<T>>", text)
    return re.sub(r"\bT\b", "tensor<2xf32>", text)


def read(name, variable):
    return f'{name} = "tf.ReadVariableOp"({variable}) : (R) -> T'


def assign(variable, value):
    return f'"tf.AssignVariableOp"({variable}, {value}) : (R, T) -> ()'


def handle(name, shared_name):
    return (
        f'{name} = "tf.VarHandleOp"() {{container = "", shared_name = "{shared_name}"}} : () -> R'
    )


def main(arguments, *lines):
    return typed("\n".join([f"func.func @main({arguments}) -> T {{", *lines, "return %r : T", "}"]))


def checked(before, after, *flags):
    return cli("check", write("a.mlir", before), write("b.mlir", after), "--json", *flags)


NEGATE = '%r = "tf.Neg"(%old) : (T) -> T'
REREAD = RULES + (
    "@rule(tf.Neg(tf.ReadVariableOp(v)))\n"
    "def reread(m): return tf.ReadVariableOp(m[v], type=m.root.result.type) * -1"
)
IN_A_BRANCH = [
    '%r = "tf.IfRegion"(%p) ({',
    assign("%v", "%x"),
    NEGATE.replace("%r", "%n"),
    '"tf.Yield"(%n) : (T) -> ()\n}, {\n"tf.Yield"(%x) : (T) -> ()',
    "}) {is_stateless = false} : (tensor<i1>) -> T",
]


@pytest.mark.parametrize(
    ("arguments", "lines", "expected"),
    [
        ("%v: R", [read("%old", "%v"), assign("%v", "%x"), NEGATE], "differs"),
        ("%v: R", [assign("%v", "%x"), read("%old", "%v"), NEGATE], "same"),
        ("%v: R, %w: R", [read("%old", "%v"), assign("%w", "%x"), NEGATE], "differs"),
        ("%v: R, %p: tensor<i1>", [read("%old", "%v"), *IN_A_BRANCH], "differs"),
        *(
            (
                "%y: T",
                [
                    handle("%v", "v"),
                    handle("%w", w),
                    read("%old", "%v"),
                    assign("%w", "%x"),
                    NEGATE,
                ],
                expected,
            )
            for w, expected in (("v", "differs"), ("w", "same"))
        ),
    ],
)
def test_a_read_that_passes_a_write(arguments, lines, expected):
    path = write("f.mlir", main(f"%x: T, {arguments}", *lines))
    steps = cli("run", path, "--rules", write("r.py", REREAD), "--check", "--json").json["steps"]
    assert steps[0]["verdict"] == expected


@pytest.mark.parametrize(("ids", "expected"), [(None, "differs"), ((0, 1), "same")])
def test_arguments_may_alias_unless_they_say_otherwise(ids, expected):
    labels = [f"{{tf._resource_arg_unique_id = {n}}}" for n in ids] if ids else ["", ""]
    lines = read("%r", "%w"), assign("%v", "%x")
    sides = (main(f"%v: R {labels[0]}, %w: R {labels[1]}, %x: T", *lines[::way]) for way in (1, -1))
    assert checked(*sides).json["verdict"] == expected


def saved_model(scale=2.0, bound=("scale", "bias"), counts=False):
    tensors = (
        f'"tf_saved_model.global_tensor"() {{is_mutable, sym_name = "{name}", type = T, '
        f"value = dense<{value}> : T}} : () -> ()"
        for name, value in (("scale", scale), ("bias", 0.5))
    )
    arguments = (
        f"%{v}: R {{tf_saved_model.bound_input = @{b}}}" for v, b in zip("sb", bound, strict=True)
    )
    lines = [read("%k", "%s"), read("%c", "%b"), *AFFINE, *([assign("%b", "%r")] if counts else [])]
    return typed("\n".join([*tensors, main(", ".join(["%x: T", *arguments]), *lines)]))


AFFINE = '%m = "tf.Mul"(%x, %k) : (T, T) -> T', '%r = "tf.AddV2"(%m, %c) : (T, T) -> T'


def frozen(bias=0.5):
    made = (
        f'{n} = "tf.Const"() {{value = dense<{v}> : T}} : () -> T'
        for n, v in (("%k", 2.0), ("%c", bias))
    )
    return main("%x: T", *made, *AFFINE)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (saved_model(), saved_model(scale=3.0), "differs"),
        (saved_model(), saved_model(bound=("bias", "scale")), "differs"),
        (saved_model(), frozen(), "same"),
        (saved_model(), frozen(0.75), "differs"),
        (saved_model(counts=True), saved_model(), "differs"),
        (saved_model(counts=True), frozen(), "differs"),
    ],
)
def test_the_values_that_a_saved_model_holds(before, after, expected):
    assert checked(before, after).json["verdict"] == expected


def test_every_public_function():
    first = function("%a = Exp %x; %a")
    old, new = (function(f"%a = {op} %x; %a", name="serve") for op in ("Relu", "Abs"))
    result = checked(first + old, first + new)
    assert (result.status, result.json["reason"][:6]) == (1, "@serve")
    assert checked(first + old, first + new, "--func", "main").status == 0
    assert checked(first + old, first).json["verdict"] == "invalid"


def log(*states):
    names = ["Before First", "After First", "After Second", "After Third"]
    dumps = zip(names, states, strict=False)
    return "".join(f"// -----// IR Dump {n} //----- //\nmodule {{\n{s}\n}}\n" for n, s in dumps)


def replayed(*states, flags=()):
    return cli("run", write("p.log", log(*states)), "--check", "--json", *flags)


@pytest.mark.parametrize(("bias", "status"), [(0.5, 0), (4.0, 1)])
def test_a_replay_is_judged_across_freezing(bias, status):
    result = replayed(saved_model(), frozen(bias))
    assert result.status == status
    assert result.json["end_to_end"]["verdict"] == ("differs" if status else "same")


OPAQUE = function("%a = Mystery %x; %a")


def test_what_cannot_be_run_between_is_covered_by_the_ends():
    states = function("%a = Square %x; %a"), OPAQUE, function("%a = Mul %x %x; %a")
    result = replayed(*states)
    assert [step["verdict"] for step in result.json["steps"]] == ["unknown"] * 2
    assert (result.status, result.json["unjudged"]) == (0, [])
    assert replayed(*states, flags=["--strict"]).status == 1
    assert replayed(*states[:2]).status == 3


def test_a_difference_between_the_ends_is_traced_to_its_passes():
    bodies = "%a = Square %x; %a", "%a = Mul %x %x; %a", "%a = Mystery %x; %a", "%a = Abs %x; %a"
    result = replayed(*map(function, bodies))
    assert result.status == 1 and "from Second to Third" in result.json["end_to_end"]["reason"]
    assert [step["verdict"] for step in result.json["steps"]] == ["same", "differs", "differs"]


def test_silence_is_no_pass():
    plain = function("%a = Neg %x; %a")
    assert checked(plain, OPAQUE).status == 3
    assert checked(plain, OPAQUE, "--strict").status == 1
    cut = write("cut.log", log(plain, plain, plain)[:-40])
    statuses = [cli("run", cut, *flags).status for flags in ([], ["--check"], ["--strict"])]
    assert statuses == [0, 3, 1]
    failed = write("failed.log", log(plain, plain).replace("After First", "After First Failed"))
    assert cli("run", failed, "--save", "f.irstep").status == 1
    assert cli("run", "f.irstep", "--json").json["failed"] == ["First"]


def test_a_blocked_rule_fails_only_a_strict_run():
    rule = "@condition('c')\ndef never(m): raise UnknownError('who knows')\n"
    rule += "@rule(tf.Neg(x), where=[never])\ndef blocked(m): return m[x]"
    words = (
        "run",
        write("f.mlir", function("%a = Neg %x; %a")),
        "--rules",
        write("r.py", RULES + rule),
    )
    assert [cli(*words, flag).status for flag in ("--check", "--strict")] == [0, 1]


@pytest.mark.parametrize(("result", "status"), [([2.5, -3.5], 0), ([2.5, -3.4], 1)])
def test_both_ends_are_held_to_the_expected_results(result, status):
    np.savez("in.npz", arg0=[1, -2])
    np.savez("out.npz", result0=np.float32(result))
    found = replayed(saved_model(), frozen(), flags=["--inputs", "in.npz", "--expect", "out.npz"])
    assert found.status == status
    expected = found.json["expected"]
    assert [expected[end]["max_abs"] for end in ("first", "last")] == pytest.approx(
        [0.1 * status] * 2, abs=1e-6
    )


def test_your_inputs_go_with_a_saved_run_and_a_reduced_one():
    rule = "@rule(tf.Sub(x, x))\ndef zero(m): return tf.ZerosLike(m[x])"
    np.savez("in.npz", arg0=[1, np.inf, 2, 3])
    path = write("f.mlir", function("%a = Neg %x; %b = Sub %a %a; %c = Exp %b; %c"))
    words = path, "--rules", write("r.py", RULES + rule)
    assert cli("run", *words, "--check").status == 0
    assert cli("run", *words, "--inputs", "in.npz", "--save", "s.irstep").status == 0
    reduced = cli("reduce", *words, "--inputs", "in.npz", "-o", "small.mlir", "--json").json
    Path("in.npz").unlink()
    assert cli("run", "s.irstep", "--check").status == 1
    assert (reduced["ops"], cli(*reduced["command"].split()[1:]).status) == (1, 1)


def test_a_dump_is_reduced_to_the_piece_that_differs():
    body = "%a = Exp %x; %b = Sin %a; %c = {} %b; %d = Tanh %c; %d"
    path = write("p.log", log(*(function(body.format(op)) for op in ("Abs", "Neg"))))
    reduced = cli("reduce", path, "-o", "small.mlir", "--json").json
    assert (reduced["ops"], cli(*reduced["command"].split()[1:]).status) == (1, 1)


def test_a_tensor_list_is_probed_and_so_is_its_gradient():
    text = """func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
      %s = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
      %l = "tf.TensorListFromTensor"(%x, %s) : (tensor<2x3xf32>, tensor<1xi32>) -> LIST
      %k = "tf.Identity"(%l) : (LIST) -> LIST
      %y = "tf.TensorListStack"(%k, %s) : (LIST, tensor<1xi32>) -> tensor<2x3xf32>
      return %y : tensor<2x3xf32>
    }""".replace("LIST", "tensor<!tf_type.variant<tensor<3xf32>>>")
    stripped = cli("run", write("f.mlir", text), "--rules", "strip-identity", "--check", "--json")
    assert [step["verdict"] for step in stripped.json["steps"]] == ["same"]
    steps = cli("grad", "f.mlir", "--check", "--json").json["steps"]
    assert {step["verdict"] for step in steps} == {"same"}


def test_edge_steps_are_summed_up_in_one_line():
    rule = "@rule(tf.Sub(x, x))\ndef zero(m): return tf.ZerosLike(m[x])"
    path = write("f.mlir", function("%a = Sub %x %x; %b = Exp %a; %c = Sub %b %b; %c"))
    summary = cli("run", path, "--rules", write("r.py", RULES + rule), "--check").out
    assert summary.splitlines()[-1].startswith("  2 edge steps")


@pytest.mark.oracle
@needs_shared
@pytest.mark.parametrize(
    ("model", "old", "new", "number"),
    [
        ("mobilenet_v2.tf", '"tf.Relu6"', '"tf.Relu"', 20),
        ("gpt_fwd.stablehlo", "stablehlo.tanh", "stablehlo.sine", 7),
    ],
)
def test_one_op_deep_in_a_real_model(model, old, new, number):
    path = SHARED / "models" / f"{model}.mlir"
    pieces = path.read_text().split(old)
    changed = old.join(pieces[:number]) + new + old.join(pieces[number:])
    assert cli("check", path, write("b.mlir", changed), "--json").json["verdict"] == "differs"


def test_an_after_side_that_does_not_verify():
    before = function("%a = AddV2 %x %y; %a", "%x: T, %y: T")
    after = before.replace("  return", '  %b = "tf.Neg"(%a) : (T) -> tensor<5xf32>\n  return')
    assert checked(before, after.replace("(T)", "(tensor<4xf32>)")).json["verdict"] == "invalid"


def test_a_rule_that_drops_an_assert():
    text = main("%r: T, %ok: tensor<i1>", '"tf.Assert"(%ok, %r) : (tensor<i1>, T) -> ()')
    rule = write("r.py", RULES + "@rule(tf.Assert(c, x))\ndef drop(m): return []")
    steps = cli("run", write("f.mlir", text), "--rules", rule, "--check", "--json").json["steps"]
    assert [step["verdict"] for step in steps] == ["differs"]


def test_an_optimizer_with_one_variable_in_two_roles_is_not_run():
    text = """func.func @main(%v: VAR, %x: tensor<f32>) {
      "tf.ResourceApplyMomentum"(%v, %v, %x, %x, %x)
          : (VAR, VAR, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
      return
    }""".replace("VAR", "tensor<!tf_type.resource<tensor<f32>>>")
    result = cli("eval", write("f.mlir", text))
    assert result.status == 2 and "one variable in two roles" in result.err


@pytest.mark.parametrize(("returned", "verdict"), [("%a", "same"), ("%b", "unknown")])
def test_a_value_that_cannot_be_drawn_is_only_handed_on(returned, verdict):
    def text(body):
        whole = f"func.func @main(%a: ANY, %b: ANY) -> ANY {{\n{body} : ANY\n}}"
        return whole.replace("ANY", "tensor<!tf_type.variant>")

    before = write("a.mlir", text('%k = "tf.Identity"(%a) : (ANY) -> ANY\nreturn %k'))
    after = write("b.mlir", text(f"return {returned}"))
    assert cli("check", before, after, "--json").json["verdict"] == verdict
