"""Small faults that can be put into ops: each is listed first, and made only when called."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from irstep.ir.attributes import (
    ArrayAttr,
    BoolAttr,
    FloatAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    TextAttr,
)
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import definitions
from irstep.ir.elements import is_float, is_integer
from irstep.ir.syntax.dialect_terms import dialect_attribute
from irstep.ir.terms.written import Written
from irstep.ir.types import compatible

SWAP, DROP, CONSTANT = "swap operands", "drop a term", "change a constant"
AXIS, OPTION, OP = "change an axis or a size", "change an option", "use a similar op"
VALUE, CONDITION = "use another value", "remove a condition"
KINDS = (SWAP, DROP, CONSTANT, AXIS, OPTION, OP, VALUE, CONDITION)


def _both_ways(text):
    pairs = [pair.split("/") for pair in text.split()]
    return {b: a for a, b in pairs} | dict(pairs)


_SIMILAR_OPS = _both_ways(
    "Add/Sub AddV2/Sub Mul/RealDiv Maximum/Minimum Greater/GreaterEqual Less/LessEqual "
    "Equal/NotEqual Sqrt/Rsqrt Exp/Expm1 Log/Log1p Sin/Cos Sum/Mean Max/Min Relu/Relu6 "
    "Floor/Ceil DivNoNan/RealDiv MulNoNan/Mul LogicalAnd/LogicalOr ZerosLike/OnesLike "
    "add/sub subtract/add mul/div multiply/divide maximum/minimum greater/greater_equal "
    "less/less_equal sqrt/rsqrt sine/cosine sin/cos sum/mean relu/relu6 floor/ceil and/or "
    "exponential/exponential_minus_one log/log_plus_one floor_div/div softmax/log_softmax "
    "round_nearest_even/round_nearest_afz max_pool_2d/average_pool_2d"
)
_SIMILAR_WORDS = _both_ways("SAME/VALID NONE/RELU RELU/RELU6 NHWC/NCHW LT/LE GT/GE EQ/NE")


@dataclass(frozen=True)
class Mutation:
    kind: str
    what: str
    make: Callable[[], object]


def mutations(ops, results):
    """The faults that fit `ops`. `results` lists the values that leave them, and is edited too."""
    for number, op in enumerate(ops):
        place = f"{op.name} (op {number})"
        for i, j in itertools.combinations(range(len(op.operands)), 2):
            a, b = op.operands[i], op.operands[j]
            if a is not b and a.type.element == b.type.element:
                swapped = [{i: b, j: a}.get(k, value) for k, value in enumerate(op.operands)]
                yield Mutation(SWAP, f"{i} and {j} of {place}", _setter(op, "operands", swapped))
        for index, operand in enumerate(op.operands if len(op.results) == 1 else ()):
            if compatible(operand.type, op.result.type):
                bypass = _replacer(op.result, operand, ops, results)
                yield Mutation(DROP, f"{place} becomes its operand {index}", bypass)
        for name, attribute in op.attributes.items():
            for kind, how, changed in _variants(attribute):
                edit = _setter(op, "attributes", {**op.attributes, name: changed})
                yield Mutation(kind, f"{name} of {place}: {how}", edit)
        dialect, _, name = op.name.partition(".")
        if (other := f"{dialect}.{_SIMILAR_OPS.get(name)}") in definitions():
            yield Mutation(OP, f"{other} for {place}", _setter(op, "name", other))


def mix_ups(ops, results, values):
    """Each of the matched `values` in the place of another."""
    used = {*results, *(operand for op in ops for operand in op.operands)}
    for old, new in itertools.permutations(values, 2):
        if old in used and old.type == new.type:
            yield Mutation(VALUE, f"{new.name} for {old.name}", _replacer(old, new, ops, results))


def _setter(op, field, value):
    def make():
        if op.block is not None:
            op.unlink()
        setattr(op, field, tuple(value) if field == "operands" else value)
        if op.block is not None:
            op.link()

    return make


def _replacer(old, new, ops, results):
    def make():
        results[:] = [new if value is old else value for value in results]
        for op in ops:
            _setter(op, "operands", [new if value is old else value for value in op.operands])()

    return make


def _variants(attribute):
    """A kind, a description and a new attribute for each way to get `attribute` wrong."""
    match attribute:
        case BoolAttr(value):
            yield OPTION, "flipped", BoolAttr(not value)
        case IntAttr(value):
            for by in (1, -1):
                yield AXIS, f"{by:+}", replace(attribute, value=value + by)
        case FloatAttr(value, type_):
            for how, changed in _floats(np.float64(value)):
                yield CONSTANT, how, FloatAttr(float(changed), type_)
        case ArrayAttr(_, values) if values and type(values[0]) is int:
            for how, changed in _integers(np.array(values)):
                yield AXIS, how, replace(attribute, values=tuple(changed.tolist()))
        case ListAttr(items) if items and all(isinstance(item, IntAttr) for item in items):
            for how, changed in _integers(np.array([item.value for item in items])):
                yield (
                    AXIS,
                    how,
                    ListAttr(tuple(IntAttr(n, items[0].type) for n in changed.tolist())),
                )
        case StringAttr(value) if value in _SIMILAR_WORDS:
            yield OPTION, _SIMILAR_WORDS[value], replace(attribute, value=_SIMILAR_WORDS[value])
        case TextAttr(text=text) | Written(text=text):
            for word in re.finditer(r"\b(?:[A-Z]+|\d+)\b", text):
                kind = AXIS if word[0].isdigit() else OPTION
                other = str(int(word[0]) ^ 1) if kind == AXIS else _SIMILAR_WORDS.get(word[0])
                if other:
                    changed = text[: word.start()] + other + text[word.end() :]
                    yield (
                        kind,
                        f"{other} at {word.start()}",
                        dialect_attribute(changed, getattr(attribute, "type", None)),
                    )
        case DenseAttr() if attribute.type.is_float or attribute.type.is_integer:
            yield from _tensors(attribute)


def _tensors(attribute):
    values = attribute.array()
    if is_float(values.dtype):
        kind, variants = CONSTANT, _floats(values.astype(np.float64))
    elif is_integer(values.dtype):
        kind, variants = AXIS, _integers(values.astype(np.int64))
    else:
        kind, variants = CONSTANT, [("flipped", ~values)]
    for how, wide in variants if values.size else ():
        with np.errstate(all="ignore"):
            changed = np.asarray(wide).astype(values.dtype)
        if not np.array_equal(changed, values):
            yield kind, how, DenseAttr(attribute.type, changed)


def _floats(values):
    return [
        ("doubled", values * 2),
        ("1% more", values * 1.01),
        ("negated", -values),
        ("zero", np.zeros_like(values)),
        ("last +1", _last_moved(values, 1)),
    ]


def _integers(values):
    found = [(f"last {by:+}", _last_moved(values, by)) for by in (1, -1)]
    return [*found, ("reversed", np.flip(values))] if values.size > 1 else found


def _last_moved(values, by):
    moved = np.array(values)
    moved.flat[-1] += by
    return moved
