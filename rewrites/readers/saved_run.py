"""Reads a saved run. Its suffix counts too, so that a damaged one is reported as such."""

from irstep.rewrites.saved.container import ARCHIVE_OPENING, OPENING, SUFFIX

from .part import Part
from .registry import Input, Takes, reader


@reader(Takes.BYTES)
def saved_run(given: Input) -> list[Part] | None:
    is_named = given.path.lower().endswith(SUFFIX) and not ARCHIVE_OPENING.match(given.head)
    if not is_named and not OPENING.match(given.head):
        return None
    from irstep.rewrites.saved.run import SavedRun

    saved = SavedRun(given.path, given.piped)
    return [Part("saved run", 1, saved.module, None, saved.notes, saved)]
