"""`irstep audit` as a user runs it."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.tui.cli.running import cli, write

SLIPS = Path(__file__).with_name("slips.py")
pytestmark = pytest.mark.usefixtures("scratch")


def audited(*words, rules=SLIPS):
    result = cli("audit", rules, "--jobs", 1, "--effort", 0.1, "-o", "out", "--json", *words)
    return result.status, result.json["rules"]


def test_a_finding_is_a_program_with_a_command_a_witness_and_a_picture():
    status, (rule,) = audited("--rule", "NEGATIVE_const")
    assert (status, rule["name"], rule["verdict"]) == (1, "wrong_for_negative_constants", "differs")
    assert rule["fired"] >= 1 and rule["hidden_by"] == []
    again = cli(*shlex.split(rule["command"])[1:])
    assert again.status == 1 and "wrong_for_negative_constants: differs" in again.out
    drawn = "".join(ElementTree.parse(rule["picture"]).getroot().itertext())
    assert "differs" in drawn and "tf.Relu" in drawn
    witness = np.load(rule["witness_file"])
    assert witness["arg0"].size == 1 and witness["before0"] != witness["after0"]


def test_the_witness_holds_the_programs_arguments_and_not_the_steps():
    text = "def Second : Pat<(TF_SubOp (TF_NegOp $a), $b), (TF_AddV2Op $b, $a)>;"
    _, (rule,) = audited(rules=write("rule.td", text))
    ran = cli("eval", rule["reproducer"], "--inputs", rule["witness_file"], "-o", "ran.npz")
    assert ran.status == 0
    assert np.array_equal(np.load("ran.npz")["result0"], np.load(rule["witness_file"])["before0"])


@pytest.mark.parametrize(
    ("part", "verdict", "status", "strict", "reason"),
    [
        ("right", "same", 0, 0, "agrees on every probe"),
        ("never", "untested", 3, 1, "x is a string"),
        ("no_kernel", "unknown", 3, 1, "irstep has no kernel for my.twice"),
        ("raises", "unknown", 2, 2, "the pattern binds no value to y"),
    ],
)
def test_exit_statuses_are_those_of_check(part, verdict, status, strict, reason):
    found, (rule,) = audited("--rule", part)
    assert (found, rule["verdict"]) == (status, verdict) and reason in rule["reason"]
    assert (rule["fired"] == 0) == (verdict == "untested")
    assert (rule["reproducer"] is None) == (part != "raises")
    assert audited("--rule", part, "--strict")[0] == strict


def test_a_finding_outweighs_an_untested_rule():
    result = cli(
        "audit",
        SLIPS,
        "--rule",
        "never",
        "--rule",
        "Square",
        "--effort",
        0.1,
        "--jobs",
        1,
        "-o",
        "out",
    )
    assert result.status == 1
    assert "never_fires  untested  x is a string" in result.out
    assert result.out.endswith("2 rules: 1 differs, 1 untested\n")


def test_a_rule_that_lacks_a_helper_is_untested():
    text = """def Odd : Constraint<CPred<"IsOdd($0)">>;
    def Fold : Pat<(TF_NegOp $x), (replaceWithValue $x), [(Odd $x)]>;"""
    status, (rule,) = audited(rules=write("rule.td", text))
    assert (status, rule["verdict"], rule["reason"]) == (3, "untested", "it lacks IsOdd")
    assert audited("--assume", "IsOdd=true", rules="rule.td")[1][0]["verdict"] == "differs"


def test_a_finding_that_another_rule_hides_says_so():
    text = """def A : Pat<(TF_NegOp (TF_NegOp $x)), (replaceWithValue $x)>;
    def B : Pat<(TF_NegOp (TF_NegOp $x)), (TF_AbsOp $x)>;"""
    _, (rule,) = audited("--rule", "B", rules=write("rule.td", text))
    assert rule["hidden_by"] == ["A"] and cli(*shlex.split(rule["command"])[1:]).status == 1


def test_a_pack_is_audited():
    status, rules = audited("--rule", "fuse_l2_rsqrt", rules="l2-normalize")
    assert status == 1 and rules[0]["verdict"] == "differs"


def test_files_of_the_user_are_kept_and_those_of_an_earlier_audit_replaced():
    Path("out").mkdir()
    write("out/grad_Square.mlir", "mine")
    paths = [audited("--rule", "Square")[1][0]["reproducer"] for _ in range(2)]
    assert paths == ["out/grad_Square-2.mlir"] * 2
    assert Path("out/grad_Square.mlir").read_text() == "mine"


def test_the_seed_alone_decides_and_a_terminal_shows_progress():
    words = ("--rule", "constants", "--rule", "right", "--seed", "7")
    command = [Path(sys.executable).with_name("irstep"), "audit", SLIPS, *words]
    screen, terminal = pty.openpty()
    shared = subprocess.run(
        [*command, "--jobs", "2", "--effort", "0.1", "-o", "out", "--json"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"PYTHONHASHSEED": "1", "TERM": "xterm"},
        timeout=120,
    )
    os.close(terminal)
    assert b"auditing" in os.read(screen, 4096)
    os.close(screen)
    assert json.loads(shared.stdout)["rules"] == audited(*words)[1]
    assert audited(*words[:-1], 8) != audited(*words)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.td"], "absent.td"),
        (["absent.py"], "absent.py"),
        (["l2-normalise"], "l2-normalize"),
        (["bad.td"], "bad.td:1:"),
        (["bad.py"], "bad.py:1:"),
        (["empty.py"], "declares no rule"),
        ([SLIPS, "--rule", "rases"], "no rule's name holds that"),
        ([SLIPS, "-o", "bad.td"], "a folder is needed"),
        ([SLIPS, "--seed", "x"], "needs a whole number"),
    ],
)
def test_bad_input_is_an_error(words, message):
    for name, text in (
        ("bad.td", "def A : Pat<(TF_NegOp $x);"),
        ("bad.py", "def"),
        ("empty.py", ""),
    ):
        write(name, text)
    result = cli("audit", *words)
    assert result.status == 2 and message in result.err and not result.out


def test_what_a_rule_puts_for_an_unused_result_is_no_finding():
    text = """def Best : Pattern<(TF_TopKV2Op:$top $x, $k, $sorted),
        [(TF_TopKV2Op:$new__0 $x, $k, $sorted), (replaceWithValue $k)], [(Unused:$top__1)]>;"""
    unused = 'def Unused : Constraint<CPred<"$_self.use_empty()">>;\n'
    _, (rule,) = audited("--effort", 0.3, rules=write("rule.td", unused + text))
    assert rule["verdict"] == "same", rule["reason"]


def test_a_rule_whose_result_cannot_always_be_built_does_not_pass():
    text = """def IsWide : NativeCodeCall<
        "$_builder.getBoolAttr(cast<RankedTensorType>($0.getType()).getDimSize(1) > 9)">;
    def Keep : Pat<(TF_CastOp $x, ConstBoolAttrTrue), (TF_CastOp $x, (IsWide $x))>;"""
    status, (rule,) = audited("--effort", 0.3, rules=write("rule.td", text))
    assert (status, rule["verdict"]) == (3, "unknown") and rule["fired"]
    assert "C++ leaves undefined" in rule["reason"]
