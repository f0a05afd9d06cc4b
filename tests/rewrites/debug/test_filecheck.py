"""A step's test is small, and passes under the real FileCheck only while the rule is the same."""

import re
import shlex
import shutil
import subprocess

import pytest

from irstep.ir import IrstepError, parse
from irstep.rewrites.debug.filecheck import step_as_test
from irstep.rewrites.planning.plan import Plan
from irstep.tui.cli import main
from tests.rewrites.programs import RULES, T, program, timeline_of
from tests.support import ROOT

FILECHECK = next(filter(None, map(shutil.which, ["FileCheck", "FileCheck-22"])), None)
needs_filecheck = pytest.mark.skipif(FILECHECK is None, reason="FileCheck is not installed")
EXAMPLES = ROOT / "examples"
TOUR = (EXAMPLES / "tour.mlir").read_text()
HEAD = 'from irstep.rewrites import *\nx, y = variables("x y")\n'


def exported(text, **plan):
    timeline = Plan(**plan).timeline(parse(text))
    while timeline.forward():
        stage = timeline.stages[timeline.branch.stage_of(timeline.position)]
        yield step_as_test(timeline, shlex.join(["--rules", stage.name]))


@pytest.fixture
def passes(tmp_path, capsys):
    """Does what lit does with the RUN line."""

    def run(test):
        path = tmp_path / "test.mlir"
        path.write_text(test)
        line = re.fullmatch(
            r"// RUN: (not )?irstep (.*?)( 2>&1)? \| FileCheck %s", test.split("\n")[0]
        )
        status = main([str(path) if word == "%s" else word for word in shlex.split(line[2])])
        out, err = capsys.readouterr()
        checked = subprocess.run([FILECHECK, path], input=out + err * bool(line[3]), text=True)
        return bool(status) == bool(line[1]) and checked.returncode == 0

    return run


def test_the_test_has_only_what_the_step_needs():
    timeline = timeline_of(program("e = Exp a", "q = Mul e e", "r = Relu q"), RULES)
    timeline.forward()
    name = "[-a-zA-Z0-9_$.]+"
    assert step_as_test(timeline, "--rules mine.py").split("\n") == [
        "// RUN: irstep run %s --rules mine.py -o - | FileCheck %s",
        "// square",
        "",
        f"// CHECK:      func.func @main(%[[V0:{name}]]: {T}) -> {T} {{",
        f'// CHECK-NEXT:   %[[V1:{name}]] = "tf.Square"(%[[V0]]) : ({T}) -> {T}',
        f"// CHECK-NEXT:   return %[[V1]] : {T}",
        "// CHECK-NEXT: }",
        f"func.func @main(%e: {T}) -> {T} {{",
        f'  %q = "tf.Mul"(%e, %e) : ({T}, {T}) -> {T}',
        f"  return %q : {T}",
        "}",
        "",
    ]
    assert timeline.position == 1


def test_step_0_has_no_test():
    with pytest.raises(IrstepError, match="step 0 is the input"):
        step_as_test(timeline_of(program("q = Mul a a"), RULES), "")


@needs_filecheck
def test_every_step_of_the_tour_passes(passes):
    before = ("batch-norm", "l2-normalize")
    tests = list(exported(TOUR, before_grad=before, grad=True, function="decay", lower=True))
    assert len(tests) > 6 and all(map(passes, tests))


@needs_filecheck
def test_it_fails_once_the_rule_changes(passes, tmp_path):
    rules, text = (
        tmp_path / "my rules.py",
        HEAD + "@rule(tf.Sub(x, y))\ndef r(m): return m[x] + -m[y]",
    )
    rules.write_text(text)
    odd = '{a = dense<[[1, 2]]> : tensor<1x2xi32>, b = "{{%x[[", c = [{d = {}}]}'
    source = program("s = Sub a b").replace("(%a, %b)", f"(%a, %b) {odd}")
    (test,) = exported(source, rules=(str(rules),))
    assert passes(test)
    rules.write_text(text.replace("m[x] + -m[y]", "m[y] + -m[x]"))
    assert not passes(test)


@needs_filecheck
def test_brackets_in_the_output_are_not_patterns(passes, tmp_path):
    rules = tmp_path / "mine.py"
    made = 'tf.Abs(m[x], a=[[1], [2]], b="{{%x[[y]]}}")'
    rules.write_text(HEAD + f"@rule(tf.Neg(x))\ndef r(m):\n  'CHECK: no'\n  return {made}")
    assert passes(*exported(program("n = Neg a"), rules=(str(rules),)))


@needs_filecheck
def test_a_cycle_and_a_fault_are_tests_that_expect_to_fail(passes, tmp_path):
    cycle = next(exported(program("s = Sub a b"), rules=(str(EXAMPLES / "cycle.py"),)))
    (tmp_path / "mine.py").write_text(HEAD + "@rule(tf.Neg(x))\ndef r(m): return 1 / 0")
    (fault,) = exported(program("n = Neg a"), rules=(str(tmp_path / "mine.py"),))
    assert all(test.startswith("// RUN: not ") and passes(test) for test in (cycle, fault))
