"""Editing in dialogs, the mouse, copying, and arranging the panes."""

import asyncio
from pathlib import Path

from textual import events

from irstep.tui.cli.commands.demo import demos
from irstep.tui.remembering import RECENT, recall, remember
from irstep.tui.screens.start import Start
from tests.tui.app.driving import Driver, demo, in_app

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
