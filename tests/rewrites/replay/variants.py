"""Copies of a module that are renamed and reshuffled, or changed in one place."""

import heapq

from irstep.ir.core import captured_values, defined_values
from irstep.ir.dialects import is_removable
from irstep.ir.diff.matching import ends_block


def reshuffle(module, rng):
    """Rename every value, and put each block's ops in another order that means the same."""
    for function in module.functions:
        stems = {}
        for value in defined_values(function):
            stem, mark, number = value.name.partition("#")
            fresh = f"%v{len(stems)}_{rng.randrange(1000)}"
            value.name = stems.setdefault((stem, value.owner), fresh) + mark + number
        for op in list(function.walk()):
            for block in (block for region in op.regions for block in region.blocks):
                for inner in _any_order(block, rng):
                    block.remove(inner)
                    block.append(inner)


def _any_order(block, rng):
    ops = list(block)
    needs = {op: {v.op for v in captured_values(op) if v.op and v.block is block} for op in ops}
    last_effect = None
    for op in ops:
        has_state = any("resource" in str(v.type) for v in captured_values(op))
        if op.name != "tf_executor.island" and (has_state or not is_removable(op)):
            needs[op] |= {last_effect} - {None}
            last_effect = op
        if ends_block(op):
            needs[op] = set(ops) - {op}
    waiting = {op: [] for op in ops}
    for op in ops:
        for needed in needs[op]:
            waiting[needed].append(op)
    ready = sorted((rng.random(), op.id, op) for op in ops if not needs[op])
    order = []
    while ready:
        order.append(op := heapq.heappop(ready)[2])
        for user in waiting[op]:
            needs[user].remove(op)
            if not needs[user]:
                heapq.heappush(ready, (rng.random(), user.id, user))
    return order if len(order) == len(ops) else ops
