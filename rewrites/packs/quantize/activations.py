"""Calibrates what each composite function takes and gives, and rounds that to 8 bits."""

from functools import cache

import numpy as np

from irstep.ir import F32, Module, Op, Value, tensor
from irstep.ir.build import build, dense
from irstep.ir.dialects import has
from irstep.ir.dialects.quantized.conversions import calibrated_range
from irstep.ir.dialects.runtime import Datum
from irstep.ir.edits import Place
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import evaluate, load_npz
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.eval.samples import split
from irstep.ir.terms.quantized import Storage, UniformType
from irstep.ir.traits import Trait
from irstep.rewrites.packs._composites import QUANTIZABLE, TRAIT
from irstep.rewrites.rules.pattern import any_op
from irstep.rewrites.rules.rule import Failure, Match, Rule, UnknownError, condition, rule

STATS = "quantfork.stats"
_INT8 = Storage.full(8, signed=True)
_NEAR_ZERO = 1e-6
Ranges = dict[Value, tuple[float, float]]


def ranges_in(function: Op, path: str) -> Ranges | str:
    """What each float tensor holds over all the samples, or why they cannot be run."""
    found: Ranges = {}

    def watch(op: Op, operands: list[Datum], results: list[Datum]) -> None:
        for value, datum in zip((*op.operands, *op.results), (*operands, *results), strict=True):
            if value.type.element == F32 and isinstance(datum, np.ndarray) and datum.size:
                low, high = found.get(value, (np.inf, -np.inf))
                found[value] = float(datum.min(initial=low)), float(datum.max(initial=high))

    samples = split(function, load_npz(path))
    try:
        for sample in samples:
            evaluate(Interpreter(watcher=watch), function, sample)
    except IrstepError as error:
        return str(error)
    return found


def uncalibrated(call: Op) -> list[Value]:
    """The call's input and results, where they are floats that have no range yet."""
    marks = Trait.STATISTICS, Trait.DEQUANTIZE, Trait.QUANTIZE, Trait.CONSTANT
    return [
        value
        for value in (*call.operands[:1], *call.results)
        if value.type.element == F32
        and value.user_count
        and not any(op and has(op, mark) for op in (value.op, *value.users) for mark in marks)
    ]


def int8_for(low: float, high: float) -> UniformType:
    """The range is widened to hold 0, which one of the steps then is."""
    low, high = min(low, 0), max(high, _NEAR_ZERO)
    scale = (high - low) / (_INT8.highest - _INT8.lowest)
    return UniformType(_INT8, F32, (scale,), (round(_INT8.lowest - low / scale),))


def activation_rules(path: str) -> list[Rule]:
    calibrated = cache(lambda top: ranges_in(top, path))

    def ranges_at(m: Match) -> Ranges:
        found = calibrated(Module(m.root.top).function())
        if isinstance(found, str):
            raise UnknownError(f"--inputs cannot be run: {found}")
        return found

    @condition("--inputs give its input or its result a range that it lacks")
    def lacks_a_range(m: Match) -> bool | Failure:
        values = uncalibrated(m.root)
        seen = [ranges_at(m).get(value) for value in values]
        is_usable = any(ends and np.isfinite(ends).all() for ends in seen)
        return is_usable or Failure("they hold no finite numbers" if values else "they have one")

    @rule(any_op("tf.PartitionedCall", **{TRAIT: QUANTIZABLE}), where=[lacks_a_range], benefit=3)
    def calibrate(m: Match) -> None:
        """x → stats(x), with the least and the greatest value that --inputs give x"""
        for value in uncalibrated(m.root):
            if (ends := ranges_at(m).get(value)) and np.isfinite(ends).all():
                attributes = {"layerStats": dense(np.array(ends, np.float32))}
                stats = build(STATS, [value], attributes, [value.type])
                stats.location = m.root.location
                assert value.block is not None
                m.editor.insert(
                    stats, Place(value.block, value.op.next if value.op else value.block.first)
                )
                m.editor.replace_uses(value, stats.result, spare=[stats])

    @rule(any_op(STATS), benefit=2)
    def quantize_activation(m: Match) -> Value:
        """stats(x) → dequantize(quantize(x)), with s = (max − min) / 255"""
        (x,) = m.root.operands
        stored = tensor(x.type.shape, int8_for(*calibrated_range(m.root)))
        quantized = build("quantfork.qcast", [x], types=[stored]).result
        return build("quantfork.dcast", [quantized], types=[x.type]).result

    return [calibrate, quantize_activation]
