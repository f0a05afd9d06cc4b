"""Makes a pipeline that ends with ops that it could not convert name them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from irstep.ir.core import Op
from irstep.ir.module import Module
from irstep.rewrites.history.control import Control
from irstep.rewrites.history.step import Reason, Stage, Steps

_NEUTRAL = ("builtin", "func", "tf_saved_model")
_HLO = ("mhlo", "stablehlo", "chlo", "shape", "tensor", "arith")


def _is_float_layer(op: Op) -> bool:
    # Imported late: a pack is loaded only when it runs.
    from irstep.rewrites.packs._composites import LAYERS, QUANTIZED

    if op.function is None or QUANTIZED in op.function.attributes:
        return False
    return any(op.name == layer.op for layer in LAYERS) and any(r.type.is_float for r in op.results)


_IS_LEFT: dict[str, Callable[[Op], bool]] = {
    "to-tflite": lambda op: op.dialect not in (*_NEUTRAL, "tfl") and op.name != "arith.constant",
    "to-hlo": lambda op: op.dialect not in (*_NEUTRAL, *_HLO),
    "to-int8": _is_float_layer,
}


def naming_leftovers(stage: Stage, pipeline: str, function: str | None) -> Stage:
    """`stage`, as the last of `pipeline`. `function` is the only one that it runs on, if any."""
    resume = stage.resume
    assert resume is not None

    def run(module: Module, control: Control | None = None) -> Steps:
        stop = yield from resume(module, control or Control())
        scope = module.op if function is None else module.function(function)
        left = Counter(op.name for op in scope.walk() if _IS_LEFT[pipeline](op))
        if stop.reason is not Reason.FIXPOINT or not left:
            return stop
        names = ", ".join(name if n == 1 else f"{name} ({n:,})" for name, n in left.most_common())
        return replace(stop, details=(*stop.details, f"{pipeline} could not convert: {names}"))

    return replace(stage, run=run, resume=run)
