"""Each op described once: its result types, NumPy kernel, effects and FLOPs.

A module anywhere in this package adds ops with `definition.define`; nothing else lists them.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from irstep.ir.core import Op
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait

from .definition import REGISTRY, Effect, OpDef

_NEVER_ERASED = frozenset({"tf.Empty", "tfl.var_handle", "tfl.read_variable"})
"""They write nothing, but their dialects do not say so, and so the real passes keep them."""


@cache
def definitions() -> Mapping[str, OpDef]:
    """Every op that irstep knows, by full name."""
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    return REGISTRY


def effect_of(op: Op) -> Effect | None:
    """None for an op that irstep does not know."""
    definition = definitions().get(op.role)
    if definition is None:
        return None
    if definition.on_buffers and any(isinstance(v.type, MemRefType) for v in op.operands):
        return definition.on_buffers
    return definition.effect


def has(op: Op, trait: Trait) -> bool:
    """Only the question whether an op is pure loads the definitions, and NumPy with them."""
    if not trait.ops:
        return effect_of(op) is Effect.PURE
    return (op.role if trait.is_shared else op.name) in trait.ops


def is_removable(op: Op) -> bool:
    """Whether `op` may go once its results are unused. An unknown op may not."""
    for inner in op.walk():
        effect = effect_of(inner)
        if effect in (None, Effect.WRITES) or inner.opaque:
            return False
        if inner.name in _NEVER_ERASED or (effect is Effect.TERMINATES and inner is op):
            return False
    return True
