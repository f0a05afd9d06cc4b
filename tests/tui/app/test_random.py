"""Random keys, clicks, drags and resizes. IRSTEP_RANDOM_RUNS=30 tries more seeds."""

import os
import random

import pytest
from textual import events

from irstep.tui.actions.table import BY_KEY
from tests.tui.app.driving import demo, play
from tests.tui.app.models import PASSES
from tests.tui.cli.running import write

KEYS = [*sorted(set(BY_KEY) - {"q", "E"}), *["enter", "escape", "n", "tab"] * 4]
SIZES = [(80, 24), (120, 40), (130, 25), (30, 8), (160, 50), (8, 3)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("IRSTEP_RANDOM_RUNS", "2"))))
def test_nothing_crashes(seed, scratch, monkeypatch):
    chance = random.Random(seed)

    def point(app):
        return chance.randrange(app.app.size.width), chance.randrange(
            max(1, app.app.size.height - 1)
        )

    async def scenario(app):
        for _ in range(10):
            for key in chance.choices(KEYS, k=5):
                app.send(key)
            act = chance.randrange(6)
            if act == 0:
                await app.pilot.resize_terminal(*chance.choice(SIZES))
            elif act == 1:
                await app.drag(point(app), point(app))
            elif act == 2:
                app.mouse(events.MouseScrollDown, *point(app))
            else:
                await app.click_at(*point(app))
            await app.settle()
        assert app.app.failure is None and not list(scratch.glob("irstep-crash-*"))

    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    inputs = [demo("tour"), [write("passes.log", PASSES)], demo("l2-bug"), demo("gradient")]
    play(scenario, *inputs[seed % len(inputs)], size=(120, 40))
