"""Reads a saved recording of a compiler, with a part for each compilation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irstep.rewrites.replay.opening import Replay
from irstep.rewrites.saved.container import ARCHIVE_OPENING

from .dump_folder import replay_part
from .part import Part
from .registry import Input, Takes, reader

if TYPE_CHECKING:
    from irstep.rewrites.record.recording import Compilation, Recording


@reader(Takes.BYTES, magic=ARCHIVE_OPENING.pattern)
def recording(given: Input) -> list[Part]:
    from irstep.rewrites.record.recording import Recording
    from irstep.rewrites.saved.archive import Archive

    return recorded_parts(Recording(Archive(given.path, given.piped)))


def recorded_parts(opened: Recording) -> list[Part]:
    return [replay_part(one) if isinstance(one, Replay) else _part(one) for one in opened.parts]


def _part(one: Compilation) -> Part:
    return Part(
        one.label,
        1,
        one.load,
        notes=one.notes,
        failed=one.failed,
        cut_off=one.cut_off,
        compiled=one,
    )
