"""A finding in a few rows: the verdict's size, and a table of the elements that differ most."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from irstep.ir.elements import Array
from irstep.rewrites.check.judging.doubts import as_numbers, distance
from irstep.rewrites.check.verdict import Outcome, Witness, preview

from .glyphs import cell_width, cut, legible

_GAP = 2
_NAME = 16


class WitnessTable(NamedTuple):
    """`lines` are the heads and then the elements, in padded cells; the last three are the two
    sides and the error. `rest` names the values that have no column, each with a few elements."""

    lines: list[list[str]]
    rest: list[tuple[str, str]]
    caption: str = ""


def witness_table(witness: Witness, width: int, most: int) -> WitnessTable:
    """At most `most` elements, the worst first. An input gets a column if it broadcasts to the
    result's shape and `width` has room."""
    before, after = (side.get(witness.output) for side in (witness.before, witness.after))
    if before is None or after is None or before.shape != after.shape or not before.size:
        return WitnessTable([], witness.rows())
    if "O" in (before.dtype.kind, after.dtype.kind):
        return WitnessTable([], witness.rows())
    gaps = np.maximum(distance(as_numbers(before), as_numbers(after)), 0).reshape(-1)
    ties = np.arange(gaps.size) != witness.index
    worst = [int(index) for index in np.lexsort((ties, -gaps))[:most]]

    def column(head: str, values: Array, digits: int) -> list[str]:
        cells = [cut(legible(head), _NAME), *(_number(values.flat[i], digits) for i in worst)]
        return _aligned(cells)

    places = [",".join(map(str, np.unravel_index(index, before.shape))) for index in worst]
    left = [_aligned(["at", *(f"[{place}]" for place in places)])] if before.ndim else []
    right = [column(witness.sides[0], before, 7), column(witness.sides[1], after, 7)]
    right.append(column("error", gaps, 3))
    rest = []
    for key, values in witness.inputs.items():
        name = witness.labels.get(key) or key
        if _spreads(values, before.shape):
            one = column(name, np.broadcast_to(values, before.shape), 7)
            if sum(cell_width(each[0]) for each in (*left, one, *right)) <= width + _GAP:
                left.append(one)
                continue
        rest.append((name, preview(values, worst[0] if values.shape == before.shape else 0)))
    lines = [list(cells) for cells in zip(*left, *right, strict=True)]
    for cells in lines:
        cells[0] = cells[0][_GAP:]
    caption = f"{witness.output}: {np.count_nonzero(gaps):,} of {gaps.size:,} differ"
    return WitnessTable(lines, rest, caption)


def size_of(outcome: Outcome) -> str:
    """How far the sides are apart; nothing where that was not measured."""
    return str(outcome.error) if outcome.error is not None and outcome.error.result else ""


def finding_lines(outcome: Outcome, width: int = 100, most: int = 6) -> list[str]:
    """As plain text: the verdict, its size and, for a finding, its witness."""
    verdict = outcome.verdict
    lines = [f"{verdict.sign} {verdict.value}: {outcome.reason}", size_of(outcome)]
    if outcome.witness is not None and verdict.is_finding():
        table = witness_table(outcome.witness, width, most)
        lines += [table.caption, *map("".join, table.lines), *map(" = ".join, table.rest[:8])]
    return list(filter(None, lines))


def _spreads(values: Array, shape: tuple[int, ...]) -> bool:
    pairs = zip(values.shape[::-1], shape[::-1], strict=False)
    return values.ndim <= len(shape) and all(size in (1, wanted) for size, wanted in pairs)


def _aligned(cells: list[str]) -> list[str]:
    width = max(map(cell_width, cells)) + _GAP
    return [" " * (width - cell_width(cell)) + cell for cell in cells]


def _number(element: object, digits: int) -> str:
    item = np.asarray(element).item()
    return f"{item:.{digits}g}" if isinstance(item, float | complex) else cut(repr(item), 20)
