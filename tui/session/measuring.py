"""Measures the damage in a pair, when a key first asks for it."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

from irstep.ir.errors import IrstepError
from irstep.rewrites.damage.pair import PairDamage, measure_pair

from .rows import Announcement
from .state import Session


def measured(session: Session) -> Generator[str, None, PairDamage]:
    run = session.run
    if run.after is None:
        raise IrstepError("damage needs two forms of a model: start with irstep A B")
    if session.damage is None:
        yield Announcement("running both forms")
        setting = run.setting
        session.damage = yield from measure_pair(
            run.timeline, setting.function, run.after, setting.inputs, setting.seed
        )
        errors = {value: loss.damage for value, loss in session.damage.losses.items()}
        session.graph.look = replace(session.graph.look, errors=errors)
    return session.damage
