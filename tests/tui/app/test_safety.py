"""The app loses nothing, and answers whatever a user's code does."""

import tempfile
import threading
from pathlib import Path

import pytest

from irstep.ir import to_text
from irstep.tui.actions import saving
from irstep.tui.draw.export import files as export
from tests.tui.app.driving import play
from tests.tui.cli.running import cli, function, write

MODEL = function("%a = Neg %x; %b = Neg %a; %b")
RULES = """import pathlib, threading, time
from irstep.rewrites import condition, gradient, rule, tf, variables
(x,) = variables("x")
def hang(place):
    if pathlib.Path(place).exists():
        {}
hang("import")
@condition("ready")
def ready(m):
    hang("condition")
    return True
@rule(tf.Neg(x), where=[ready])
def drop(m):
    if pathlib.Path("builder").exists():
        m.editor.erase(m.root.result.users[0])
    hang("builder")
    return 0 - m[x]
@gradient("tf.Neg", wrt=lambda op: hang("wrt") or [0])
def negated(op, dy):
    hang("derivative")
    return [-dy]
"""
LOOP, SLEEP, WAIT = "while True: pass", "time.sleep(1e6)", "threading.Event().wait()"
SMALL = {"size": (80, 24)}


@pytest.fixture(autouse=True)
def files(scratch):
    write("m.mlir", MODEL)
    write("r.py", RULES.format(LOOP))


def with_rules(scenario, *words):
    play(scenario, "m.mlir", *(words or ("--rules", "r.py")), **SMALL)


async def stuck(app, key):
    app.send(key)
    await app.until(lambda: "working…" in app.screen and "esc stops" in app.screen)


@pytest.mark.parametrize(
    ("place", "how"), [("condition", LOOP), ("builder", SLEEP), ("builder", WAIT)]
)
def test_escape_stops_a_rule_and_the_step_can_be_taken_later(place, how):
    async def scenario(app):
        before = to_text(app.session.timeline.module)
        Path(place).touch()
        await stuck(app, "n")
        assert "stopped your code at r.py:" in await app.press("n p n escape")
        assert to_text(app.session.timeline.module) == before and not app.session.timeline.steps
        Path(place).unlink()
        assert "step 2 of 2" in await app.press("c")
        assert not any(step.fault for step in app.session.timeline.steps)

    write("r.py", RULES.format(how))
    with_rules(scenario)


def test_a_stopped_loop_does_not_go_on_in_the_background():
    async def scenario(app):
        Path("condition").touch()
        earlier = set(threading.enumerate())
        await stuck(app, "w")
        started = set(threading.enumerate()) - earlier
        await app.press("escape")
        await app.until(lambda: started and not any(thread.is_alive() for thread in started))

    with_rules(scenario)


@pytest.mark.parametrize("place", ["wrt", "derivative"])
def test_escape_stops_a_gradient(place):
    async def scenario(app):
        Path(place).touch()
        await stuck(app, "c")
        assert "stopped your code" in await app.press("escape")
        Path(place).unlink()
        await app.press("c")
        assert app.session.timeline.stop.reason.value == "fixpoint"
        assert [step.cause.rule for step in app.session.timeline.steps].count("grad_Neg") == 2

    with_rules(scenario, "--grad", "--gradients", "r.py")


def test_escape_stops_a_file_that_never_loads():
    async def scenario(app):
        Path("import").touch()
        await app.press("r 'r.py")
        await stuck(app, "enter")
        assert "stopped your code at r.py:7" in await app.press("escape")
        Path("import").unlink()
        assert "step 1" in await app.press("r 'r.py enter")

    play(scenario, "m.mlir", **SMALL)


def test_q_answers_in_a_rule_that_never_returns():
    async def scenario(app):
        Path("builder").touch()
        app.send("n")
        app.send("q")
        await app.until(lambda: app.app.return_code == 0)

    with_rules(scenario)


def test_a_file_is_replaced_only_after_a_yes():
    async def scenario(app):
        assert "Replace m.irstep?" in await app.press("S enter")
        await app.press("enter S enter n enter S enter escape")
        assert Path("m.irstep").read_text() == "old"
        assert "wrote m.irstep" in await app.press("S enter y enter")
        assert cli("info", "m.irstep").status == 0
        assert "cannot write" in await app.press(f"S '{'x' * 300} enter")
        assert "wrote steps" in await app.press("e 'all enter 'steps enter")
        assert "Replace the export in steps?" in await app.press("e 'all enter 'steps enter")

    write("m.irstep", "old")
    with_rules(scenario)


def test_an_input_is_not_written_over():
    async def scenario(app):
        await app.press("r 'r.py enter")
        for keys in ("S 'm.mlir", "S './r.py", "e 'FileCheck enter 'm.mlir", "e 'now enter 'r.py"):
            assert "will not write" in await app.press(f"{keys} enter")
        assert Path("m.mlir").read_text() == MODEL
        assert "wrote m.mlir" in await app.press("e 'now enter 'm.mlir enter y enter")
        assert "tf.Sub" in Path("m.mlir").read_text()

    play(scenario, "m.mlir", **SMALL)


def test_a_saved_run_is_offered_another_name():
    async def scenario(app):
        assert "wrote m-new.irstep" in await app.press("S enter")

    cli("run", "m.mlir", "--save", "m.irstep")
    play(scenario, "m.irstep", **SMALL)


def test_unsaved_branches_are_asked_about():
    async def scenario(app):
        assert "1 branch is not saved. Quit anyway?" in await app.press("y enter q")
        await app.press("enter")
        await app.pilot.press("ctrl+c")
        await app.until(lambda: "q quits anyway" in app.screen)
        await app.press("S enter")
        assert app.app.return_code is None
        app.send("q")
        await app.until(lambda: app.app.return_code == 0)

    with_rules(scenario)


def test_unsaved_branches_are_asked_about_before_another_part_opens():
    async def scenario(app):
        assert "Open part 2 anyway?" in await app.press("y enter s down enter")
        assert "part 2 of 2" in await app.press("y enter")

    write("m.mlir", f"{MODEL}// -----\n{MODEL}")
    with_rules(scenario)


def test_escape_skips_a_rule_that_is_tried_on_a_pass():
    async def scenario(app):
        await stuck(app, "n")
        assert "step 1" in await app.press("escape")

    states = MODEL, function("%a = Exp %x; %b = Neg %a; %b")
    write("m.mlir", "".join(f"// -----// IR Dump After A (a) //----- //\n{s}\n" for s in states))
    Path("condition").touch()
    with_rules(scenario)


def test_a_running_export_is_asked_about_and_can_be_stopped(monkeypatch):
    begun, go_on = threading.Event(), threading.Event()

    def slowly(*arguments, **keywords):
        begun.set()
        go_on.wait()
        real(*arguments, **keywords)

    async def scenario(app):
        await app.press("e 'all enter")
        app.send("enter")
        await app.until(begun.is_set)
        app.send("q")
        await app.until(lambda: "m.html is still being written" in app.screen)
        app.send("escape")
        await app.until(app.app.engine.wants_stop)
        go_on.set()
        await app.settle()
        assert "stopped" in app.screen and not Path("m.html").exists()

    real = export.export_steps
    monkeypatch.setattr(export, "export_steps", slowly)
    with_rules(scenario)


def test_a_crash_names_the_file_with_its_traceback(monkeypatch, scratch):
    async def scenario(app):
        app.send("S")
        await app.until(lambda: "has a bug" in app.screen)
        (kept,) = scratch.glob("irstep-crash-*")
        assert str(kept) in app.screen and "ZeroDivisionError" in kept.read_text()
        assert "step 1" in await app.press("n")

    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(saving, "_stem", lambda session: 1 / 0)
    play(scenario, "m.mlir", "--rules", "r.py", size=(240, 30))
