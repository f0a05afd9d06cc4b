"""Finds the results that follow from memory which nothing wrote.

Such memory may be copied, padded with and computed on, as long as that shows in no result. So it
is filled with junk, and a result is undefined where it changes with the junk.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from irstep.ir.analysis.buffers import uses_buffers
from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.dialects.runtime import EvalError, LimitError
from irstep.ir.elements import Array
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait

from .interpreter import Junk

Outputs = Mapping[str, Array]


def may_be_unwritten(ops: Sequence[Op]) -> bool:
    """Whether a function of these ops has any memory that starts out unwritten."""
    buffers = (a for a in ops[0].body.arguments if isinstance(a.type, MemRefType))
    return any(has(op, Trait.UNWRITTEN) for op in ops) or uses_buffers(ops) or any(buffers)


def changed(plain: Outputs, other: Outputs) -> dict[str, Array]:
    """A mask for each of the `plain` outputs. Two NaNs are equal."""
    masks = {}
    for key, a in plain.items():
        b = other.get(key)
        fits = b is not None and b.shape == a.shape
        masks[key] = np.asarray(
            (a != b) & ((a == a) | (b == b)) if fits else np.ones(a.shape, bool)
        )
    return masks


class Unwritten:
    """`run` repeats the run that gave `plain`. `masks` marks what is undefined, by output."""

    def __init__(self, plain: Outputs, run: Callable[[Junk], Outputs]) -> None:
        self._plain, self._run = plain, run
        self._sources: dict[Op, int] = {}
        self.masks: dict[str, Array] = {}
        for junk in (Junk(lambda: 1), Junk(lambda: 2)):
            for key, mask in self._changed(junk).items():
                self._sources = junk
                self.masks[key] = mask | self.masks.get(key, False)

    def _changed(self, junk: Junk) -> dict[str, Array]:
        try:
            other = self._run(junk)
        except LimitError:
            raise
        except EvalError:
            other = {}
        return {key: mask for key, mask in changed(self._plain, other).items() if mask.any()}

    @cached_property
    def source(self) -> Op | None:
        """The first op whose junk shows by itself. A function stands for its out-parameters."""
        alone = self._sources.items()
        return next((op for op, n in alone if self._changed(Junk(int, {op: n}))), None)

    def __str__(self) -> str:
        op, where = self.source, ""
        if op is not None:
            is_function = has(op, Trait.FUNCTION)
            where = " of an out-parameter" if is_function else f" of {op.result.name} ({op.name})"
        return f"{next(iter(self.masks))} depends on elements{where} that were never written"
