"""Compares what irstep reads from a `.tflite` file with what LiteRT's importer prints."""

from collections import Counter

from irstep.ir import parse
from irstep.ir.traits import Trait


def differences(ours, text):
    """Constants may stand anywhere, so they are compared where they are used."""
    theirs = parse(text)
    counts = [Counter(op.name for op in module.walk()) for module in (ours, theirs)]
    if counts[0] != counts[1]:
        yield f"only ours: {counts[0] - counts[1]}, only theirs: {counts[1] - counts[0]}"
        return
    for a, b in zip(_described(ours), _described(theirs), strict=True):
        for key in a.keys() | b.keys():
            if a.get(key) != b.get(key):
                yield f"{a['op']} {key}: {str(a.get(key))[:300]}, not {str(b.get(key))[:300]}"


def _described(module):
    numbers = {}
    for op in module.walk():
        if _is_leaf(op):
            continue
        blocks = [block for region in op.regions for block in region.blocks]
        values = [*op.results, *(value for block in blocks for value in block.arguments)]
        numbers |= {value: len(numbers) + index for index, value in enumerate(values)}
        found = {"op": op.name, "types": [v.type for v in values], "regions": len(op.regions)}
        for index, value in enumerate(op.operands):
            found[index] = numbers.get(value)
            if value not in numbers:
                found[index] = value.op.name, value.type
                found |= {(index, key): item for key, item in _stored(value.op, op, index).items()}
        yield found | dict(op.attributes)


def _is_leaf(op):
    return op.name in Trait.STORED.ops or op.name in Trait.ABSENT.ops


def _stored(constant, user, index):
    """The importer fills a state tensor with a serial number, where the runtime has zeros."""
    is_state = "tfl.is_variable" in constant.attributes or _STATES.get(user.name) in (
        index,
        index - 1,
    )
    return {k: v for k, v in constant.attributes.items() if not (is_state and k == "value")}


_STATES = {"tfl.lstm": 18, "tfl.unidirectional_sequence_lstm": 18, "tfl.svdf": 4}
