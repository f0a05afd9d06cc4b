"""The command-line contract: results, JSON keys and exit statuses."""

import re
import subprocess
import sys
import xml.dom.minidom
from pathlib import Path

import numpy as np
import pytest

from irstep.tui.cli.arguments import COMMANDS
from irstep.tui.cli.commands.demo import EXAMPLES, demos
from tests.support import SHARED, irstep, needs_shared
from tests.tui.cli.running import cli, function, write

pytestmark = pytest.mark.usefixtures("scratch")
TOUR = EXAMPLES / "tour.mlir"
EXP = function("%a = Exp %x; %b = Mul %a %x; %b")
RULES = "from irstep.rewrites import *\nx, y = variables('x y')\n"


def test_help_imports_nothing_heavy():
    code = "import sys\nfrom irstep.tui.cli import main\n"
    code += "try: main(['--help'])\nfinally: print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    )
    assert "irstep.tui.cli" in loaded and not loaded & {"textual", "networkx", "numpy"}


def test_the_app_starts_without_the_recorder_and_the_exports():
    code = "import sys, irstep.tui.cli.commands.app, irstep.tui.app; print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    )
    late = {"irstep.rewrites.record.stages", "irstep.tui.draw.export.svg"}
    assert "irstep.tui.app" in loaded and not loaded & late


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command):
    result = cli(command, "--help")
    assert result.status == 0 and f"irstep {command}" in result.out


@pytest.mark.parametrize("words", [["demo"], [TOUR]])
def test_without_a_terminal_the_app_names_the_other_commands(words):
    result = irstep(*words)
    assert (
        result.returncode == 2 and "needs a terminal" in result.stderr and "export" in result.stderr
    )


@pytest.mark.parametrize("command", ["info", "print", "run", "grad", "cost", "eval"])
def test_a_syntax_error_has_its_place_and_a_caret(command):
    result = cli(command, write("bad.mlir", EXP.replace("(%a, %x)", "(%a %x)")))
    assert result.status == 2
    assert re.match(r"bad.mlir:3:20: error: .*\n.*\n {19}\^", result.err)


def test_a_broken_part_does_not_lose_the_others():
    path = write("parts.mlir", f"{EXP}// -----\nfunc.func @f(\n// -----\n{EXP}")
    result = cli("info", path, "--json")
    modules = result.json["modules"]
    assert result.status == 2 and [bool(module["error"]) for module in modules] == [
        False,
        True,
        False,
    ]
    assert modules[2]["ops"]["tf.Mul"] == 1 and modules[2]["line"] == 9
    assert cli("print", path).out.count("func.func") == 2
    assert cli("print", path, "-o", "out.mlir").status == 2 and not Path("out.mlir").exists()
    assert cli("eval", path, "--part", 3).status == 0
    assert "--part" in cli("eval", path).err


def test_generic_printing_names_opaque_ops():
    result = cli("print", write("o.mlir", "%0 = my.op 3 : i32\n"), "--generic")
    assert result.status == 2 and "my.op" in result.err


def test_run_gives_steps_costs_and_the_final_ir():
    result = cli(
        "run", TOUR, "--rules", "batch-norm", "--rules", "l2-normalize", "--json", "-o", "out.mlir"
    )
    first, second = result.json["steps"]
    assert (result.status, result.json["stop"]) == (0, "fixpoint")
    assert (first["function"], first["removed"]) == ("block", ["tf.FusedBatchNormV3"])
    # 1 + (1+4+1) + (1+4) + 3 · (1+4+4) + 2 · (1+256+4), less 1 + 256 + 4 · 4
    assert first["cost"]["tfrt"][1] - first["cost"]["tfrt"][0] == 561 - 273
    assert second["added"] == ["tfl.l2_normalization"] and "verdict" not in second
    assert "tfl.l2_normalization" in Path("out.mlir").read_text()


@pytest.mark.parametrize(
    ("flags", "steps", "stop", "status"),
    [
        (["--func", "embed"], 1, "fixpoint", 0),
        (["--disable", "decompose_batch_norm"], 1, "fixpoint", 0),
        (["--max-steps", 2], 2, "fixpoint", 0),
        (["--max-steps", 1], 1, "limit", 1),
    ],
)
def test_flags_that_narrow_a_run(flags, steps, stop, status):
    result = cli("run", TOUR, "--rules", "batch-norm,l2-normalize", "--json", *flags)
    assert (len(result.json["steps"]), result.json["stop"], result.status) == (steps, stop, status)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", TOUR, "--rules", "batchnorm"], "did you mean batch-norm"),
        (["run", TOUR, "--rules", "absent.py"], "cannot read absent.py"),
        (["run", TOUR, "--rules", "batch-norm", "--disable", "x"], "no such rule"),
        (["run", TOUR, "--rules", "batch-norm", "--break", "cost:size"], "is no breakpoint"),
        (["run", TOUR, "--wrt", "0"], "goes with --grad"),
        (["grad", TOUR], "choose a function with --func"),
        (["grad", TOUR, "--func", "decay", "--wrt", "7"], "has 2 arguments"),
        (["grad", TOUR, "--func", "embed", "--wrt", "%axis"], "no gradient"),
        (["export", TOUR, "--rules", "batch-norm", "--step", 2, "-o", "a.svg"], "has 1 step\n"),
        (["export", TOUR, "-o", "a.jpg"], "must end in"),
        (["info", "absent.mlir"], "cannot read"),
        (["info", TOUR, "--part", 2], "has 1 part"),
        (["eval", TOUR, "--func", "decay", "--inputs", TOUR], "not an .npz"),
        (["why", TOUR, "--rules", "batch-norm", "--op", "%none"], "no op gives"),
        (["demo", "none"], "there is no demo"),
        (["exprot"], "neither a file nor"),
    ],
)
def test_bad_usage_is_explained(words, message):
    result = cli(*words)
    assert result.status == 2 and message in result.err


def test_grad_then_eval_gives_the_derivative():
    assert (
        cli("grad", write("f.mlir", EXP), "--lower", "--check", "--strict", "-o", "g.mlir").status
        == 0
    )
    x, dy = np.float32([-1, 0, 1, 2]), np.float32([1, 2, 3, 4])
    np.savez("in.npz", arg0=x, arg1=dy)
    assert (
        cli("eval", "g.mlir", "--func", "main_grad", "--inputs", "in.npz", "-o", "out.npz").status
        == 0
    )
    np.testing.assert_allclose(np.load("out.npz")["result0"], dy * np.exp(x) * (1 + x), atol=1e-6)


def test_a_missing_gradient_is_a_finding():
    result = cli(
        "grad",
        write("f.mlir", function("%a = Mystery %x; %b = Exp %a; %b")),
        "--json",
        "-o",
        "g.mlir",
    )
    assert (result.status, result.json["stop"]) == (1, "incomplete")
    assert "tf.Mystery" in result.err and "grad.vjp" in Path("g.mlir").read_text()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"x": np.ones(4)}, "have 'x'"), ({}, "lack arg0"), ({"arg0": np.ones(5)}, "has the shape 5")],
)
def test_eval_explains_wrong_inputs(arrays, message):
    np.savez("in.npz", **arrays)
    result = cli("eval", write("f.mlir", EXP), "--inputs", "in.npz")
    assert result.status == 2 and message in result.err


def test_eval_points_at_an_op_with_no_kernel():
    result = cli("eval", write("f.mlir", function("%a = Mystery %x; %a")))
    assert result.status == 2 and "f.mlir:2:3: error: tf.Mystery is unsupported" in result.err


def test_check_gives_a_witness_that_eval_reproduces():
    before, after = write("a.mlir", EXP), write("b.mlir", EXP.replace("Mul", "AddV2"))
    result = cli("check", before, after, "--json", "--witness", "w.npz")
    assert (result.status, result.json["verdict"]) == (1, "differs")
    cli("eval", after, "--inputs", "w.npz", "-o", "out.npz")
    np.testing.assert_array_equal(np.load("out.npz")["result0"], result.json["witness"]["after0"])
    assert cli("check", before, before, "--strict").status == 0


def test_a_rule_that_raises_is_shown_at_its_line():
    rules = write("r.py", RULES + "@rule(tf.Exp(x))\ndef broken(m):\n    return 1 / 0\n")
    result = cli("run", write("f.mlir", EXP), "--rules", rules, "-o", "out.mlir")
    assert result.status == 2 and "r.py:5:12: error: ZeroDivisionError" in result.err
    assert Path("out.mlir").read_text() == cli("print", "f.mlir").out


def test_a_rule_that_builds_invalid_ir_is_a_finding():
    rules = write("r.py", RULES + "@rule(tf.Exp(x))\ndef wrong(m):\n    return tf.Sum(m[x], [0])\n")
    result = cli("run", write("f.mlir", EXP), "--rules", rules, "--check", "--json")
    assert result.status == 1 and [step["verdict"] for step in result.json["steps"]] == ["invalid"]


def test_why_gives_the_values_that_failed():
    path = write("t.mlir", TOUR.read_text().replace("1.000000e-12", "1.0e-02"))
    attempts = cli("why", path, "--rules", "l2-normalize", "--json").json["attempts"]
    assert attempts[0]["op"] == "%unit" and "epsilon is 0.01" in attempts[0]["reason"]
    assert not any(attempt["matched"] for attempt in attempts)


def test_rules_lists_sources_and_roots():
    (rule,) = cli("rules", "batch-norm", "--json").json["rules"]
    assert (rule["root"], rule["runnable"], rule["missing"]) == ("tf.FusedBatchNormV3", True, [])
    assert re.fullmatch(r"packs/batch_norm.py:\d+", rule["source"])


def test_export_gives_the_same_bytes_each_time():
    for name in ("a.svg", "b.svg"):
        assert cli("export", TOUR, "--rules", "batch-norm", "--step", 1, "-o", name).status == 0
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()
    assert "decompose_batch_norm" in xml.dom.minidom.parse("a.svg").toxml()


@pytest.mark.parametrize("name", [name for name in demos() if name != "damage"])
def test_each_demo_of_one_file_runs_and_exports(name):
    words = demos()[name].words
    result = cli("run", *words, "--json")
    assert result.status == (name == "cycle"), result.err
    verdicts = {step["verdict"] for step in cli("run", *words, "--json", "--check").json["steps"]}
    assert verdicts - {"same", "edge"} == (
        {"differs"} if name in ("l2-bug", "lowering", "recording") else set()
    )
    assert bool(result.json["steps"]) or name == "why-not"
    if result.json["steps"]:
        step = 2 if name == "recording" else "all"
        assert cli("export", *words, "--step", step, "-o", "all.html").status == result.status


@needs_shared
def test_cost_gives_tfrts_own_figures():
    path = SHARED / "corpus/tensorflow/tfrt/tests/analysis/cost_analysis.mlir"
    lines = enumerate(path.read_text().split("\n"), 2)
    expected = {n: int(m.group(1)) for n, line in lines if (m := re.search(r"Cost: (\d+)", line))}
    assert len(expected) == 62
    assert {op["line"]: op["tfrt"] for op in cli("cost", path, "--json").json["ops"]} == expected


@needs_shared
def test_a_picture_names_a_file_that_is_not_text():
    assert cli("export", SHARED / "files/conv_net.int8.tflite", "-o", "a.svg").status == 0
    assert "conv_net.int8.tflite · @main" in Path("a.svg").read_text()
