"""The main screens against stored text. After a wanted change: IRSTEP_UPDATE_SNAPSHOTS=1 pytest.

Under each screen stands a checksum of its colours in each theme.
"""

import os
import re
import zlib
from pathlib import Path

import pytest

from tests.tui.app.driving import demo, play
from tests.tui.app.models import PASSES
from tests.tui.cli.running import write

SNAPSHOTS = Path(__file__).with_name("snapshots")
SCENES = {
    "model": "H * M M",
    "histogram": "Z / 'embed/Mul enter i",
    "pass": "escape escape n A",
    "finding": "x",
    "dialog": "e",
}


def compare(name, text):
    stored = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("IRSTEP_UPDATE_SNAPSHOTS"):
        stored.write_text(text, encoding="utf-8")
    assert text == stored.read_text(encoding="utf-8")


def colours(app):
    cells = [(str(part.style), len(part.text)) for strip in app.strips for part in strip]
    checksum = zlib.crc32("".join(style * size for style, size in cells).encode())
    return f"{app.app.theme}: {checksum:08x}\n"


async def settled_colours(app):
    """A new theme reaches the screen behind a dialog some messages later than the dialog."""
    seen = []
    while len(seen) < 3 or len(set(seen[-3:])) > 1:
        await app.pilot.pause(0.02)
        seen.append(colours(app))
    return seen[-1]


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 60)], ids=str)
def test_screens(size, scratch, monkeypatch):
    async def look(app):
        shown = []
        for name, keys in SCENES.items():
            await app.press(keys)
            app.app.clear_notifications()
            screen, first = await app.settle(), await settled_colours(app)
            app.app.theme = "irstep-light" if app.app.current_theme.dark else "irstep-dark"
            assert await app.settle() == screen
            both = sorted([first, await settled_colours(app)])
            shown.append(f"== {name}\n{screen}{''.join(both)}")
        compare("{}x{}".format(*size), "".join(shown))

    monkeypatch.delenv("NO_COLOR", raising=False)
    play(look, write("passes.log", PASSES), size=size)


def test_ascii():
    async def look(app):
        screen = re.sub(r"\.py:\d+ *", lambda m: ".py".ljust(len(m[0])), await app.press("n"))
        compare("batch-norm-ascii", screen)
        assert screen.isascii() and (await app.press("?")).isascii()
        assert (await app.press("escape o T e")).isascii()

    play(look, *demo("tour"), "--ascii", size=(120, 36))
