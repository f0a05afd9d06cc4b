"""Overhears what a rewriter tells its listener, and what a dialect conversion is told to do."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import partial

from . import layout
from .detours import Detour, address_of
from .layout import WORDS, word
from .library import WORD, Library, Stream, scratch
from .pipeline import Pipeline

Heard = Callable[[int, int, int, Pipeline, Stream], None]
"""Takes the three words after `this`."""

_CALLBACK = ctypes.CFUNCTYPE(None, WORD, WORD, WORD, WORD)
_BEFORE, _SLOTS = 3, 24
"""The words of a virtual table before its address, and enough of those after it."""
_REWRITER_LISTENER = 1


class Listening:
    """A listener gets a copy of its virtual table, with our functions in it. Its destructor puts
    the real one back. `active` counts the pipelines that are being recorded."""

    def __init__(
        self, library: Library, tell: Callable[[Callable[[Pipeline, Stream], None]], None]
    ) -> None:
        self._library, self._tell = library, tell
        self.active = WORD()
        self._copies: dict[int, int] = {}
        self._real: dict[int, int] = {}
        self._kept: list[object] = []
        slots: dict[int, Heard] = {
            2: _inserted,
            3: _block_inserted,
            4: _block_erased,
            5: _modified,
            6: _replaced,
            7: _replaced,
            8: _erased,
            11: self._match_failed,
        }
        self._slots = {n: _CALLBACK(partial(self._notify, n, heard)) for n, heard in slots.items()}
        promises: dict[str, Heard] = {
            "replaceOp(values)": self._replace_by_values,
            "replaceOp(op)": _replace_by_op,
            "replaceOpWithMultiple": _replace_by_lists,
            "replaceAllUsesWith": self._replace_uses,
            "eraseOp": _promise_to_erase,
        }
        self._detours = [
            (Detour(library.addresses[name]), _CALLBACK(partial(self._promise, heard)))
            for name, heard in promises.items()
            if name in library.addresses
        ]

    def install(self) -> None:
        for detour, callback in self._detours:
            detour.precede(address_of(callback), ctypes.addressof(self.active))

    def leave(self) -> None:
        self.active.value -= 1

    def follow(self, pipeline: Pipeline, rewriter: int) -> None:
        # A builder holds its context, then its listener; a listener its table, then its kind.
        listener = WORDS[(rewriter >> 3) + 2]
        is_new = listener and WORDS[listener >> 3] not in self._real
        if is_new and word(listener + 8) & 0xFFFFFFFF == _REWRITER_LISTENER:
            WORDS[listener >> 3] = self._copy(pipeline, word(listener))
        elif pipeline.rewriter == rewriter:
            return
        pipeline.follow(rewriter)

    def _copy(self, pipeline: Pipeline, real: int) -> int:
        if real not in self._copies:
            memory, start = scratch(_BEFORE + _SLOTS)
            self._kept.append(memory)
            for slot in range(-_BEFORE, _SLOTS):
                ours = self._slots.get(slot)
                theirs = pipeline.mirror.wary.words(real + 8 * slot)[0]
                WORDS[(start >> 3) + _BEFORE + slot] = address_of(ours) if ours else theirs
            self._copies[real] = start + 8 * _BEFORE
            self._real[self._copies[real]] = real
        return self._copies[real]

    def _notify(self, slot: int, heard: Heard, listener: int, a: int, b: int, c: int) -> None:
        self._tell(partial(heard, a, b, c))
        self._library.at(word(self._real[word(listener)] + 8 * slot))(listener, a, b, c, 0, 0)

    def _promise(self, heard: Heard, rewriter: int, a: int, b: int, c: int) -> None:
        self._tell(lambda pipeline, _: self.follow(pipeline, rewriter))
        self._tell(partial(heard, a, b, c))

    def _match_failed(
        self, location: int, describe: int, closure: int, pipeline: Pipeline, stream: Stream
    ) -> None:
        if pipeline.attempts:
            # A Diagnostic: its location, its severity, and a SmallVector with room for four.
            _memory, diagnostic = scratch(64)
            at = diagnostic >> 3
            WORDS[at], WORDS[at + 2], WORDS[at + 3] = location, diagnostic + 32, 4 << 32
            self._library.at(describe)(closure, diagnostic, 0, 0, 0, 0)
            self._library.call("Diagnostic::print", diagnostic, stream.address)
            pipeline.hear(stream.take()[:400])

    def _values(self, base: int, count: int) -> list[int]:
        held = WORD(base)
        at = partial(self._library.call, "ValueRange::dereference_iterator", ctypes.addressof(held))
        return [at(index) for index in range(count)]

    def _replace_by_values(self, op: int, base: int, n: int, pipeline: Pipeline, _: Stream) -> None:
        _promise_to_replace(pipeline, op, self._values(base, n))

    def _replace_uses(self, old: int, base: int, n: int, pipeline: Pipeline, _: Stream) -> None:
        if n == 1:
            pipeline.mirror.replace(old, *self._values(base, n))


def _inserted(op: int, _b: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    pipeline.mirror.insert(op)


def _modified(op: int, _b: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    pipeline.mirror.touch(op)


def _replaced(op: int, _b: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    pipeline.replacing(op)


def _erased(op: int, _b: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    pipeline.erasing(op)


def _block_inserted(block: int, old_region: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    for op in filter(None, (layout.op_around(block), old_region and word(old_region + 16))):
        pipeline.mirror.touch(op)


def _block_erased(block: int, _b: int, _c: int, pipeline: Pipeline, stream: Stream) -> None:
    _block_inserted(block, 0, 0, pipeline, stream)


def _promise_to_erase(op: int, _b: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    pipeline.mirror.hide(op)


def _replace_by_op(op: int, new: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    _promise_to_replace(pipeline, op, layout.results_of(new, layout.result_count(new)))


def _replace_by_lists(op: int, lists: int, _c: int, pipeline: Pipeline, _: Stream) -> None:
    """Each result gets a SmallVector of eight words. Several values for one cannot be shown."""
    vectors = range(word(lists), word(lists) + 64 * (word(lists + 8) & 0xFFFFFFFF), 64)
    values = [word(word(at)) if word(at + 8) & 0xFFFFFFFF == 1 else 0 for at in vectors]
    _promise_to_replace(pipeline, op, values)


def _promise_to_replace(pipeline: Pipeline, op: int, values: list[int]) -> None:
    for old, new in zip(layout.results_of(op, layout.result_count(op)), values):
        pipeline.mirror.replace(old, new)
    pipeline.mirror.hide(op)
