"""What a script relies on: stdout holds only the result, and no flag is silently ignored."""

from pathlib import Path

import pytest

from tests.cli.running import cli, function, write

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
    rules = write("r.py", NEGATE.replace("tf.Exp", "tf.Expp"))
    assert "the roots are tf.Expp" in cli("why", write("f.mlir", EXP), "--rules", rules).out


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
