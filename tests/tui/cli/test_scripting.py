"""What a script relies on: stdout holds only the result, and no flag is silently ignored."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from irstep.tui.cli.commands.demo import EXAMPLES
from tests.tui.cli.running import cli, function, write

pytestmark = pytest.mark.usefixtures("scratch")
EXP = function("%a = Exp %x; %b = Mul %a %x; %b")
RULES = "from irstep.rewrites import *\nx, y = variables('x y')\n"
NEGATE = RULES + "@rule(tf.Exp(x))\ndef negate(m):\n    return tf.Neg(m[x])\n"
RAISES = NEGATE.replace("tf.Neg(m[x])", "1 / 0")
TALKS = f"""{RULES}
@condition("it talks")
def talks(m):
    print("in the condition")
    return True

@rule(tf.Exp(x), where=[talks])
def negate(m):
    print("in the builder")
    return tf.Neg(m[x])
"""


@pytest.mark.parametrize(("command", "key"), [("run", "steps"), ("why", "attempts")])
def test_a_print_in_a_rule_stays_out_of_the_json(command, key):
    result = cli(command, write("f.mlir", EXP), "--rules", write("r.py", TALKS), "--json")
    assert result.json[key][0]["rule"] == "negate" and "in the condition" in result.err


@pytest.mark.parametrize("command", ["run", "reduce"])
def test_ir_on_stdout_can_be_read_back(command):
    result = cli(command, write("f.mlir", EXP), "--rules", write("r.py", TALKS), "-o", "-")
    assert "in the builder" in result.err and "func.func" in result.out
    assert cli("info", write("out.mlir", result.out)).status == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--json", "-o", "-"], "both write to stdout"),
        (["--inputs", "absent.npz"], "absent.npz"),
        (["--library", "absent.mlir"], "absent.mlir"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, message):
    result = cli("run", write("f.mlir", EXP), "--rules", "to-hlo", *flags)
    assert (result.status, result.out) == (2, "") and message in result.err


@pytest.mark.parametrize("flags", [["--strict"], ["--witness", "w.npz"]])
def test_flags_about_verdicts_turn_the_checker_on(flags):
    result = cli("run", write("f.mlir", EXP), "--rules", write("r.py", NEGATE), "--json", *flags)
    assert (result.status, result.json["steps"][0]["verdict"]) == (1, "differs")


@pytest.mark.parametrize("words", [["run"], ["export", "-o", "a.svg"], ["reduce", "-o", "a.mlir"]])
def test_every_command_reports_a_rule_that_raises(words):
    result = cli(*words, write("f.mlir", EXP), "--rules", write("r.py", RAISES))
    assert result.status == 2 and "r.py:5:12: error: ZeroDivisionError" in result.err


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("@gradient('Exp')\ndef exp(op, dy):", "full names"),
        ("@gradient('tf.Exp')\ndef exp(op):", "takes the op and a dy"),
    ],
)
def test_a_gradient_that_could_never_be_used_is_refused(declaration, message):
    rules = write("g.py", f"{RULES}{declaration}\n    return []\n")
    result = cli("grad", write("f.mlir", EXP), "--gradients", rules)
    assert result.status == 2 and "g.py:3" in result.err and message in result.err


def test_only_a_match_that_could_fire_is_listed_as_blocked():
    text = function("%a = Mystery %x; %b = Mystery %x; %c = Other %a %b; %c")
    path = write("f.mlir", text + function("%a = Exp %x; %a", name="plain"))
    words = ("run", path, "--rules", "canonicalize", "--json")
    assert [one["op"] for one in cli(*words).json["blocked"]] == ["%b"]
    assert cli(*words, "--func", "plain").json["blocked"] == []


def test_why_puts_misses_before_matches_except_at_one_op():
    rules = NEGATE + "@rule(tf.Exp(tf.Log(x)))\ndef cancel(m):\n    return m[x]\n"
    words = ("why", write("f.mlir", EXP), "--rules", write("r.py", rules), "--json")
    for flags, order in [([], ["cancel", "negate"]), (["--op", "%a"], ["negate", "cancel"])]:
        assert [one["rule"] for one in cli(*words, *flags).json["attempts"]] == order


def test_why_names_the_roots_when_none_is_in_the_input():
    rules = write("r.py", NEGATE.replace("tf.Exp", "tf.Expm1"))
    assert "the roots are tf.Expm1" in cli("why", write("f.mlir", EXP), "--rules", rules).out


@pytest.mark.parametrize("words", [["info"], ["cost"], ["print"], ["run"], ["grad"], ["eval"]])
@pytest.mark.parametrize(("broken", "status"), [("main_2", 0), ("main", 2)])
def test_with_func_a_broken_part_matters_only_if_it_may_hold_the_function(words, broken, status):
    path = write("parts.mlir", f"func.func @{broken}(\n// -----\n{EXP}")
    assert cli(*words, path, "--func", "main").status == status


def test_printing_one_function_keeps_all_that_it_refers_to():
    text = """
    module @inner { func.func private @nested() }
    "my.global"() {sym_name = "weights"} : () -> ()
    "my.global"() {sym_name = "unused"} : () -> ()
    func.func @main(%x: f32 {my.bound = @weights}) {
      "my.call"() {callee = @inner::@nested} : () -> ()
      return
    }"""
    out = cli("print", write("f.mlir", text), "--func", "main").out
    assert 'sym_name = "weights"' in out and "private @nested" in out and "unused" not in out


def test_an_empty_part_is_printed_so_that_it_reads_back():
    cli("print", write("f.mlir", f"// A header.\n// -----\n{EXP}"), "--part", 1, "-o", "out.mlir")
    again = cli("print", "out.mlir")
    assert (again.status, again.out) == (0, Path("out.mlir").read_text())


def test_a_declaration_is_told_from_a_missing_function():
    result = cli("cost", write("f.mlir", f"func.func private @f()\n{EXP}"), "--func", "f")
    assert result.status == 2 and "@f is only declared" in result.err


def test_why_puts_rules_for_any_op_last():
    text = function("%a = Neg %x; %b = Exp %a; %b")
    attempts = cli("why", write("f.mlir", text), "--rules", "canonicalize", "--json").json
    rules = [one["rule"] for one in attempts["attempts"]]
    assert rules.index("cancel_neg") < rules.index("merge_equal_ops")


def test_why_says_when_a_stage_is_not_reached():
    loop = write("r.py", NEGATE.replace("tf.Neg", "tf.Exp"))
    result = cli("why", write("f.mlir", EXP), "--rules", loop, "--rules", "legalize-hlo")
    assert "legalize-hlo is not explained: the run ends in a cycle" in result.err


def test_a_saved_run_is_reduced_without_its_rules():
    cli("run", write("f.mlir", EXP), "--rules", write("r.py", NEGATE), "--save", "s.irstep")
    assert cli("reduce", "s.irstep", "-o", "out.mlir").status == 0
    assert cli("run", "out.mlir", "--check", "--json").json["steps"][0]["verdict"] == "differs"


def test_a_rule_file_may_have_an_upper_case_suffix():
    result = cli("run", write("f.mlir", EXP), "--rules", write("R.PY", NEGATE), "--json")
    assert [step["rule"] for step in result.json["steps"]] == ["negate"]


def test_a_rule_that_fails_on_an_invalid_op_points_at_that_op():
    path = write("f.mlir", function("%a = MatMul %x %x; %a"))
    result = cli("grad", path)
    assert result.status == 1 and "tf.MatMul is malformed" in result.out
    assert "rolled back" not in result.out
    own = "from irstep.rewrites import *\nx, y = variables('x y')\n"
    own += "rule(tf.MatMul(x, y))(lambda m: tf.MatMul(m[y], m[x]))\n"
    result = cli("run", path, "--rules", write("r.py", own))
    assert "invalid before the step: line 2: tf.MatMul" in result.err


def test_the_gradient_passes_through_the_cast_of_a_handle():
    text = """
    !typed = tensor<!tf_type.resource<tensor<4xf32>>>
    !plain = tensor<*x!tf_type.resource>
    func.func @main(%v: !typed) -> tensor<4xf32> {
      %h = "tf.Cast"(%v) : (!typed) -> !plain
      %x = "tf.ReadVariableOp"(%h) : (!plain) -> tensor<4xf32>
      return %x : tensor<4xf32>
    }"""
    assert cli("grad", write("f.mlir", text), "-o", "g.mlir").status == 0
    np.savez("in.npz", arg0=np.zeros(4, "f"), arg1=np.float32([1, 2, 3, 4]))
    result = cli("eval", "g.mlir", "--func", "main_grad", "--inputs", "in.npz", "--json")
    assert result.json["results"]["result0"] == [1, 2, 3, 4]


@pytest.mark.parametrize("spare", ["tensor<0xf32>", "tensor<2xf32>", "tensor<*xf32>"])
def test_a_batch_norm_gradient_is_lowered_however_its_spare_results_are_typed(spare):
    text = f"""
    !x = tensor<1x3x3x2xf32>
    !c = tensor<2xf32>
    func.func @main(%dy: !x, %x: !x, %c: !c) -> !x {{
      %g:5 = "tf.FusedBatchNormGradV2"(%dy, %x, %c, %c, %c) {{is_training = false}}
        : (!x, !x, !c, !c, !c) -> (!x, !c, !c, {spare}, {spare})
      return %g#0 : !x
    }}"""
    result = cli("run", write("f.mlir", text), "--rules", "lower-gradients", "-o", "-")
    assert result.status == 0 and "FusedBatchNormGrad" not in result.out


def test_why_tells_an_outcome_once_however_often_its_pack_runs():
    words = ("why", write("f.mlir", EXP), "--json", "--rules", "canonicalize")
    once = cli(*words).json["attempts"]
    assert once and cli(*words, "--rules", "canonicalize").json["attempts"] == once


def test_a_growing_loop_is_named_by_one_round():
    path = write("f.mlir", function("%a = Rsqrt %x; %b = Sub %a %x; %b"))
    (words,) = cli("run", path, "--rules", EXAMPLES / "cycle.py", "--json").json["details"]
    assert "grows by 1 op " in words and words.count("→") == 3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(("redirect", "message"), [("> /dev/full", "No space"), (">&-", "closed")])
def test_a_stdout_that_cannot_be_written_is_an_error(redirect, message):
    code = "import sys; from irstep.tui.cli import main; sys.exit(main())"
    words = [sys.executable, "-c", code, "info", write("f.mlir", EXP)]
    result = subprocess.run(
        ["sh", "-c", f'"$@" {redirect}', "sh", *words], capture_output=True, text=True
    )
    assert result.returncode == 2 and message in result.stderr and result.stderr.count("\n") == 1


def test_why_ranks_by_the_ops_that_are_there_and_hides_no_rule_that_matches():
    others = ("Sin", "Cos", "Tan", "Log", "Neg", "Abs", "Erf", "Tanh", "Sqrt", "Relu", "Sign")
    lines = [
        f"def {root}{op} : Pat<(TF_{root}Op (TF_{op}Op $x){rest}), (TF_NegOp $x)>;"
        for root, rest in (("Exp", ""), ("Mul", ", $y"))
        for op in others
    ]
    lines += [f"def Fires{n} : Pat<(TF_ExpOp $x), (TF_NegOp $x)>;" for n in range(14)]
    lines.append("""def Wanted : Pat<(TF_MulOp (TF_ExpOp $x), $y), (TF_NegOp $x),
      [(Constraint<CPred<"IsLastDimensionEqualOne($0)">> $y)]>;""")
    words = "why", write("f.mlir", EXP), "--rules", write("r.td", "\n".join(lines))
    out = cli(*words).out
    assert out.startswith("Wanted") and all(f"Fires{n} at" in out for n in range(14))
    assert "irstep's stand-in answered for IsLastDimensionEqualOne (false)" in out
    assert cli(*words, "--json").json["attempts"][0]["stand_ins"] == {
        "IsLastDimensionEqualOne": False
    }


def test_the_order_of_td_rules_is_a_flag_and_a_saved_run_tells_it():
    rules = """def Inner : Pat<(TF_ExpOp $x), (TF_NegOp $x)>;
      def Outer : Pat<(TF_MulOp (TF_ExpOp $x), $y), (TF_SubOp $x, $y)>;"""
    words = "run", write("f.mlir", EXP), "--rules", write("r.td", rules), "--json"
    assert [step["rule"] for step in cli(*words).json["steps"]] == ["Inner"]
    cli(*words, "--order", "bottom-up", "--save", "s.irstep")
    assert [step["rule"] for step in cli("run", "s.irstep", "--json").json["steps"]] == ["Outer"]
    again = cli("run", "s.irstep")
    assert "visited ops bottom-up" in again.out + again.err
    assert cli("run", "f.mlir", "--rules", "canonicalize", "--order", "bottom-up").status == 2


def test_a_log_that_a_rule_leaves_open_is_written():
    logs = NEGATE.replace("    return", "    log.write('fired')\n    return")
    write("r.py", f"log = open('log.txt', 'w')\n{logs}")
    code = "from irstep.tui.cli import main; main()"
    command = [sys.executable, "-c", code, "run", write("f.mlir", EXP), "--rules", "r.py"]
    subprocess.run(command, check=True, capture_output=True)
    assert Path("log.txt").read_text() == "fired"
