"""The app on the other sources of steps: `.td` rules, dumps, two files and saved runs."""

from pathlib import Path

import pytest

from irstep.ir import to_text
from irstep.tui.cli.commands.demo import EXAMPLES
from tests.support import SHARED, needs_shared
from tests.tui.app.driving import demo, in_app, play
from tests.tui.cli.running import function, write

EXP = function("%a = Exp %x; %b = Mul %a %x; %b")


@in_app(*demo("tablegen"))
async def test_a_missing_helper_can_be_assumed(app):
    await app.press("c")
    steps = len(app.session.timeline.steps)
    assert "assume IsNeverNegative is true" in await app.press("R 'DropAbs enter")
    await app.click("is true")
    assert len(app.session.timeline.steps) == steps + 1 and "DropAbs" in app.screen


def test_what_if_runs_td_rules_in_the_other_order(scratch):
    rules = """def Inner : Pat<(TF_ExpOp $x), (TF_NegOp $x)>;
      def Outer : Pat<(TF_MulOp (TF_ExpOp $x), $y), (TF_SubOp $x, $y)>;"""

    async def scenario(app):
        assert "+ Neg" in await app.press("n")
        assert "+ Sub" in await app.press("y 'bottom-up enter")

    play(scenario, write("f.mlir", EXP), "--rules", write("r.td", rules))


def test_a_saved_td_file_is_reloaded(scratch):
    rule = "def Swap : Pat<(TF_ExpOp $x), ({} $x)>;\n"

    async def scenario(app):
        assert "+ Log" in await app.press("n") and "r.td:1" in app.screen
        write("r.td", rule.format("TF_SinOp"))
        await app.until(lambda: "+ Sin" in app.screen)

    play(scenario, write("f.mlir", EXP), "--rules", write("r.td", rule.format("TF_LogOp")))


def test_two_files_open_on_their_diff(scratch):
    async def scenario(app):
        assert "− Exp" in app.screen and "+ Log" in app.screen and "differs" in app.screen

    play(scenario, write("a.mlir", EXP), write("b.mlir", EXP.replace("Exp", "Log")))


def test_a_saved_run_opens_at_its_place_with_its_branches(scratch):
    texts = []

    async def save(app):
        await app.press("n y 'disable enter b 'cost enter S enter")
        texts.append(to_text(app.session.timeline.module))

    async def reopen(app):
        assert to_text(app.session.timeline.module) == texts[0]
        assert len(app.session.timeline.branches) == 2
        assert list(map(str, app.session.breakpoints)) == ["cost"]

    play(save, EXAMPLES / "tour.mlir", "--rules", "batch-norm,l2-normalize")
    assert Path("tour.irstep").exists()
    play(reopen, "tour.irstep")


@pytest.mark.oracle
@needs_shared
@in_app(SHARED / "dumps/tflite-converter")
async def test_rules_fork_from_a_replayed_state(app):
    await app.press("b 'rule:OptimizePass enter c p")
    assert "+ tfl.l2_normalization" in await app.press("r 'l2-normalize enter")
    assert "run l2-normalize after step" in app.screen
