"""Respells the mhlo that `emit` builds as StableHLO, which has the same ops."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.core import USUAL_SPELLING, Op, Value
from irstep.ir.dense import DenseAttr
from irstep.ir.terms.attributes import ConvolutionLabels, DimensionNumbers, EnumAttr
from irstep.ir.types import I64
from irstep.rewrites.driver.rewriter import detached_ops


def as_stablehlo(values: Iterable[Value | None]) -> None:
    """Respell the ops behind `values` that are in no block yet."""
    for outer in detached_ops(value.op for value in values if value is not None):
        for op in outer.walk():
            if op.dialect == "mhlo":
                _respell(op)


def _respell(op: Op) -> None:
    op.name = f"stable{op.name[1:]}"
    op.attributes = {key: _attribute(key, value) for key, value in op.attributes.items()}
    op.properties = frozenset(op.attributes)
    if not op.regions:
        op.spelling = USUAL_SPELLING


def _attribute(key: str, value: Attribute) -> Attribute:
    if isinstance(value, EnumAttr | DimensionNumbers | ConvolutionLabels):
        return value if value.dialect != "mhlo" else replace(value, dialect="stablehlo")
    if isinstance(value, DenseAttr) and key != "value" and value.type.rank == 1:
        return ArrayAttr(I64, tuple(value.array().tolist()))
    return value
