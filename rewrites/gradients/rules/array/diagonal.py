"""Gradients of ops on the diagonals and bands of matrices."""

from irstep.ir import Op, Value, constant
from irstep.rewrites.gradients.building.sibling import filler_gradient, sibling
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


def _versions(stem: str) -> list[str]:
    return [f"tf.{stem}{version}" for version in ("", "V2", "V3")]


def _version(op: Op) -> str:
    return op.name[-2:] if op.name[-1].isdigit() else ""


def _diagonals(op: Op, dy: Value, k: tuple[Value, ...], like: Value) -> Value:
    rest = [*k, constant(0, dy.type.element)] if k else []
    return sibling(op, f"tf.MatrixDiagPart{_version(op)}", dy, *rest, like=like)


@gradient("tf.Diag")
def diag(op: Op, dy: Value) -> Gradients:
    """dx = DiagPart(dy)"""
    return [tf.DiagPart(dy)]


@gradient("tf.DiagPart")
def diag_part(op: Op, dy: Value) -> Gradients:
    """dx = Diag(dy)"""
    return [tf.Diag(dy)]


@gradient("tf.MatrixBandPart", wrt=[0])
def band_part(op: Op, dy: Value) -> Gradients:
    """dx = MatrixBandPart(dy, lower, upper)"""
    return [tf.MatrixBandPart(dy, *op.operands[1:])]


@gradient(*_versions("MatrixDiag"))
def from_diagonals(op: Op, dy: Value) -> Gradients:
    """dx = MatrixDiagPart(dy, k), dpadding = Σ dy off those diagonals"""
    dx = _diagonals(op, dy, op.operands[1:2], op.operands[0])
    return [dx, None, None, None, filler_gradient(op, dy)] if _version(op) else [dx]


@gradient(*_versions("MatrixDiagPart"))
def get_diagonals(op: Op, dy: Value) -> Gradients:
    """dx = MatrixSetDiag(0, dy, k), dpadding = Σ dy past the diagonals' ends"""
    zeros = tf.ZerosLike(op.operands[0])
    dx = sibling(op, f"tf.MatrixSetDiag{_version(op)}", zeros, dy, *op.operands[1:2])
    return [dx, None, filler_gradient(op, dy)] if _version(op) else [dx]


@gradient(*_versions("MatrixSetDiag"), wrt=[0, 1])
def set_diagonals(op: Op, dy: Value) -> Gradients:
    """dx = MatrixSetDiag(dy, 0, k), ddiagonal = MatrixDiagPart(dy, k)"""
    diagonals, k = op.operands[1], op.operands[2:]
    dx = sibling(op, op.name, dy, tf.ZerosLike(diagonals), *k)
    return [dx, _diagonals(op, dy, k, diagonals)]
