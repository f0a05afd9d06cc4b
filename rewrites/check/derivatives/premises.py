"""What the gradients of a few ops take for granted of their operands, though the ops run without.

A probe that broke such a premise would hold a right rule to a promise that it never made.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from irstep.ir.analysis.state import reachable_ops
from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_of
from irstep.ir.dialects.runtime import Datum, DomainError
from irstep.ir.elements import Array
from irstep.ir.eval.inputs import Inputs
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.traits import hlo
from irstep.ir.types import ComplexType
from irstep.rewrites.check.probing.probes import ProbeKind

Premise = Callable[[Op, Sequence[Array], np.random.Generator], dict[int, Array]]
"""Gives values that meet the premise, by operand number."""

_LEFT_OUT = {
    # TensorFlow's kernels give the whole dy to each value within 1e-5 of the maximum.
    **dict.fromkeys(
        ("tf.MaxPool3D", "tf.MaxPool3DGrad", "tf.MaxPool3DGradGrad"),
        (ProbeKind.TIES, ProbeKind.SOME_ZEROS, ProbeKind.SMALL, ProbeKind.FRACTIONS),
    ),
    # Where both bounds are 0, which of them gets dy is a convention.
    **dict.fromkeys(("tf.ClipByValue", "math.clampf"), (ProbeKind.SOME_ZEROS,)),
}


def kinds_left_out(function: Op) -> set[ProbeKind]:
    kinds = {kind for op in reachable_ops(function) for kind in _LEFT_OUT.get(op.name, ())}
    # These put complex numbers on an axis, where functions have their branch cuts.
    if any(isinstance(value.type.element, ComplexType) for value in function.body.arguments):
        kinds |= {ProbeKind.TIES, ProbeKind.SOME_ZEROS}
    return kinds


def _ordered_bounds(op: Op, operands: Sequence[Array], _: np.random.Generator) -> dict[int, Array]:
    low, high = operands[1:]
    if low.ndim and high.ndim and low.shape != high.shape:
        raise DomainError(f"the bounds of {op.name} have different shapes")
    if op.operands[2].op is None:
        return {2: np.asarray(np.abs(high) + (low if high.ndim else low.max()))}
    return {1: np.asarray((high if low.ndim else high.min()) - np.abs(low))}


def _distinct_indices(
    op: Op, operands: Sequence[Array], rng: np.random.Generator
) -> dict[int, Array]:
    target, indices = operands[:2]
    if indices.ndim < 2 or not indices.size:
        return {}
    space, count = target.shape[: indices.shape[-1]], math.prod(indices.shape[:-1])
    if count > math.prod(space):
        raise DomainError(f"{op.name} has more indices than places")
    places = np.unravel_index(rng.choice(math.prod(space), count, replace=False), space)
    return {1: np.stack(places, -1).reshape(indices.shape).astype(indices.dtype)}


def _pooled_output(op: Op, operands: Sequence[Array], _: np.random.Generator) -> dict[int, Array]:
    taken = (op.operands[0], *op.operands[3:])
    pool = Op(op.name.replace("Grad", ""), taken, [op.operands[1].type], op.attributes)
    x = operands[0]
    if "3D" in op.name and np.unique(x).size < x.size:
        if op.operands[0].op is None:
            x = (x.argsort(None).argsort().reshape(x.shape) / 8).astype(x.dtype)
        if np.unique(x).size < x.size:
            raise DomainError(f"the input of {op.name} has ties, each of which gets the whole dy")
    values: dict[Value, Datum] = dict(zip(op.operands, (x, *operands[1:]), strict=True))
    Interpreter(wide=True).execute(pool, values)
    pooled = np.asarray(values[pool.result])
    if op.operands[1].op is not None and not np.array_equal(pooled, operands[1]):
        raise DomainError(f"the output that {op.name} is given is not that of its input")
    return {0: x, 1: pooled}


def _sorted_ids(op: Op, operands: Sequence[Array], _: np.random.Generator) -> dict[int, Array]:
    return {2: np.sort(operands[2])} if operands[2].ndim == 1 else {}


def _distributions(op: Op, operands: Sequence[Array], _: np.random.Generator) -> dict[int, Array]:
    logits, labels = operands
    rows = np.broadcast_arrays(logits, labels)[1].astype(np.float64)
    if op.operands[1].op is not None:
        if not np.allclose(rows.sum(-1), 1, rtol=0, atol=1e-6):
            raise DomainError(f"the labels of {op.name} do not sum to 1")
        return {}
    weights, repeats = np.abs(labels) + 0.1, rows.shape[-1] / max(labels.shape[-1], 1)
    return {1: np.asarray(weights / (weights.sum(-1, keepdims=True) * repeats))}


def _one_shape(op: Op, operands: Sequence[Array], _: np.random.Generator) -> dict[int, Array]:
    if len({values.shape for values in operands}) > 1:
        raise DomainError(f"the operands of {op.name} have different shapes")
    return {}


_PREMISES: dict[str, Premise] = {
    **dict.fromkeys(("tf.ClipByValue", "math.clampf"), _ordered_bounds),
    "tf.SoftmaxCrossEntropyWithLogits": _distributions,
    "tf.LRNGrad": _one_shape,
    "tf.TensorScatterUpdate": _distinct_indices,
    **{f"tf.SparseSegment{name}Grad": _sorted_ids for name in ("Sum", "Mean", "SqrtN")},
    **{
        f"tf.MaxPool{name}": _pooled_output
        for name in ("Grad", "GradGrad", "GradV2", "GradGradV2", "3DGrad", "3DGradGrad")
    },
}


def _positive_definite(a: Array) -> Array:
    if a.dtype.kind != "f" or a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        return a
    return np.asarray(a @ a.mT + np.eye(a.shape[-1]))


def _check_item(op: Op, inputs: Inputs) -> None:
    """A list is probed as its items, stacked, so a new one has to have their shape."""
    maker, item = op.operands[0].op, op.operands[2]
    rows = maker.operands[0] if maker and maker.name == "tf.TensorListFromTensor" else None
    if rows is not None and rows.op is None and item.op is None:
        held, new = (inputs[f"arg{value.index}"].shape for value in (rows, item))
        if held[1:] != new:
            raise DomainError(f"the item of {op.name} is unlike those of its list")


def has_premise(op: Op) -> bool:
    return op.name in _PREMISES


def with_premises(function: Op, inputs: Inputs, rng: np.random.Generator) -> Inputs:
    """`inputs`, changed so that the ops of `function` that take them get what they expect."""
    changed = dict(inputs)
    if any(op.name in hlo("cholesky") for op in reachable_ops(function)):
        changed = {key: _positive_definite(values) for key, values in inputs.items()}
    for op in function.body:
        if op.name == "tf.TensorListSetItem":
            _check_item(op, changed)
        if op.name in _PREMISES:
            held = [constant_of(v) if v.op else changed[f"arg{v.index}"] for v in op.operands]
            operands = [values for values in held if values is not None]
            if len(operands) == len(held):
                for number, values in _PREMISES[op.name](op, operands, rng).items():
                    if op.operands[number].op is None:
                        changed[f"arg{op.operands[number].index}"] = values
    return changed
