"""Reads a saved run. Its suffix counts too, so that a damaged one is reported as such."""

from irstep.rewrites.saved.container import OPENING, SUFFIX

from .part import Part
from .registry import Input, Takes, reader


@reader(Takes.BYTES)
def saved_run(given: Input) -> list[Part] | None:
    if not given.path.lower().endswith(SUFFIX) and not OPENING.match(given.head):
        return None
    from irstep.rewrites.saved.run import SavedRun

    saved = SavedRun(given.path, given.piped)
    return [Part("saved run", 1, saved.module, None, saved.notes, saved)]
