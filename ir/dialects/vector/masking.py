"""`vector.mask`, which tells the one op in its region which elements to leave out."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, define
from irstep.ir.dialects.hlo.computation import region_flops
from irstep.ir.dialects.memory.places import arrays
from irstep.ir.dialects.runtime import Call, Datum
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.elements import Array

define("vector.yield", infer=no_results, effect=Effect.TERMINATES)(yield_operands)


@define("vector.mask", infer=stated_types, flops=lambda op: region_flops(op, 1))
def masked(call: Call, mask: Array, *others: Array) -> list[Datum]:
    results = call.run(call.op.regions[0], [])
    return [np.where(mask, *arrays(results), *others)] if others else results


def mask_around(call: Call) -> Array | None:
    parent: Op | None = call.op.parent
    if parent is None or parent.name != "vector.mask":
        return None
    return arrays([call.value(parent.operands[0])])[0]
