"""Which layer of a pair's second form does the damage: its table, and its heat."""

from __future__ import annotations

from dataclasses import replace

from irstep.rewrites.damage.report import LayerLoss
from irstep.tui.draw.scene.folding import ERROR
from irstep.tui.session.areas import Area
from irstep.tui.session.graph import Mode, is_live
from irstep.tui.session.measuring import measured
from irstep.tui.session.rows import Job
from irstep.tui.session.state import Session

from .moving import jump_to


def show_damage(session: Session) -> Job:
    """The table, below the whole function with each layer shaded and the worst one selected."""
    damage = yield from measured(session)
    screen, graph = session.screen, session.graph
    screen.hidden.discard(Area.BOTTOM)
    screen.focus = Area.BOTTOM
    if graph.mode is Mode.STEP:
        yield from session.travel(0)
    graph.look = replace(graph.look, heat=ERROR)
    graph.redraw()
    select_layer(session, damage.damage.losses[0])
    screen.show("damage")


def select_layer(session: Session, loss: LayerLoss) -> None:
    losses = session.damage.losses if session.damage else {}
    items = (value.op or value for value, its in losses.items() if its is loss)
    if (item := next(filter(is_live, items), None)) is None:
        session.say("this step has the layer in neither form: C goes to the first, c to the second")
        return
    jump_to(session, item)
    session.screen.show("op")
