"""Editing in dialogs, the mouse, copying, and arranging the panes."""

import asyncio
import re
from pathlib import Path

from textual import events

from irstep.tui.cli.commands.demo import demos
from irstep.tui.remembering import RECENT, recall, remember
from irstep.tui.screens.start import Start
from tests.tui.app.driving import Driver, demo, in_app, on_text, play
from tests.tui.app.models import layered

TOUR = demo("tour")


@in_app(*TOUR, size=(80, 24))
async def test_typed_text_can_be_edited_recalled_and_completed(app):
    assert "'Relu': 1 of 1" in await app.press("/ 'Rlu left left e enter")
    assert "'Relu': 1 of 1" in await app.press("/ 'Conv enter / up enter")
    Path("pictures").mkdir()
    assert "wrote tour-2.irstep" in await app.press("S end" + " left" * 7 + " '-2 enter")
    await app.press("S 'pic tab")
    app.app.post_message(events.Paste("a [b].irstep"))
    assert "step 1" in await app.press("enter n")
    assert Path("pictures/a [b].irstep").exists()
    assert recall(RECENT) == [TOUR[0]]


@in_app(*TOUR, size=(120, 40))
async def test_the_footer_tabs_rows_and_options_take_clicks(app):
    assert "step 1" in await app.click("n next")
    await app.click("Text")
    assert "text" in app.tabs and app.app.snapshot.focus == "text"
    assert "step 0" in await app.click("input")
    await app.press("escape e")
    assert "Export the whole function to" in await app.click("the whole function")


@in_app(*TOUR, size=(120, 40))
async def test_ir_is_copied_by_a_key_or_by_a_drag(app):
    await app.press("n Y")
    assert app.app.clipboard.startswith('- %norm:6 = "tf.FusedBatchNormV3"')
    assert app.app.screen.query_one("Toast").region.contains(*app.place("copied the diff"))
    x, y = app.place('"tf.Rsqrt"')
    await app.drag((x, y), (x + 7, y + 1))
    assert app.app.clipboard.startswith('"tf.Rsqrt"(%1) : (tensor<4xf32>) -> tensor<4xf32>\n+ %3')
    await app.press("escape / 'Relu enter Y")
    assert app.app.clipboard.startswith('%relu = "tf.Relu"(%7)')


@in_app(*TOUR, size=(120, 40))
async def test_panes_are_resized_and_hidden(app):
    await app.press("n")
    edge, top = app.place("│")[0], app.place("Diff")[1]
    await app.press("tab } } {")
    assert app.place("│")[0] == edge + 4
    await app.drag((edge + 4, 5), (22, 5))
    await app.drag((100, top), (100, top - 5))
    assert (app.place("│")[0], app.place("Diff")[1]) == (22, top - 5)
    assert "Steps" not in await app.press("\\")
    assert "Steps" in await app.press("\\")


def test_the_start_screen_offers_recent_files_demos_and_the_folder(scratch):
    async def pick(*keys):
        start = Start({n: (d.about, d.words) for n, d in demos().items()}, None, False, "dark")
        async with start.run_test(size=(120, 30)) as pilot:
            app = Driver(start, pilot)
            await app.until(lambda: "here.mlir" in app.screen)
            assert "gone" not in app.screen
            await pilot.press(*keys)
        return list(start.return_value)

    for name in ("here.mlir", ".old.mlir"):
        Path(name).touch()
    for name in (".old.mlir", "gone.mlir"):
        remember(RECENT, str(scratch / name))
    assert asyncio.run(pick("enter")) == [str(scratch / ".old.mlir")]
    assert asyncio.run(pick(*"l2-b", "enter")) == list(demo("l2-bug"))
    assert asyncio.run(pick("tab", "down", "enter")) == [str(scratch / "here.mlir")]


@on_text(layered(30), size=(120, 40))
async def test_scrollbars_move_the_graph_and_a_pane(app):
    graph, text = app.app.main.panes.graph, app.app.main.panes.views["text"]
    bar = graph.vertical_scrollbar.region
    assert "top of" in app.screen
    await app.click_at(bar.x, bar.bottom - 1)
    await app.until(lambda: "% of" in app.screen and graph.vertical_scrollbar.position > 0)
    await app.drag((bar.x, bar.y + 1), (bar.x, bar.bottom + 5))
    await app.until(lambda: "end of" in app.screen)
    bar = text.vertical_scrollbar.region
    shown = app.screen.split("\n")[bar.y : bar.bottom]
    await app.click_at(bar.x, bar.y)
    # Textual turns the page after its next refresh, for which `settle` does not wait.
    await app.until(lambda: app.screen.split("\n")[bar.y : bar.bottom] != shown)


@in_app(*TOUR, size=(120, 40))
async def test_a_click_on_a_column_sorts_the_table(app):
    assert re.search(r"▾tfrt.*\n %conv ", await app.press("T"))
    y = app.place("▾tfrt")[1]
    await app.click_at(app.screen.split("\n")[y].index("weights"), y)
    assert re.search(r"▾weights.*\n %axis ", await app.settle())


def test_the_palette_offers_textuals_themes(monkeypatch):
    async def choose(app, prompt, typed, offered):
        await app.until(lambda: prompt in app.screen)
        for key in typed:
            app.send(key)
        await app.until(lambda: offered in app.screen.partition(typed)[2].lstrip().split("\n")[0])
        app.send("enter")
        await app.until(lambda: offered not in app.screen)

    async def scenario(app):
        screen = app.screen
        app.send("ctrl+p")
        await choose(app, "Search for commands", "among", "choose among all themes")
        await choose(app, "Search for themes", "dracu", "dracula")
        assert await app.settle() == screen and app.app.theme == "dracula"
        box = next(part for strip in app.strips for part in strip if "Conv2D" in part.text)
        assert box.style.bgcolor.name == app.app.current_theme.background.lower()

    monkeypatch.delenv("NO_COLOR", raising=False)
    play(scenario, *TOUR, size=(80, 24))
