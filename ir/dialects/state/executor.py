"""tf_executor graphs and tf_device regions, which run in the order of their text.

Switch, Merge and the frame ops of TensorFlow 1's dataflow control have no kernel.
"""

from __future__ import annotations

from irstep.ir.dialects.definition import Effect
from irstep.ir.dialects.runtime import Call, Datum, Handle
from irstep.ir.dialects.shapes import stated_types

from .variables import stateful


class ControlToken(Handle):
    """The runtime value of a `!tf_executor.control`: it only orders ops."""


@stateful("tf_executor.island", infer=stated_types)
def island(call: Call, *controls: Datum) -> list[Datum]:
    return [*call.run(call.op.regions[0], ()), ControlToken()]


@stateful("tf_executor.fetch", effect=Effect.TERMINATES)
def fetch(call: Call, *values: Datum) -> list[Datum]:
    return [value for value in values if not isinstance(value, ControlToken)]


@stateful(
    "tf_executor.graph",
    "tf_device.launch",
    "tf_device.cluster",
    "tf_device.parallel_execute",
    infer=stated_types,
)
def run_regions(call: Call) -> list[Datum]:
    return [value for region in call.op.regions for value in call.run(region, ())]
