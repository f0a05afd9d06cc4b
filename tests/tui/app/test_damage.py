"""A float model beside its quantized form."""

import re
from pathlib import Path

from tests.tui.app.driving import demo, in_app


def hottest(app):
    graph = app.session.graph
    heat = graph.heat()
    return max(graph.function.body, key=lambda op: heat.of([op])).location.name


@in_app(*demo("damage"))
async def test_the_worst_layer_is_listed_first_shaded_and_selected(app):
    assert "D damage by layer" in app.screen
    screen = await app.press("D")
    assert re.search(r"likely cause\n ?dense1 .* an outlier channel", screen)
    assert "%y1 in the first form" in screen and "%y1 in the second form" in screen
    assert hottest(app) == "dense1" and app.session.timeline.position == 0
    await app.press("escape c a")
    assert hottest(app) == "dense1" and "1x6xqi8" in app.screen


@in_app(*demo("damage"), size=(80, 24))
async def test_error_is_the_first_heat_model_and_is_exported(app):
    assert "error 0" in await app.press("H")
    top = app.session.graph.heat().top_label
    await app.press("e enter 'heat.svg enter")
    assert top in Path("heat.svg").read_text() and top.endswith("%")
    assert "keep in float: dense1" in await app.press("D")


@in_app(*demo("tour"))
async def test_one_file_has_no_damage(app):
    screen = await app.press("D")
    assert "needs two forms" in screen and "Damage" not in screen
