"""Seeing the whole run, the whole model, and a finding."""

import re

import numpy as np

from irstep.rewrites.driver import greedy
from irstep.tui.panes.names import told_apart
from tests.tui.app.driving import demo, on_text, play
from tests.tui.app.models import PASSES, layered, log
from tests.tui.cli.running import cli, function, write

MEDIUM = (120, 40)


def footer(screen):
    return screen.splitlines()[-1]


def before_and_after(*names):
    banners = (f"{moment} {name}" for name in names for moment in ("Before", "After"))
    return "".join(f"// -----// IR Dump {each} (p) //----- //\n{layered(1)}" for each in banners)


@on_text(before_and_after("One", "Two"), size=MEDIUM)
async def test_the_time_between_two_passes_is_no_pass(app):
    assert "2 passes changed nothing" in app.screen
    screen = await app.click("changed nothing")
    assert "Two" in screen and "not dumped" not in screen


@on_text(PASSES, size=MEDIUM)
async def test_all_passes_are_listed_before_a_step_is_taken(app):
    screen = app.screen
    assert not app.session.timeline.steps and "passes changed nothing" in screen
    assert re.search(r"Squares +4 +\+32 =", screen) and re.search(r"Wrong\w*…? +1 +\S+ ≠", screen)
    assert "x first bad step" in footer(screen) and "Idle" not in screen
    assert "Idle" in await app.click("changed nothing")
    screen = await app.click("Squares")
    assert "steps 1 to 4" in screen and "this pass" in screen and "Square → Mul" in screen
    assert len(re.findall(r'- %s\d = "tf.Square"', screen)) == 4 and "− Square" in screen
    assert "step 4" in await app.press("escape A")
    screen = await app.press("c")
    assert "end to end ≠ differs" in screen and "blamed" in screen and "off by up to" in screen
    await app.press("Y")
    assert re.search(r"≠ differs.*before +after +error", app.app.clipboard, re.DOTALL)


@on_text(
    log(("A (a)", layered(1)), ("B Failed (b)", layered(1, "Mul")), ("C (c)", layered(1)[:300])),
    size=MEDIUM,
)
async def test_a_failed_pass_and_a_cut_off_log_show(app):
    assert "B failed" in app.screen.split("\n")[0] and re.search(r"▸ B +failed", app.screen)
    assert "✗ the log is cut off" in app.screen


def test_the_part_of_a_name_that_tells_it_apart_is_kept():
    names = [f"ConvertTFLiteQuantized{what}OpToStablehlo" for what in ("Add", "Mul", "Conv")]
    assert [told_apart(name, names, 16)[4:7] for name in names] == ["Add", "Mul", "Con"]


def test_a_stage_that_crashed_is_not_called_finished(scratch, monkeypatch):
    async def scenario(app):
        monkeypatch.setattr(greedy.RuleIndex, "at", lambda *_: 1 / 0)
        app.send("n")
        await app.until(lambda: "has a bug" in app.screen)
        monkeypatch.undo()
        screen = await app.press("n")
        assert "batch-norm broke off with an error" in screen and "no rule matches" not in screen

    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    play(scenario, *demo("tour"), size=(200, 24))


@on_text(layered(12), size=MEDIUM)
async def test_the_minimap_names_and_repeats(app):
    assert "batch.image" in app.screen and "net/embed" in app.screen
    assert "g gradient" in footer(app.screen) and "first bad" not in footer(app.screen)
    region = app.app.query_one("MinimapView").region
    column = lambda: [line[region.x] for line in app.screen.split("\n")[region.y : region.bottom]]  # noqa: E731
    assert column()[0] == "┃" and column()[-1] == "│"
    await app.click_at(region.x, region.bottom - 2)
    assert "layer_11" in await app.settle() and column()[0] == "│" and column()[-2] == "┃"
    assert "▼×2" in await app.press("Z")
    assert "▸ layer_* ×12 4 ops each" in await app.press("*")


@on_text(
    """func.func @main(%x: tensor<4xi32>) -> tensor<2xi32> {
      %c = some.constant dense<[7, 9]> : tensor<2xi32>
      %h:2 = "tf.Halves"(%x) : (tensor<4xi32>) -> (tensor<2xi32>, tensor<2xi32>)
      %d = "tf.Mix"(%h#1, %h#0, %c) : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      return %d : tensor<2xi32>
    }""",
    size=MEDIUM,
)
async def test_results_are_labelled_and_an_opaque_constant_shows_its_value(app):
    assert re.search("▼#1.*▼#0", app.screen) and "some.constant [7, 9]" in app.screen
    assert "gradient" not in footer(app.screen)


@on_text(
    function("%a = Exp %x; %a"),
    *("--inputs", "in.npz"),
    size=MEDIUM,
    files={"in.npz": lambda path: np.savez(path, arg0=np.float32([0, 0, 0, 1]))},
)
async def test_a_value_under_inputs_has_a_histogram(app):
    assert "Check" not in app.screen
    assert re.search(r"█ +█\n.* 1 +2\.72\n", await app.press("j"))


def test_the_witness_is_a_table_with_the_worst_element_first(scratch):
    async def scenario(app):
        for size in (MEDIUM, (80, 24)):
            await app.pilot.resize_terminal(*size)
            await app.settle()
            screen = await app.press("x")
            assert re.search(r"at +%x +before +after +error", screen)
            rows = re.findall(r"\[\d,\d\] +\S+ +(\S+) +(\S+) +(\S+)", screen)
            before, after, errors = np.float64(rows).T
            assert len(rows) == 6 and list(errors) == sorted(errors, reverse=True)
            assert np.allclose(abs(before - after), errors, atol=1e-3)
        await app.press("e enter enter")
        assert "0.7071068" in (scratch / "l2-bug-step-1.svg").read_text()

    play(scenario, *demo("l2-bug"), size=MEDIUM)


def test_export_check_shows_the_finding_and_exits_as_run_does(scratch):
    for name in ("bug.svg", "bug.html"):
        assert cli("export", *demo("l2-bug"), "--check", "-o", name).status == 1
        text = (scratch / name).read_text()
        assert "≠ differs" in text and re.search(r"before +after +error", text)
    unknown = write("a.log", log(("A (a)", layered(1)), ("B (b)", layered(1, last="Odd"))))
    for words, status in ((demo("tour"), 0), ([unknown], 3), ([unknown, "--strict"], 1)):
        exported = cli("export", *words, "--check", "-o", "out.svg")
        assert exported.status == cli("run", *words, "--check").status == status


def test_ops_are_counted_and_sizes_written_one_way(scratch):
    async def scenario(app):
        assert "54 ops" in app.screen and re.search(r"ops +54\n", app.screen)
        assert re.search(rf"bytes +{size}\n", app.screen)

    model = write("m.mlir", layered(12))
    *_, size, _, _, count = cli("cost", model).out.splitlines()[-1].split()
    assert re.fullmatch(r"\d\.\d+kB", size) and count == "54"
    assert "54 ops in 1 function" in cli("info", model).out
    play(scenario, model, size=MEDIUM)


@on_text(function("%x"), size=MEDIUM)
async def test_one_op_is_counted_in_the_singular(app):
    assert "1 op, 1 function" in app.screen
