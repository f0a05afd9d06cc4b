"""Structural facts about ops that the reader and the verifier need, without the definitions."""

from __future__ import annotations

from .core import Op

ISOLATED = frozenset({"builtin.module", "func.func"})
"""Ops whose regions see no value from outside."""

_ORDERED_DIALECTS = frozenset(
    {"func", "scf", "shape", "tensor", "tf", "tfl", "tf_device", "tf_executor"}
    | {"stablehlo", "mhlo", "chlo"}
)


def has_graph_regions(op: Op) -> bool:
    """Whether a use may come before its definition. As in MLIR, an unknown op allows it."""
    return op.dialect not in _ORDERED_DIALECTS
