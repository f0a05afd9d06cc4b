"""The app on a recording of a real compiler."""

from tests.tui.app.driving import demo, in_app


@in_app(*demo("recording"))
async def test_w_gives_the_compilers_attempts_and_y_never_runs_a_saved_command(app):
    await app.press("b 'op:tfl.l2_normalization enter c p")
    screen = await app.press("w")
    assert "What the compiler tried at this" in screen and "it was applied" in screen
    assert "castedOp1 is not" in screen
    assert "a saved run never runs its command" in await app.press("y")
    assert "LegalizeRelu was not tried" in await app.press("R 'LegalizeRelu enter")
