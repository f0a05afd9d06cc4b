"""Every key, pressed in the real app."""

import re
from pathlib import Path

import numpy as np

from irstep.ir import parse, to_text
from irstep.tui.actions.table import BY_KEY
from irstep.tui.session.graph import Mode
from tests.tui.app.driving import demo, in_app, on_text, play
from tests.tui.app.test_screens import SCENES
from tests.tui.cli.running import function

HERE = Path(__file__).parent
TOUR = demo("tour")
CHAIN = "\n".join(
    [
        "func.func @main(%v0: tensor<4xf32>) -> tensor<4xf32> {",
        *(
            f'%v{i + 1} = "tf.{("Exp", "Tanh")[i % 2]}"(%v{i}) : (tensor<4xf32>) -> tensor<4xf32>'
            f' loc("net/layer{i // 10}/op{i}")'
            for i in range(200)
        ),
        "return %v200 : tensor<4xf32> }",
    ]
)
CALLS = """
func.func @main(%x: tensor<f32>, %c: tensor<i1>) -> tensor<f32> {
  %a = "tf.Log"(%x) : (tensor<f32>) -> tensor<f32>
  %b = "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
  %d = "tf.Abs"(%a) : (tensor<f32>) -> tensor<f32>
  %e = "tf.AddV2"(%b, %d) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %f = call @twice(%e) : (tensor<f32>) -> tensor<f32>
  %g = "tf.IfRegion"(%c) ({
    %s = "tf.Sin"(%f) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%s) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%f) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
  return %g : tensor<f32>
}
func.func private @twice(%y: tensor<f32>) -> tensor<f32> {
  %z = "tf.AddV2"(%y, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %z : tensor<f32>
}
"""
RULE = '''
from irstep.rewrites import rule, tf, variables
(x,) = variables("x")

@rule(tf.Neg(x))
def negate(m):
    """-x → 0 - x"""
    return {}
'''
ENDLESS = """
from irstep.rewrites import any_op, rule, tf

@rule(any_op("tf.Exp"))
def count(m):
    return tf.Exp(m.root.operands[0], n=m.root.attr("n", 0) + 1)
"""


def selected(app):
    return app.session.graph.selected.result.name


def header(app):
    return app.screen.split("\n")[0]


def test_every_key_is_pressed_by_some_test():
    scripts = re.findall(r'press\(\s*"([^"]*)"', "".join(map(Path.read_text, HERE.glob("*.py"))))
    pressed = {
        key
        for script in [*scripts, *SCENES.values()]
        for key in script.replace("\\\\", "\\").split()
    }
    assert set(BY_KEY) - pressed == set()


@in_app(*TOUR)
async def test_stepping_forwards_and_back_restores_the_input(app):
    text = to_text(app.session.timeline.module)
    assert "− FusedBatchNormV3" in await app.press("n")
    assert "+ tfl.l2_normalization" in await app.press("n")
    assert "step 1 " in await app.press("p")
    assert "no rule matches any more" in await app.press("c")
    assert "lower_rsqrt_grad" in header(app)
    await app.press("C")
    assert "step 0" in header(app) and to_text(app.session.timeline.module) == text
    await app.press(": 3 enter N")
    assert "step 7 " in header(app)
    await app.press("P")
    assert "step 2 " in header(app)
    assert "only 8 steps" in await app.press(": 9 9 enter")
    assert "not a step's number" in await app.press(": q enter")


@in_app(*TOUR)
async def test_views_hide_one_side_and_move_nothing(app):
    both = await app.press("n")
    after = await app.press("space")
    before = await app.press("space")
    assert "− FusedBatchNormV3" not in after and "+ Rsqrt" in after
    assert "− FusedBatchNormV3" in before and "+ Rsqrt" not in before
    assert both.index("+ Rsqrt") == after.index("+ Rsqrt")
    assert both.index("− FusedBatchNormV3") == before.index("− FusedBatchNormV3")


@in_app(*TOUR)
async def test_breakpoints_stop_both_ways(app):
    await app.press("b 'rule:grad_Exp enter c")
    assert "grad_Exp" in header(app)
    await app.press("c C")
    assert "grad_Exp" in header(app)
    assert "now stop at op:tf.Div" in await app.press("b 'op:tf.Div enter")
    assert "cleared rule:grad_Exp" in await app.press("b enter")


@in_app(*TOUR)
async def test_an_ops_history(app):
    await app.press("/ 'FusedBatchNorm enter )")
    assert "step 1 erased this tf.FusedBatchNormV3" in app.screen
    await app.press("c / 'l2_normalization enter (")
    assert "step 2 made this tfl.l2_normalization" in app.screen


@in_app(*TOUR)
async def test_the_step_list_filters_and_groups(app):
    await app.press("c F 'grad_Mul enter")
    listed = "\n".join(line[:32] for line in app.screen.split("\n")[1:30])
    assert "grad_Mul" in listed and "grad_Exp" not in listed
    assert "×1" in await app.press("G")


@in_app(*demo("l2-bug"))
async def test_the_first_bad_verdict_and_its_witness(app):
    assert "≠ differs" in await app.press("x")
    await app.press("W 'w.npz enter")
    saved = np.load("w.npz")
    assert not np.allclose(saved["before0"], saved["after0"])


def test_steps_that_go_by_unchecked_are_told_and_checked_on_request(tmp_path, monkeypatch):
    async def scenario(app):
        screen = await app.press("c")
        assert "1 step unchecked until x · the end" in screen and "≠" not in screen
        assert "step 1 is the first that differs" in await app.press("x")

    monkeypatch.setattr("irstep.tui.session.verdicts._MOST_PENDING", 0)
    model, rules = tmp_path / "m.mlir", tmp_path / "r.py"
    model.write_text(function("%a = Neg %x; %b = Identity %a; %b"))
    rules.write_text(RULE.format("tf.Abs(m[x])"))
    play(scenario, model, "--rules", f"{rules},strip-identity")


@on_text(CALLS)
async def test_the_selection_follows_edges_calls_and_regions(app):
    await app.press("down")
    assert selected(app) == "%a"
    await app.press("j")
    first = selected(app)
    await app.press("h left")
    leftmost = selected(app)
    await app.press("l right")
    assert {leftmost, selected(app)} == {"%b", "%d"} and first in ("%b", "%d")
    await app.press("k")
    assert selected(app) == "%a"
    await app.press("J 'Abs enter")
    assert selected(app) == "%d"
    await app.press("K")
    assert selected(app) == "%a"
    await app.press("/ '%f enter enter")
    assert selected(app) == "%z" and "@twice  whole" in app.screen
    await app.press("backspace up")
    assert selected(app) == "%e"
    await app.press("/ '%g enter enter enter")
    assert selected(app) == "%s" and "IfRegion then" in app.screen
    assert "@twice  whole" in await app.press("s 'twice enter")


@on_text(CHAIN)
async def test_scrolling_searching_and_focusing(app):
    assert "top of 201 boxes" in app.screen
    assert "% of 201" in await app.press("pagedown pagedown")
    assert "top of" in await app.press("pageup pageup")
    assert "│ return │" in await app.press("end")
    assert "top of" in await app.press("home")
    assert "1 of 10" in await app.press("/ 'layer12/ enter")
    await app.press(". . ,")
    assert selected(app) == "%v122"
    boxes = lambda: len(app.session.graph.viewport.sheet.bands[0])  # noqa: E731
    await app.press("f")
    assert boxes() == 5
    await app.press("> > <")
    assert boxes() == 7
    await app.press("a")
    assert app.session.graph.mode is Mode.WHOLE and selected(app) == "%v122"
    assert "nothing has 'zebra'" in await app.press("/ 'zebra enter")


@on_text(CHAIN)
async def test_scopes_fold_into_one_box(app):
    assert "▸ layer0 10 ops" in await app.press("j z")
    assert "▸ layer0 10 ops" not in await app.press("enter")
    assert "21 boxes" in await app.press("Z")
    assert "201 boxes" in await app.press("Z")
    assert "▸ layer1 10 ops" in await app.press("o home down down enter")


@in_app(*TOUR)
async def test_zoom_folding_and_heat(app):
    assert "│ Relu │" in await app.press("-")
    assert "%relu: 1x8x8x4xf32" in await app.press("+ =")
    assert 'padding = "SAME"' in await app.press("+")
    assert "%image 1x8x8x3" in await app.press("- - u")
    assert "tfrt 0 ▁" in await app.press("H")
    assert "flops 0 ▁" in await app.press("H")


@in_app(*TOUR)
async def test_panes(app):
    assert "made by step 1" in await app.press("n i") and "op" in app.tabs
    assert "side by side" in await app.press("d")
    await app.press("t")
    assert "text" in app.tabs
    await app.press("t down")
    assert selected(app) == "%relu"
    assert "▾tfrt" in await app.press("escape T")
    assert "▾flops" in await app.press("T")
    assert "▲ step 1" in await app.press("escape $")
    await app.press("]")
    assert "diff" in app.tabs
    await app.press("[")
    assert "chart" in app.tabs
    await app.press("tab tab shift+tab m")
    assert app.tabs == {"steps"} and "[both]" not in app.screen
    assert "next step" in await app.press("escape ?")
    await app.press("escape ctrl+t")
    assert app.app.theme == "irstep-light"


@on_text(CALLS)
async def test_listed_packs_run_with_one_key(app):
    assert "Packs that match here" in app.screen and "legalize-hlo" in app.screen
    listed = sum(count > 0 for count in app.session.findings.matches.values())
    assert listed <= 5 and "step 0" in await app.press("9 8 7 6")
    await app.press("1 2 3 4 5")
    assert app.session.timeline.stages and app.session.timeline.position
    assert "run legalize-tfl after step 0" in await app.press("C r 'legalize-tfl enter")


@on_text(CHAIN)
async def test_a_gradient_is_asked_for_and_stepped(app):
    assert "vjp" in await app.press("g enter")
    assert "dy %dy is an argument" in await app.press("n")
    assert "fwd" in app.screen and "keeps" in app.screen
    assert "the forward op of tf.TanhGrad" in await app.press("v")
    assert selected(app) == "%v200"
    assert "the gradient of tf.Tanh" in await app.press("v")


@in_app(*demo("why-not"))
async def test_why_not(app):
    assert "0.16667" in await app.press("w") and "● " in app.screen
    assert "Nearest places" in await app.press("R enter")


@in_app(*TOUR)
async def test_what_if_forks_and_compares(app):
    assert "skip decompose_batch_norm after step 0" in await app.press("y enter")
    assert "fuse_l2" in header(app)
    assert "FusedBatchNormV3" in await app.press("B 'compare enter") and "ops -7" in app.screen
    await app.press("B 'given enter C n")
    assert "decompose_batch_norm" in header(app)
    assert "− step 0   + step 1" in await app.press("B 'another enter enter")


@in_app(*TOUR)
async def test_exports_and_saving(app):
    assert "wrote tour-step-1.svg" in await app.press("n e enter enter")
    assert "FusedBatchNormV3" in Path("tour-step-1.svg").read_text()
    await app.press("e 'view enter 'v.png enter e 'whole enter 'f.dot enter")
    assert Path("v.png").read_bytes()[1:4] == b"PNG" and "digraph" in Path("f.dot").read_text()
    await app.press("e 'all enter 'steps enter e 'FileCheck enter 't.mlir enter")
    assert len(list(Path("steps").glob("*.svg"))) == 8 and "CHECK" in Path("t.mlir").read_text()
    await app.press("e 'now enter 'now.mlir enter")
    assert "tf.FusedBatchNormV3" not in to_text(parse(Path("now.mlir").read_text()))
    assert "cannot write" in await app.press("e enter 'no/such/place.svg enter")
    assert "--before-grad batch-norm" in await app.press("e 'command enter")
    assert "wrote tour.irstep" in await app.press("escape S enter")


@on_text(CALLS, "--inputs", "in.npz", files={"in.npz": lambda p: np.savez(p, arg0=-1.0, arg1=True)})
async def test_the_first_nan(app):
    assert "this tf.Log is the first op to make a NaN" in await app.press("X")
    assert "1 NaN" in app.screen


@on_text(CALLS, "--rules", "r.py", files={"r.py": lambda p: p.write_text(RULE.format("0 - m[x]"))})
async def test_a_saved_rule_file_is_replayed_to_the_same_place(app):
    assert "+ Sub" in await app.press("n")
    assert "r.py:5" in await app.press("E")
    Path("r.py").write_text(RULE.format("m[x] *"))
    await app.until(lambda: "r.py:8:" in app.screen)
    assert "+ Sub" in app.screen
    Path("r.py").write_text(RULE.format("m[x] * -1"))
    await app.until(lambda: "+ Mul" in app.screen)
    assert "step 1" in header(app)


@on_text(CHAIN, "--rules", "r.py", files={"r.py": lambda p: p.write_text(ENDLESS)})
async def test_a_long_run_shows_progress_and_can_be_stopped(app):
    app.send("c")
    await app.until(lambda: "esc stops" in app.screen)
    app.send("?")
    await app.until(lambda: "next step" in app.screen and "Stepping" in app.screen)
    app.send("escape")
    app.send("escape")
    await app.until(lambda: "stopped at step" in app.screen)
    assert app.session.timeline.stop is None
    bar, target = app.app.query_one("ProgressBar"), app.session.timeline.position + 20_000
    for key in (":", *str(target), "enter"):
        app.send(key)
    await app.until(lambda: 0 < (bar.percentage or 0) < 1 and "━" in app.screen.splitlines()[-1])
    app.send("escape")
    await app.until(lambda: "━" not in app.screen.splitlines()[-1])


@in_app(*TOUR)
async def test_q_quits(app):
    assert "Find" in await app.press("/ q")
    await app.press("escape")
    app.send("q")
    await app.until(lambda: app.app.return_code == 0)


@on_text(CHAIN)
async def test_the_mouse_and_resizing(app):
    await app.click("Tanh")
    assert selected(app) == "%v2"
    await app.pilot.resize_terminal(80, 24)
    await app.settle()
    assert len(app.tabs) == 1 and "Tanh" in app.screen


@in_app(*TOUR)
async def test_the_palette_runs_any_action(app):
    await app.pilot.press("ctrl+p", *"next step")
    await app.until(lambda: "next step" in app.screen.partition("next step")[2])
    await app.pilot.press("enter")
    await app.until(lambda: app.session.timeline.position == 1)


@on_text(
    '"a.[bold]x[/]"() {"\\1B[31m" = "[red]\\1B[2J"} : () -> () loc("[b]/\\07")\n// -----\nbad('
)
async def test_input_stays_text_and_a_broken_part_is_listed(app):
    screen = await app.press("j")
    assert "a.[bold]x[/]" in screen and "\x1b" not in screen and "\x07" not in screen
    assert "part 2" in await app.press("s")
