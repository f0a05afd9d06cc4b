"""The driver's worklist after each step, so that a fork goes on in the order that it would have."""

from __future__ import annotations

from irstep.rewrites.history.control import Cursor, Work

from .fields import each, items, lookup, optional
from .graph_reader import GraphReader
from .graph_writer import GraphWriter


class CursorWriter:
    """Worklists share their tails, so each cell is written once, after the one below it."""

    def __init__(self, graph: GraphWriter) -> None:
        self.cells: list[object] = []
        self._graph = graph
        self._numbers: dict[int, int] = {}

    def json(self, cursor: Cursor) -> list[object]:
        work, fresh = cursor.work, []
        while work is not None and id(work) not in self._numbers:
            fresh.append(work)
            work = work[1]
        top = None if work is None else self._numbers[id(work)]
        for cell in reversed(fresh):
            self.cells.append([self._graph.number(cell[0]), top])
            top = self._numbers[id(cell)] = len(self._numbers)
        return [top, self._graph.numbers(cursor.scopes), cursor.changed]


class CursorReader:
    def __init__(self, graph: GraphReader) -> None:
        self._cells: list[Work] = []
        self._graph, self._cell = graph, lookup(self._cells, "cells")

    def add(self, rows: object) -> None:
        for row in items(rows):
            op, below = items(row, 2)
            self._cells.append((self._graph.op(op), optional(self._cell, below)))

    def read(self, data: object) -> Cursor:
        top, scopes, changed = items(data, 3)
        return Cursor(optional(self._cell, top), each(self._graph.op, scopes), changed is True)
