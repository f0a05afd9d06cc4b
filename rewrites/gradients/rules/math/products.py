"""Gradients of matrix products and einsum."""

from irstep.ir import Op, Value
from irstep.ir.build import build
from irstep.ir.dialects.access import bool_attr, str_attr
from irstep.ir.dialects.math.products import contraction
from irstep.rewrites.gradients.building.elements import cast, conj
from irstep.rewrites.gradients.building.shaping import may_be_broadcast, unbroadcast
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf

_DOTS = "..."


def _factor_gradients(
    op: Op, name: str, flags: tuple[str, str], a: Value, b: Value, dy: Value
) -> list[Value]:
    """da and db as products `name`, whose attributes `flags` transpose their operands."""
    flip_a, flip_b = (bool_attr(op, flag, False) for flag in flags)

    def product(left: Value, flip_left: bool, right: Value, flip_right: bool) -> Value:
        return build(name, [left, right], {flags[0]: flip_left, flags[1]: flip_right}).result

    return [
        product(b, flip_b, dy, True) if flip_a else product(dy, False, b, not flip_b),
        product(dy, True, a, flip_a) if flip_b else product(a, not flip_a, dy, False),
    ]


@gradient("tf.MatMul")
def matmul(op: Op, dy: Value) -> Gradients:
    """da = dy · bᵀ, db = aᵀ · dy"""
    a, b = map(conj, op.operands)
    return _factor_gradients(op, "tf.MatMul", ("transpose_a", "transpose_b"), a, b, dy)


@gradient("tf.BatchMatMul")
def batch_matmul(op: Op, dy: Value) -> Gradients:
    """da = dy · bᵀ, db = aᵀ · dy"""
    a, b = op.operands
    return _factor_gradients(op, "tf.BatchMatMul", ("adj_x", "adj_y"), a, b, dy)


@gradient("tf.BatchMatMulV2", "tf.BatchMatMulV3")
def broadcast_matmul(op: Op, dy: Value) -> Gradients:
    """da = dy · bᵀ, db = aᵀ · dy, summed over broadcast batches"""
    a, b = (cast(factor, dy.type) for factor in op.operands)
    whole = _factor_gradients(op, "tf.BatchMatMulV2", ("adj_x", "adj_y"), a, b, dy)
    summed = [
        unbroadcast(dx, x, dx) if may_be_broadcast(x, [a, b], core_rank=2) else dx
        for dx, x in zip(whole, (a, b), strict=True)
    ]
    return [cast(dx, x.type) for dx, x in zip(summed, op.operands, strict=True)]


@gradient("tf.Cross")
def cross(op: Op, dy: Value) -> Gradients:
    """da = b × dy, db = dy × a"""
    a, b = op.operands
    return [tf.Cross(b, dy), tf.Cross(dy, a)]


def _einsum(result: str, *operands: tuple[str, Value]) -> Value:
    terms, values = [term for term, _ in operands], [value for _, value in operands]
    if terms == [result] and len(set(result) - {"."}) == len(result.replace(_DOTS, "")):
        return values[0]
    return tf.Einsum(*values, equation=f"{','.join(terms)}->{result}")


def _fills_batch(op: Op, index: int) -> bool:
    """Whether an operand is sure to have all of the axes that `...` stands for, at full size."""
    if len(op.operands) == 1:
        return True
    shapes = [operand.type.shape for operand in op.operands]
    plan = contraction(op, shapes)
    if plan is None:
        return False
    own = dict(zip(plan.operands[index], shapes[index] or (), strict=False))
    batch = [label for label in plan.result if label.isdigit()]
    return all(plan.sizes[n] is not None and own.get(n) == plan.sizes[n] for n in batch)


def _einsum_gradient(op: Op, index: int, dy: Value) -> Value:
    inputs, result = str_attr(op, "equation").replace(" ", "").split("->")
    terms = (inputs if _DOTS in result else inputs.replace(_DOTS, "")).split(",")
    term, x = terms[index], op.operands[index]
    given = [(result, dy)]
    given += [(terms[n], conj(other)) for n, other in enumerate(op.operands) if n != index]
    # y sums over a label that x alone has, so dx is the same all along it.
    lone = set(term) - set("".join(labels for labels, _ in given))
    fills = _DOTS not in result or _fills_batch(op, index)
    if fills and not lone and (_DOTS in term) == (_DOTS in result):
        return _einsum(term, *given)
    shared = "".join(label for label in dict.fromkeys(term) if label not in {*lone, "."})
    labels = (_DOTS if _DOTS in term else "") + shared
    dx = _einsum((_DOTS if _DOTS in result else "") + shared, *given)
    if not fills:
        dx = unbroadcast(dx, _einsum(labels, (term, x)), dx)
    return _einsum(term, (labels, dx), *([(term, tf.OnesLike(x))] if lone else []))


@gradient("tf.Einsum", "tf.XlaEinsum")
def einsum(op: Op, dy: Value) -> Gradients:
    """da = Einsum(dy, b), with the labels of y and a exchanged; db likewise"""
    return [_einsum_gradient(op, index, dy) for index in range(len(op.operands))]
