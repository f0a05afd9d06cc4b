"""Chooses a subject's faults by a seeded hash, and writes the files that carry them."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from benchmarks.planted.faults import KINDS, Fault, faults_at
from benchmarks.planted.subjects import Subject
from irstep.ir import Module, Op, parse, to_text
from irstep.ir.editor import Editor
from irstep.ir.errors import Source
from irstep.ir.verifier import check_types
from irstep.rewrites.replay.dumps.dump import Moment
from irstep.rewrites.replay.dumps.states import States

HALVES = ("tuning", "held-out")
UNTOUCHED = "untouched"
MARK = "Planted"
"""Ends the name of the pass that gets the fault, as a pass may run many times."""
_SEED = "1"
_FEWEST_LATER_FILES = 6


@dataclass(frozen=True)
class Trial:
    """`texts` gives the whole module without and with the fault. `write` fills a folder, and gives
    the arguments that make irstep judge it."""

    kind: str
    what: str
    texts: Callable[[], tuple[str, str]]
    write: Callable[[Path], list[str]]


def _rank(*words: object) -> bytes:
    return hashlib.blake2b(repr((_SEED, *words)).encode()).digest()


def trials_of(subject: Subject) -> Iterator[tuple[str, Trial]]:
    """Each trial with its half. The halves take turns, so that each has all kinds and subjects."""
    planter = _DumpPlanter(subject) if subject.is_dump else _ModelPlanter(subject)
    turn = _rank(subject.name)[0]
    for kind in KINDS:
        for trial in islice(planter.trials(kind), subject.each):
            turn += 1
            yield HALVES[turn % 2], trial
    yield HALVES[(turn + 1) % 2], planter.untouched()


def _sites(module: Module, kind: str, salt: object) -> Iterator[tuple[int, Op, Fault]]:
    """Faults that keep the types right, in the order of their hashes, with their op's number."""
    found = [
        (number, op, fault)
        for number, op in enumerate(module.walk())
        if not op.results or any(result.users for result in op.results)
        for fault in faults_at(op)
        if fault.kind == kind
    ]
    for number, op, fault in sorted(found, key=lambda site: _rank(salt, site[0], site[2].what)):
        editor, known = Editor(module), len(list(check_types(module.walk())))
        fault.plant(editor)
        is_valid = len(list(check_types(module.walk()))) <= known
        editor.rollback()
        if is_valid:
            yield number, op, fault


def _text_with(module: Module, fault: Fault) -> str:
    editor = Editor(module)
    fault.plant(editor)
    text = to_text(module)
    editor.rollback()
    return text


def _described(op: Op, fault: Fault) -> str:
    names = [op.result.name if op.results else op.symbol, op.name]
    where = f" in @{op.function.symbol}" if op.function else ""
    return f"{' '.join(filter(None, names))}{where}: {fault.what}"


class _ModelPlanter:
    def __init__(self, subject: Subject) -> None:
        self.name, self.module = subject.name, subject.model()
        self.text = to_text(self.module)

    def trials(self, kind: str) -> Iterator[Trial]:
        for _, op, fault in _sites(self.module, kind, self.name):
            yield self._trial(kind, _described(op, fault), partial(_text_with, self.module, fault))

    def untouched(self) -> Trial:
        return self._trial(UNTOUCHED, "the model against itself", lambda: self.text)

    def _trial(self, kind: str, what: str, after: Callable[[], str]) -> Trial:
        def write(folder: Path) -> list[str]:
            paths = folder / "before.mlir", folder / "after.mlir"
            paths[0].write_text(self.text)
            paths[1].write_text(after())
            return ["check", *map(str, paths)]

        return Trial(kind, what, lambda: (self.text, after()), write)


def _peers(module: Module, like: Op) -> list[Op]:
    """The ops of the same function that have the name, attributes and types of `like`."""

    def looks(op: Op) -> object:
        types = [value.type for value in (*op.operands, *op.results)]
        # A constant that loses a user may have been folded into it.
        users = None if op.operands else [result.user_count for result in op.results]
        return op.function and op.function.symbol, types, dict(op.attributes), users

    return [op for op in module.walk() if op.name == like.name and looks(op) == looks(like)]


class _DumpPlanter:
    """A fault appears in the state after one pass, and each later state has it too. Where a later
    pass rewrites the faulty op there is no telling what it would have made, so the dump ends."""

    def __init__(self, subject: Subject) -> None:
        self.name, self.states = subject.name, subject.states()
        self.dumps = self.states.dumps
        self.paths = [Path(dump.read().name) for dump in self.dumps]
        self.parsed = cache(parse)

    def _file(self, index: int) -> Module:
        return self.parsed(self.paths[index].read_text())

    def _real_passes(self) -> Iterator[int]:
        """The `after` files of passes that hold no others, and change the IR."""
        for index, dump in enumerate(self.dumps[1:], 1):
            before = self.dumps[index - 1]
            is_pair = before.banner.moment is Moment.BEFORE and dump.banner.moment is Moment.AFTER
            if is_pair and before.banner.name == dump.banner.name and before.digest != dump.digest:
                yield index

    def trials(self, kind: str) -> Iterator[Trial]:
        """At most one for each pass."""
        for index in sorted(self._real_passes(), key=partial(_rank, self.name, kind)):
            for _, op, fault in islice(_sites(self._file(index), kind, (self.name, index)), 8):
                texts = self._carried(index, op, fault)
                if len(texts) > min(_FEWEST_LATER_FILES, len(self.dumps) - index - 1):
                    what = f"after {self.paths[index].stem}, {_described(op, fault)}"
                    states = partial(self._states, index, texts[0])
                    yield Trial(kind, what, states, partial(self._write, index, texts))
                    break

    def untouched(self) -> Trial:
        folder = str(self.paths[0].parent)
        return Trial(UNTOUCHED, "the dump", lambda: ("", ""), lambda _: ["run", folder, "--check"])

    def _carried(self, first: int, op: Op, fault: Fault) -> list[str]:
        """The texts of file `first` and of those after it, up to the end of a pass."""
        peers, texts, ended = _peers(self._file(first), op), [], 0
        symbol = op.function and op.function.symbol
        is_private = op.function and op.function.attr("sym_visibility") == "private"
        for index in range(first, len(self.dumps)):
            dump, module = self.dumps[index], self._file(index)
            if dump.banner.name == "Inliner" and is_private:
                break
            if not dump.is_module and dump.symbol != symbol:
                texts.append(self.paths[index].read_text())
            else:
                later = _peers(module, op)
                offered = faults_at(later[peers.index(op)]) if len(later) == len(peers) else ()
                same = [f for f in offered if (f.kind, f.what) == (fault.kind, fault.what)]
                if not same:
                    break
                texts.append(_text_with(module, same[0]))
            if dump.banner.moment is Moment.AFTER:
                ended = len(texts)
        return texts[:ended]

    def _states(self, index: int, text: str) -> tuple[str, str]:
        dump = self.dumps[index]
        faulty = replace(dump, read=lambda: Source(self.paths[index].name, text))
        planted = States([*self.dumps[:index], faulty, *self.dumps[index + 1 :]])
        return to_text(self.states.at(index)), to_text(planted.at(index))

    def _write(self, first: int, texts: list[str], folder: Path) -> list[str]:
        earlier = [path.read_text() for path in self.paths[:first]]
        for index, text in enumerate(earlier + texts):
            name = self.paths[index].name
            if index in (first - 1, first):
                stem, _, moment = name.rpartition("_")
                name = f"{stem}{MARK}_{moment}"
            (folder / name).write_text(text)
        return ["run", str(folder), "--check"]
