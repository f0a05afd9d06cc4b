"""What irstep knows about an op, and the decorator that declares it."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from irstep.ir.attributes import Plain
from irstep.ir.core import Op
from irstep.ir.errors import IrstepError
from irstep.ir.traits import Trait
from irstep.ir.types import Type

if TYPE_CHECKING:
    from .runtime import Results

Kernel = Callable[..., "Results"]
"""`kernel(call, *operands)`: the results of one op. See `runtime.Call`."""
TypeRule = Callable[[Op], Type | Sequence[Type] | None]
"""The result types that an op's operands and attributes give, as exact as they allow.

None means that they do not decide the types, so that a builder has to state them. The op's
declared result types may be absent and must not be read.
"""
FlopRule = float | Callable[[Op], int | None]
"""FLOPs for each element of the first result, or for the whole op; None if not known."""

K = TypeVar("K", bound=Kernel)


class InvalidOpError(IrstepError):
    """An op's operands or attributes break its definition."""


class Effect(enum.Enum):
    PURE = "pure"
    READS = "reads"
    """Depends on state or chance: it may be erased when unused, but not folded or merged."""
    WRITES = "writes"
    """Changes state, or may: it is never erased."""
    TERMINATES = "terminates"
    """Ends a block."""


class Quantized(enum.Enum):
    """What a kernel may do with quantized tensors, whose arrays hold storage integers."""

    NOTHING = enum.auto()
    UNSCALED = enum.auto()
    """It takes `!tf_type.qint8` and its like, which have no scale, as plain integers."""
    COPY = enum.auto()
    """As above, and each result element is one of the operands', so it runs between equal types."""
    ANYTHING = enum.auto()
    """It reads their parameters itself, hands them on whole, or reads no element."""


@dataclass(frozen=True)
class OpDef:
    """`elementwise` promises that each result element depends only on the operand elements at
    its own (broadcast) position. `defaults` holds the attributes that a builder adds, as the
    op is not valid without them. `on_buffers` is its effect where it takes buffers in the place
    of tensors."""

    name: str
    kernel: Kernel
    infer: TypeRule
    effect: Effect
    flops: FlopRule
    elementwise: bool
    defaults: Mapping[str, Plain]
    quantized: Quantized
    on_buffers: Effect | None = None

    @property
    def traits(self) -> frozenset[Trait]:
        listed = frozenset(trait for trait in Trait if self.name in trait.ops)
        return listed | {Trait.PURE} if self.effect is Effect.PURE else listed


_HANDING_ON = (Trait.CONSTANT, Trait.CALL, Trait.WRAPPER, Trait.BRANCH, Trait.LOOP, Trait.FOREIGN)
REGISTRY: dict[str, OpDef] = {}


def define(
    *names: str,
    infer: TypeRule,
    effect: Effect = Effect.PURE,
    flops: FlopRule = 0,
    elementwise: bool = False,
    defaults: Mapping[str, Plain] | None = None,
    quantized: Quantized = Quantized.NOTHING,
    on_buffers: Effect | None = None,
) -> Callable[[K], K]:
    """Declare the decorated kernel as the meaning of the ops `names`."""

    def register(kernel: K) -> K:
        for name in names:
            if name in REGISTRY:
                raise ValueError(f"{name} is defined twice")
            hands_on = (
                any(name in trait.ops for trait in _HANDING_ON) or effect is Effect.TERMINATES
            )
            allowed = Quantized.ANYTHING if hands_on else quantized
            REGISTRY[name] = OpDef(
                name, kernel, infer, effect, flops, elementwise, defaults or {}, allowed, on_buffers
            )
        return kernel

    return register
