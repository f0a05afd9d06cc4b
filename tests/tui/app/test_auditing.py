"""`U` audits the step's rule, and the Check pane tells a lucky step from a right one."""

import tempfile
import threading
from pathlib import Path

import pytest

from irstep.rewrites.audit import search
from tests.tui.app.driving import on_text

MODEL = """
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %c = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %y = "tf.AddV2"(%x, %c) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
"""
RULES = """
import time
from irstep.rewrites import condition, const, rule, tf, variables
x, c = variables("x c")
@condition("it suits")
def suits(m):
    {}
@rule(tf.AddV2(x, const(c)), where=[suits])
def drop_add(m):
    return m[x]
"""
ALIKE = "m[x].type == m.root.result.type"
WRONG, RIGHT = f"return {ALIKE}", f"return {ALIKE} and not m.array(c).any()"


@pytest.fixture(autouse=True)
def short_audits(tmp_path, monkeypatch):
    short = search.Budget(draws=100, programs=4, checks=1, shrinks=4)
    monkeypatch.setattr(search, "Budget", lambda: short)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def with_rule(test, size=(160, 50)):
    files = {"r.py": lambda path: path.write_text(RULES.format(test))}
    return on_text(MODEL, "--rules", "r.py", files=files, size=size)


def words(app):
    """Those of the panes at the right, whose lines wrap."""
    return " ".join(" ".join(x.rpartition("│")[2] for x in app.screen.split("\n")).split())


@with_rule(WRONG)
async def test_a_lucky_step_is_noted_and_its_counterexample_opens_and_closes(app):
    assert "the input has no rule to audit" in await app.press("U")
    await app.press("n")
    assert "= same" in words(app) and "the rule is wrong with other values in %c" in words(app)
    await app.press("p y enter B enter n")
    screen = await app.press("U")
    assert "counterexample.mlir · step 1 · drop_add" in screen and "≠ differs" in screen
    assert "Witness" in screen and Path(app.session.run.request.input).is_file()
    assert "1 branch is not saved" in await app.press("q")
    screen = await app.press("escape U")
    assert "in.mlir · step 1 · drop_add" in screen and len(app.session.timeline.branches) == 2


@with_rule(RIGHT)
async def test_a_rule_that_asks_for_its_constant_is_not_lucky_and_passes(app):
    await app.press("n")
    assert "= same" in words(app) and "only for these constants" not in words(app)
    screen = await app.press("U")
    assert (
        "The audit of drop_add" in screen and "on 4 drawn programs, and no counterexample" in screen
    )


@with_rule("return m[x].type.shape == (3,) and m.root.result.name == '%y'", size=(80, 24))
async def test_the_instance_with_other_constants_serves_where_no_drawn_program_does(app):
    screen = await app.press("n U")
    assert "counterexample.mlir" in screen and "≠ differs" in screen


@with_rule("return m.root.result.name == '%y' and not m.array(c).any()")
async def test_a_rule_that_never_fires_is_untested_with_its_obstacle(app):
    screen = await app.press("n U")
    assert "untested" in screen and "stood in the way: it suits" in screen


@with_rule("while m.root.result.name != '%y': time.sleep(0.01)\n    return True")
async def test_escape_stops_an_audit_even_within_the_users_code(app):
    await app.press("n")
    app.send("U")
    await app.until(lambda: "auditing drop_add" in app.screen)
    assert "stopped at step 1" in await app.press("escape")
    await app.until(lambda: all(each.name != "apart" for each in threading.enumerate()))
    assert "in.mlir · step 0" in await app.press("p")


WRONG_GRADIENT = """
from irstep.rewrites import gradient
@gradient("tf.AddV2")
def add(op, dy):
    return [dy * op.operands[0], dy]
"""


@on_text(
    MODEL, "--grad", "--gradients", "g.py", files={"g.py": lambda p: p.write_text(WRONG_GRADIENT)}
)
async def test_a_gradient_rule_is_audited_but_not_the_skeleton(app):
    assert "this step is the work of irstep itself" in await app.press("n U")
    screen = await app.press("n U")
    assert "counterexample.mlir · step 2 · grad_AddV2" in screen and "≠ differs" in screen
