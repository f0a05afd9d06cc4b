"""Drives the real app under Textual's pilot, and reads what it painted."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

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
        deadline = time.monotonic() + _GIVE_UP_AFTER
        while not condition():
            assert self.app.failure is None, self.app.failure
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.002)

    def served(self):
        return self.app.frame is not None and self.app.frame.served == self.app.engine.posted

    async def settle(self):
        """Wait until keys, jobs, chores and checks are all done, and painted."""
        await self.pilot.pause(0)
        await self.until(lambda: self.served() and self.app.engine.idle.is_set())
        await self.pilot.pause(0)
        assert "has a bug" not in self.screen, self.screen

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
        await self.settle()
        return self.screen

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips) + "\n"


@asynccontextmanager
async def driving(*words, size=(160, 50), settle=True):
    arguments = parse_arguments([str(word) for word in words])
    app = IrstepApp(request_of(arguments), vars(arguments), None, arguments.ascii, arguments.theme)
    async with app.run_test(size=size) as pilot:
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
