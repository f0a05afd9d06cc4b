"""sdy's ops that say how a value is spread over devices. On one device they change nothing."""

from __future__ import annotations

from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, Quantized, define
from irstep.ir.dialects.runtime import Call, Datum
from irstep.ir.dialects.shapes import no_results, same_type

SHARDINGS = ("sdy.sharding_constraint", "sdy.reshard", "sdy.propagation_barrier")

define(*SHARDINGS, infer=same_type, quantized=Quantized.ANYTHING)(yield_operands)


@define("sdy.sharding_group", infer=no_results, effect=Effect.WRITES, quantized=Quantized.ANYTHING)
def sharding_group(call: Call, x: Datum) -> None:
    return None
