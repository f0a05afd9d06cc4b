"""Random inputs to compare two forms of a model on."""

from __future__ import annotations

from irstep.ir.core import Op
from irstep.ir.dialects.runtime import EvalError
from irstep.ir.eval.inputs import Inputs, evaluate, slots_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites.check.probing.probes import ProbeKind
from irstep.rewrites.check.probing.sampler import Sampler
from irstep.rewrites.check.quantized.ends import drawn_within, input_ranges

_DRAWN = 4
_SPREAD = 1 / 8


def drawn(first: Op, second: Op, seed: int) -> list[Inputs]:
    """Within the ranges that the second form was made for, where it has such."""
    sampler = Sampler([slot for slot in slots_of(first) if not slot.stored], (), seed)
    found = sampler.accepted(ProbeKind.UNIT, lambda inputs: evaluate(Interpreter(), first, inputs))
    if found is None:
        raise sampler.rejection or EvalError("no valid input was found; give --inputs")
    ranges, rng = input_ranges(first, second), sampler.prober.rng
    floats = {key: (-4.0, 4.0) for key, values in found[0].items() if values.dtype.kind == "f"}
    return [drawn_within(found[0], floats | ranges, _SPREAD, rng) for _ in range(_DRAWN)]
