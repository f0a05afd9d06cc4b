"""The main screens against stored text. After a wanted change: IRSTEP_UPDATE_SNAPSHOTS=1 pytest."""

import os
import re
from pathlib import Path

import pytest

from tests.tui.app.driving import demo, play

SNAPSHOTS = Path(__file__).with_name("snapshots")
SCREENS = {
    "input": (demo("tour"), (160, 50), ""),
    "batch-norm": (demo("tour"), (160, 50), "n"),
    "batch-norm-small": (demo("tour"), (80, 24), "n"),
    "batch-norm-ascii": ((*demo("tour"), "--ascii"), (120, 36), "n"),
    "gradient": (demo("tour"), (160, 50), "n n n n n"),
    "inspector-and-text": (demo("tour"), (160, 50), "j j"),
    "help": (demo("tour"), (120, 50), "?"),
}


@pytest.mark.parametrize("name", SCREENS)
def test_screen(name):
    words, size, keys = SCREENS[name]
    stored = SNAPSHOTS / f"{name}.txt"

    async def look(app):
        screen = re.sub(r"\.py:\d+ *", lambda m: ".py".ljust(len(m.group())), await app.press(keys))
        if os.environ.get("IRSTEP_UPDATE_SNAPSHOTS"):
            stored.write_text(screen, encoding="utf-8")
        assert screen == stored.read_text(encoding="utf-8")
        assert screen.isascii() == ("--ascii" in words)

    play(look, *words, size=size)
