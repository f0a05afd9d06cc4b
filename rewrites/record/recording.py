"""An opened recording, and each of its compilations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from irstep.ir.collector import collector_paused
from irstep.ir.module import Module
from irstep.ir.types import Type
from irstep.rewrites.replay.opening import Replay, find_replays
from irstep.rewrites.saved import fields as f
from irstep.rewrites.saved.archive import Archive, write_archive

from .dumps import unpacked
from .events import History, read_history
from .inside.spool import EVENTS, WEIGHTS
from .state import State
from .terms import Terms

if TYPE_CHECKING:
    from irstep.ir.elements import Array
    from irstep.rewrites.saved.run import Setting

    from .command import Command
    from .sources import Sources
    from .stages import Playback


class Recording:
    """`command` is known only to the process that ran it: a file never holds one."""

    def __init__(self, archive: Archive, command: Command | None = None) -> None:
        self.archive, self.command = archive, command
        with archive.checked():
            self.notes = f.each(f.words, archive.head.get("notes"))
            self.parts = list(self._parts())

    def _parts(self) -> Iterator[Compilation | Replay]:
        rows = f.each(f.record, self.archive.head.get("parts"))
        if not rows:
            raise f.DamageError("it has no part")
        for number, row in enumerate(rows, 1):
            if row.get("dumps"):
                folder = unpacked(self.archive, f.record(row["dumps"]))
                for replay in find_replays(str(folder), None) or ():
                    yield replace(replay, notes=(*self.notes, *replay.notes))
            else:
                failed, cut_off = f.each(f.words, row.get("failed")), row.get("cut_off")
                label, size = f.words(row.get("label")), f.count(row.get("changes"))
                yield Compilation(self, number, label, size, failed, f.optional(f.words, cut_off))

    @cached_property
    def setting(self) -> Setting:
        """What it was asked with, as far as that was saved."""
        from irstep.rewrites.saved.run import read_setting

        with self.archive.checked():
            return read_setting(f.record(self.archive.head.get("setting", {})))

    def weights(self, name: str, type_: Type) -> Array:
        # Imported late: listing a recording does not need NumPy.
        import numpy as np

        from irstep.ir.elements import dtype_of

        from .weights import transposed

        with self.archive.checked():
            recipe = f.record(self.archive.head.get("transposed", {})).get(name)
            source, shape, axes = f.items(recipe or [name, [], []], 3)
            data = self.archive.read(f"{WEIGHTS}/{f.text(source)}")
            if recipe:
                data = transposed(data, list(f.each(f.count, shape)), list(f.each(f.count, axes)))
            return np.frombuffer(data, dtype_of(type_.element)).reshape(type_.static_shape or ())

    def save(self, path: Path, additions: Mapping[str, object]) -> None:
        """A copy, with `additions` in its head."""
        with self.archive.checked():
            write_archive(path, {**self.archive.head, **additions}, self.archive.members())


@dataclass(eq=False)
class Compilation:
    """`size` counts its changes. `failed` and `cut_off` are as for a replay."""

    recording: Recording
    number: int
    label: str
    size: int
    failed: tuple[str, ...]
    cut_off: str | None

    @property
    def notes(self) -> tuple[str, ...]:
        ends = [*(f"{name} failed" for name in self.failed), *filter(None, [self.cut_off])]
        return (*self.recording.notes, *ends)

    @property
    def place(self) -> int:
        """The step at which it was saved from the app."""
        archive = self.recording.archive
        with archive.checked():
            number, step = f.each(f.count, archive.head.get("place", [0, 0]))
        return step if number == self.number else 0

    @cached_property
    def history(self) -> History:
        archive = self.recording.archive
        with archive.checked(), collector_paused():
            return read_history(archive.read(f"{self.number}/{EVENTS}"))

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.history.terms, self.recording.weights)

    def load(self) -> Module:
        """The first state, afresh."""
        with self.recording.archive.checked():
            return State(self.history.changes[:1]).module(self._terms)

    def play(self, sources: Sources) -> Playback:
        from .stages import Playback

        return Playback(self.history, self._terms, sources, self.recording.archive.checked)
