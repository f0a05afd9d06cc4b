"""Writes the events of one run of a pass pipeline: its passes, attempts and changes."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, field

from .layout import BYTES, Wary, word
from .library import Library, Stream, scratch
from .mirror import Mirror
from .spool import DEAD, FOLD, FOLDS, OUTSIDE, PASS, PATTERN, START, Events, Spool
from .terms import Printer, Terms


class Compilation:
    """The pipelines that run on one module, one after another."""

    def __init__(self, spool: Spool, compiler: str, top: int) -> None:
        self.events = Events(spool.new_part())
        self.events.add("compiler", compiler)
        self.terms = Terms(self.events)
        self.mirror = Mirror(top)


@dataclass
class _Attempt:
    """`marks` are the lengths of the mirror's records when it began."""

    root: int
    marks: tuple[int, int, int]
    is_told: bool = False
    reasons: list[int] = field(default_factory=list)


class Pipeline:
    """`scopes` holds the op of each pass that is running. `rewriter` is the one whose listener
    has been followed since the last sweep."""

    def __init__(
        self, library: Library, stream: Stream, context: int, part: Compilation, spool: Spool
    ) -> None:
        self._library = library
        self.events, self.terms, self.mirror = part.events, part.terms, part.mirror
        self._open = ExitStack()
        self._open.callback(self.events.close)
        self.mirror.wary = Wary()
        self._open.callback(self.mirror.wary.close)
        self.mirror.printer = Printer(library, stream, context, self.terms, spool)
        self._open.callback(self.mirror.printer.close)
        self.scopes = [self.mirror.top]
        self.attempts: list[_Attempt] = []
        self.rewriter: int | None = None
        self._in_driver = [False]
        self._folding = 0
        self._prints: dict[int, bytes] = {}
        self._memory, self._print = scratch(4)

    def begin(self) -> None:
        kind = OUTSIDE if self.mirror.nodes else START
        self.events.flush()
        self.mirror.sweep(self.mirror.top, everything=True)
        self._tell(kind)
        self.events.flush()

    def end(self, succeeded: bool) -> None:
        self._prints.clear()
        self._sweep(OUTSIDE)
        self.events.add("done", succeeded)

    def close(self) -> None:
        self._open.close()

    def begin_pass(self, name: str, op: int) -> None:
        self._sweep(PASS, op)
        self.events.add("pass", self.terms.text(name))
        self.events.flush()
        self.scopes.append(op)
        self._in_driver.append(False)

    def end_pass(self) -> None:
        self._sweep(PASS)
        self.scopes.pop()
        self._in_driver.pop()
        self.events.add("end")

    def begin_driver(self, is_first_round: bool) -> None:
        """A round of the greedy driver, or a whole walk or conversion."""
        if is_first_round:
            self._sweep(PASS)
        self._in_driver.append(True)
        self.events.flush()

    def end_driver(self, is_conversion: bool) -> None:
        if is_conversion:
            self._sweep(PASS)
        elif self.rewriter is None:
            self._sweep(FOLDS)
        else:
            self._settle()
        self._in_driver.pop()

    def follow(self, rewriter: int) -> None:
        """A driver shows its rewriter at its first attempt, and may have folded before that."""
        self._sweep(FOLDS if self._in_driver[-1] else PASS)
        self.rewriter = rewriter

    def begin_attempt(self, name: str, root: int, is_skipped: bool) -> None:
        mirror = self.mirror
        node = mirror.nodes.get(root)
        if node is None or node.raw is None or node.raw.name != word(root + 48):
            mirror.touch(root)
        if mirror.is_stale or self.attempts:
            self._settle()
            node = mirror.nodes.get(root)
        kind = "skip" if is_skipped else "try"
        self.events.add_line(f'["{kind}",{self.terms.text(name)},{node.number if node else 0}]')
        if not is_skipped:
            self.events.flush()
            marks = len(mirror.hidden), len(mirror.replaced), len(mirror.journal)
            self.attempts.append(_Attempt(root, marks))

    def hear(self, reason: str) -> None:
        self.attempts[-1].reasons.append(self.terms.text(reason))

    def end_attempt(self, matched: bool) -> None:
        attempt, mirror = self.attempts[-1], self.mirror
        if matched:
            self._settle()
            self.events.add_line('["yes"]')
        else:
            if attempt.is_told or mirror.is_stale:
                mirror.take_back(*attempt.marks)
                self._tell(PATTERN)
            self.events.add_line(f'["no"{"".join(f",{each}" for each in attempt.reasons)}]')
        self.attempts.pop()
        if matched:
            self.events.flush()

    def replacing(self, op: int) -> None:
        if not self.attempts:
            self._folding = op

    def erasing(self, op: int) -> None:
        """Between attempts, each fold ends with the erasing of its op, and so does dead code."""
        if self.attempts or self._folding not in (0, op):
            self.mirror.erase(op)
            return
        if not self._folding and self.mirror.is_stale:
            self._tell(FOLD)
        node = self.mirror.nodes.get(op)
        self.mirror.erase(op)
        self.mirror.hidden[op] = word(op + 48)
        self._tell(FOLD if self._folding else DEAD, node.number if node else 0)
        self.mirror.hidden.pop(op, None)
        self._folding = 0

    def _settle(self) -> None:
        """Tell what was touched. A conversion tries patterns on a pattern's new ops before it
        knows that the first has succeeded."""
        attempt = self.attempts[-1] if self.attempts else None
        self._folding = 0
        if attempt is not None and not attempt.is_told:
            attempt.is_told = True
            self.mirror.touch_around(attempt.root)
            self._tell(PATTERN)
        elif self.mirror.is_stale:
            self._tell(PATTERN if attempt and not self.mirror.hidden else FOLD)

    def _sweep(self, kind: str, scope: int = 0) -> None:
        scope, mirror = scope or self.scopes[-1], self.mirror
        self.rewriter = None
        if self.attempts:
            self._settle()
            return
        if mirror.hidden or mirror.replaced:
            # The conversion is over, and what was touched since its last attempt may be freed.
            kind = PASS
            self._prints.clear()
        elif mirror.is_stale:
            self._settle()
        mirror.end_conversion()
        self._library.call("OperationFingerPrint", self._print, scope, True)
        found = BYTES[self._print : self._print + 20].tobytes()
        if self._prints.get(scope) != found or mirror.is_stale:
            mirror.sweep(scope)
            self._tell(kind)
            self._prints[scope] = found

    def _tell(self, kind: str, root: int = 0) -> None:
        rows, gone = self.mirror.changes()
        if rows or gone:
            self._prints.clear()
        if rows or gone or kind == PATTERN:
            self.events.add("change", kind, root, rows, gone)
