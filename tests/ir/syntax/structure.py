"""A module as plain data, without names and locations, for comparing two readings."""

from irstep.ir.core import defined_values


def structure(module):
    numbers = {value: index for index, value in enumerate(defined_values(module.op))}
    return [
        (
            op.name,
            [numbers[operand] for operand in op.operands],
            [str(result.type) for result in op.results],
            dict(op.attributes),
            sorted(op.properties),
            [block.region.blocks.index(block) for block in op.successors],
            [
                [([str(a.type) for a in block.arguments], len(list(block))) for block in r.blocks]
                for r in op.regions
            ],
        )
        for op in module.walk()
    ]
