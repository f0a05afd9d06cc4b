"""Drives the real app under Textual's pilot, and reads what it painted."""

import asyncio
import time
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key
from textual.screen import Screen

from irstep.tui.app import IrstepApp
from irstep.tui.cli.arguments import parse_arguments
from irstep.tui.cli.commands.demo import demos
from irstep.tui.cli.flags import request_of

_GIVE_UP_AFTER = 120


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def session(self):
        return self.app.engine.session

    async def until(self, condition):
        deadline, pause = time.monotonic() + _GIVE_UP_AFTER, 0.004
        while not condition():
            assert self.app.failure is None, self.app.failure
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(pause := min(1.3 * pause, 0.1))

    def served(self):
        app = self.app
        is_shown = app.snapshot is not None and app.snapshot.served == app.engine.posted
        return is_shown and app.engine.idle.is_set() and app.news.empty()

    def laid_out(self):
        """Textual rebuilds a widget after a refresh and in a batch, which no terminal shows."""
        app, screen = self.app, self.app.screen
        waiting = (node.message_queue_size for node in screen.walk_children(with_self=True))
        return not (
            app._batch_count or screen._callbacks or screen._layout_required or any(waiting)
        )

    async def settle(self):
        """Wait until keys, jobs, chores and checks are all done, and painted."""
        deadline = time.monotonic() + _GIVE_UP_AFTER
        while True:
            assert time.monotonic() < deadline, self.screen
            await self.until(self.served)
            snapshot = self.app.snapshot
            await self.pilot.pause(0)
            await self.pilot.pause(0)
            if self.served() and self.app.snapshot is snapshot and self.laid_out():
                break
        screen = self.screen
        assert "has a bug" not in screen and "cannot draw" not in screen, screen
        return screen

    @property
    def tabs(self):
        """The panes whose tabs are up."""
        docks = (dock for dock in self.app.main.panes.docks.values() if dock.region)
        return {dock.pane for dock in docks}

    def place(self, text):
        """The cell at which `text` first shows."""
        lines = self.screen.split("\n")
        return next((line.index(text), y) for y, line in enumerate(lines) if text in line)

    def mouse(self, kind, x, y):
        self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))

    async def click_at(self, x, y):
        self.mouse(events.MouseDown, x, y)
        self.mouse(events.MouseUp, x, y)
        await self.pilot.pause(0)

    async def drag(self, start, end):
        self.mouse(events.MouseDown, *start)
        for kind in (events.MouseMove, events.MouseUp):
            await self.pilot.pause(0)
            self.mouse(kind, *end)
        await self.pilot.pause(0)
        return await self.settle()

    async def click(self, text):
        await self.click_at(*self.place(text))
        return await self.settle()

    def send(self, key):
        character = " " if key == "space" else key if len(key) == 1 else None
        name = _character_to_key(key) if len(key) == 1 else key
        self.app.post_message(events.Key(name, character))

    async def press(self, keys):
        """Keys between spaces; `'text` types the text. They are sent with no wait between."""
        before, count = self.app.engine.posted, 0
        for word in keys.split():
            for key in word[1:] if word.startswith("'") else [word]:
                self.send(key)
                count += 1
        await self.until(lambda: self.app.engine.posted >= before + count)
        return await self.settle()

    @property
    def strips(self):
        visible_screen_stack.set(self.app._background_screens)
        with self.app._context():
            return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips) + "\n"


def _paint_if_behind(screen, paint=Screen._compositor_refresh):
    """The top screen is painted when a test reads it, and not at each change on the way there."""
    if screen is not screen.app.screen:
        paint(screen)


@asynccontextmanager
async def driving(*words, size=(160, 50), settle=True):
    arguments = parse_arguments([str(word) for word in words])
    app = IrstepApp(request_of(arguments), vars(arguments), None, arguments.ascii, arguments.theme)
    with patch.object(Screen, "_compositor_refresh", _paint_if_behind):
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = Driver(app, pilot)
            if settle:
                await driver.settle()
            yield driver


def demo(name):
    return demos()[name].words


def in_app(*words, size=(160, 50)):
    """Make a test of an `async def test(app)`, run in a temporary folder."""

    def decorate(scenario):
        def test(tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            play(scenario, *words, size=size)

        test.__name__ = scenario.__name__
        return test

    return decorate


def play(scenario, *words, size=(160, 50)):
    async def run():
        async with driving(*words, size=size) as driver:
            await scenario(driver)

    asyncio.run(run())


def on_text(text, *flags, size=(160, 50), files=None):
    def decorate(scenario):
        def test(tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            Path("in.mlir").write_text(text)
            for name, write in (files or {}).items():
                write(Path(name))
            play(scenario, "in.mlir", *flags, size=size)

        return test

    return decorate
