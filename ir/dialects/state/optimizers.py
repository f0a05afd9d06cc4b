"""The `ResourceApply*` optimizers. Each is a formula from old values to new ones."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr
from irstep.ir.dialects.array.dims import merged_shape
from irstep.ir.dialects.array.operands import check_indices
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.runtime import Call, Datum, Handle, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.types import Type

from .variables import store, value_of

Formula = Callable[..., Sequence[Array]]
"""Takes the op and its operands, with each variable's value; gives the variables' new values."""


def _operand_names(formula: Formula) -> list[str]:
    return list(inspect.signature(formula).parameters)[1:]


def _takes(count: int, op: Op) -> tuple[Type, ...]:
    if len(op.operands) != count:
        raise InvalidOpError(f"{op.name} takes {count} operands, not {len(op.operands)}")
    return ()


def _flops(each: int, position: int, op: Op) -> int | None:
    size = op.operands[position].type.size
    return None if size is None else each * size


def _split(operands: Sequence[Datum]) -> tuple[list[Datum], list[Array]]:
    """The variables, which come first, and the other operands."""
    handles: list[Datum] = [operand for operand in operands if isinstance(operand, Handle)]
    if not handles:
        raise InvalidOpError("the first operand of an optimizer needs to be a variable")
    if len(set(map(id, handles))) < len(handles):
        raise UnsupportedError(
            "one variable in two roles gives what the runtime's order of writes does"
        )
    return handles, [operand for operand in operands if not isinstance(operand, Handle)]


def _apply(formula: Formula, position: int, call: Call, *operands: Datum) -> None:
    handles, rest = _split(operands)
    old = [value_of(handle) for handle in handles]
    merged_shape(*(values.shape for values in old), rest[position - len(old)].shape)
    for handle, new in zip(handles, formula(call.op, *old, *rest), strict=True):
        store(handle, new)


def _apply_to_rows(formula: Formula, position: int, call: Call, *operands: Datum) -> None:
    """The indices follow the gradient. A row that is named twice is updated twice."""
    handles, rest = _split(operands)
    state = [value_of(handle).copy() for handle in handles]
    at = position - len(handles)
    before, (grad, indices), after = rest[:at], rest[at : at + 2], rest[at + 2 :]
    merged_shape(grad.shape, indices.shape + state[0].shape[1:])
    check_indices(indices, len(state[0]))
    waiting = np.arange(len(indices))
    while waiting.size:
        rows, first = np.unique(indices[waiting], return_index=True)
        old = [values[rows] for values in state]
        new = formula(call.op, *old, *before, grad[waiting[first]], *after)
        for values, update in zip(state, new, strict=True):
            values[rows] = update
        waiting = np.delete(waiting, first)
    for handle, values in zip(handles, state, strict=True):
        store(handle, values)


def optimizer(name: str, flops: int, sparse: bool = False) -> Callable[[Formula], Formula]:
    """Declare `tf.ResourceApply<name>`, of `flops` for each element of its operand `grad`."""

    def register(formula: Formula) -> Formula:
        names = _operand_names(formula)
        position = names.index("grad")
        forms = [("Apply", _apply, 0), ("SparseApply", _apply_to_rows, 1)]
        for prefix, kernel, extra in forms[: 1 + sparse]:
            define(
                f"tf.Resource{prefix}{name}",
                infer=partial(_takes, len(names) + extra),
                effect=Effect.WRITES,
                flops=partial(_flops, flops, position),
            )(partial(kernel, formula, position))
        return formula

    return register


def _toward(old: Array, new: Array, decay: Array) -> Array:
    """A moving average: decay · old + (1 − decay) · new."""
    return np.asarray(old + (new - old) * (1 - decay))


def _shrunk(x: Array, by: Array) -> Array:
    """`x` moved toward zero, and no further."""
    return np.asarray(np.sign(x) * np.maximum(np.abs(x) - by, 0))


def _proximal(var: Array, lr: Array, l1: Array, l2: Array, grad: Array) -> Array:
    moved = var - lr * grad
    return np.asarray(np.where(l1 > 0, _shrunk(moved, lr * l1), moved) / (1 + lr * l2))


def _accumulated(op: Op, accum: Array, grad: Array) -> Array:
    return accum + grad * grad if bool_attr(op, "update_slots", True) else accum


@optimizer("GradientDescent", flops=2)
def gradient_descent(op: Op, var: Array, lr: Array, grad: Array) -> list[Array]:
    return [var - lr * grad]


@optimizer("ProximalGradientDescent", flops=8, sparse=True)
def proximal_descent(
    op: Op, var: Array, lr: Array, l1: Array, l2: Array, grad: Array
) -> list[Array]:
    return [_proximal(var, lr, l1, l2, grad)]


@optimizer("Momentum", flops=4, sparse=True)
def momentum(op: Op, var: Array, accum: Array, lr: Array, grad: Array, decay: Array) -> list[Array]:
    accum = accum * decay + grad
    step = grad * lr + accum * decay * lr if bool_attr(op, "use_nesterov", False) else accum * lr
    return [var - step, accum]


@optimizer("KerasMomentum", flops=4, sparse=True)
def keras_momentum(
    op: Op, var: Array, accum: Array, lr: Array, grad: Array, decay: Array
) -> list[Array]:
    accum = accum * decay - grad * lr
    step = accum * decay - grad * lr if bool_attr(op, "use_nesterov", False) else accum
    return [var + step, accum]


@optimizer("Adagrad", flops=6, sparse=True)
def adagrad(op: Op, var: Array, accum: Array, lr: Array, grad: Array) -> list[Array]:
    accum = _accumulated(op, accum, grad)
    return [var - grad * lr / np.sqrt(accum), accum]


@optimizer("AdagradV2", flops=7, sparse=True)
def adagrad_v2(op: Op, var: Array, accum: Array, lr: Array, eps: Array, grad: Array) -> list[Array]:
    accum = _accumulated(op, accum, grad)
    return [var - grad * lr / (np.sqrt(accum) + eps), accum]


@optimizer("ProximalAdagrad", flops=15, sparse=True)
def proximal_adagrad(
    op: Op, var: Array, accum: Array, lr: Array, l1: Array, l2: Array, grad: Array
) -> list[Array]:
    accum = accum + grad * grad
    return [_proximal(var, lr / np.sqrt(accum), l1, l2, grad), accum]


# fmt: off
@optimizer("AdagradDA", flops=12)
def adagrad_dual_averaging(
    op: Op, var: Array, total: Array, squares: Array, grad: Array,
    lr: Array, l1: Array, l2: Array, global_step: Array,
) -> list[Array]:
    total, squares, step = total + grad, squares + grad * grad, global_step.astype(var.dtype)
    pull = np.where(l1 > 0, _shrunk(total, step * l1), total)
    return [-lr * pull / (l2 * step * lr + np.sqrt(squares)), total, squares]


@optimizer("Adadelta", flops=16, sparse=True)
def adadelta(
    op: Op, var: Array, accum: Array, updates: Array,
    lr: Array, rho: Array, eps: Array, grad: Array,
) -> list[Array]:
    accum = accum * rho + grad * grad * (1 - rho)
    update = np.sqrt(updates + eps) / np.sqrt(accum + eps) * grad
    return [var - update * lr, accum, updates * rho + update * update * (1 - rho)]


@optimizer("Adam", flops=12)
def adam(
    op: Op, var: Array, m: Array, v: Array, beta1_power: Array, beta2_power: Array,
    lr: Array, beta1: Array, beta2: Array, eps: Array, grad: Array,
) -> list[Array]:
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    direction = grad * (1 - beta1) + beta1 * m if bool_attr(op, "use_nesterov", False) else m
    return [var - direction * rate / (np.sqrt(v) + eps), m, v]


@optimizer("AdamWithAmsgrad", flops=13)
def amsgrad(
    op: Op, var: Array, m: Array, v: Array, peak: Array, beta1_power: Array, beta2_power: Array,
    lr: Array, beta1: Array, beta2: Array, eps: Array, grad: Array,
) -> list[Array]:
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    peak = np.maximum(peak, v)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    return [var - m * rate / (np.sqrt(peak) + eps), m, v, peak]


@optimizer("AdaMax", flops=10)
def adamax(
    op: Op, var: Array, m: Array, v: Array, beta1_power: Array,
    lr: Array, beta1: Array, beta2: Array, eps: Array, grad: Array,
) -> list[Array]:
    m, v = _toward(m, grad, beta1), np.maximum(beta2 * v, np.abs(grad))
    return [var - lr / (1 - beta1_power) * (m / (v + eps)), m, v]


@optimizer("RMSProp", flops=11, sparse=True)
def rms_prop(
    op: Op, var: Array, ms: Array, mom: Array,
    lr: Array, rho: Array, decay: Array, eps: Array, grad: Array,
) -> list[Array]:
    ms = _toward(ms, grad * grad, rho)
    mom = mom * decay + grad * lr / np.sqrt(ms + eps)
    return [var - mom, ms, mom]


@optimizer("CenteredRMSProp", flops=16, sparse=True)
def centered_rms_prop(
    op: Op, var: Array, mg: Array, ms: Array, mom: Array,
    lr: Array, rho: Array, decay: Array, eps: Array, grad: Array,
) -> list[Array]:
    mg, ms = _toward(mg, grad, rho), _toward(ms, grad * grad, rho)
    mom = mom * decay + grad * lr / np.sqrt(ms - mg * mg + eps)
    return [var - mom, mg, ms, mom]


@optimizer("FtrlV2", flops=18, sparse=True)
def ftrl_v2(
    op: Op, var: Array, accum: Array, linear: Array, grad: Array,
    lr: Array, l1: Array, l2: Array, shrinkage: Array | None, lr_power: Array,
) -> list[Array]:
    new_accum = accum + grad * grad
    pull = grad if shrinkage is None else grad + 2 * shrinkage * var
    weight, old_weight = new_accum**-lr_power, accum**-lr_power
    if bool_attr(op, "multiply_linear_by_lr", False):
        pull, l1, l2 = pull * lr, l1 * lr, l2 * lr
    else:
        weight, old_weight = weight / lr, old_weight / lr
    linear = linear + pull - (weight - old_weight) * var
    var = np.where(np.abs(linear) > l1, (l1 * np.sign(linear) - linear) / (weight + 2 * l2), 0)
    return [var, new_accum, linear]


@optimizer("Ftrl", flops=16, sparse=True)
def ftrl(
    op: Op, var: Array, accum: Array, linear: Array, grad: Array,
    lr: Array, l1: Array, l2: Array, lr_power: Array,
) -> Sequence[Array]:
    return ftrl_v2(op, var, accum, linear, grad, lr, l1, l2, None, lr_power)


@optimizer("AddSign", flops=11)
def add_sign(
    op: Op, var: Array, m: Array, lr: Array, alpha: Array, decay: Array, beta: Array, grad: Array
) -> list[Array]:
    m = m * beta + grad * (1 - beta)
    return [var - lr * (alpha + decay * np.sign(grad) * np.sign(m)) * grad, m]


@optimizer("PowerSign", flops=12)
def power_sign(
    op: Op, var: Array, m: Array, lr: Array, logbase: Array, decay: Array, beta: Array, grad: Array
) -> list[Array]:
    m = m * beta + grad * (1 - beta)
    return [var - lr * np.exp(logbase * decay * np.sign(grad) * np.sign(m)) * grad, m]
# fmt: on
