"""Runs TensorFlow's own .td files on their public tests, and compares with the real passes."""

import enum
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from irstep.ir import Module, parse
from irstep.ir.attributes import ArrayAttr
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import definitions, is_removable
from irstep.ir.dialects.access import constant_attr
from irstep.ir.dialects.definition import Effect
from irstep.ir.syntax.printer import to_text
from irstep.ir.types import I64
from irstep.rewrites import Timeline, load_rules, rule_stage
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.rules.signatures import table
from irstep.rewrites.tablegen.ods import listed_signature
from tests.oracles.batch import run_batch
from tests.support import oracle_python

LLVM = Path("/usr/lib/llvm-22")
EIGHT_FILES = {
    "lite/transforms/optimize_patterns.td": 282,
    "lite/transforms/legalize_patterns.td": 137,
    "lite/transforms/prepare_patterns.td": 29,
    "tf2xla/transforms/legalize_tf_patterns.td": 120,
    "tensorflow/transforms/lower_tf.td": 41,
    "tensorflow/transforms/canonicalize.td": 40,
    "tensorflow/transforms/decompose_resource_ops.td": 21,
    "quantization/tensorflow/passes/lift_quantizable_spots_as_functions_drq.td": 6,
}


def mlir_includes():
    """MLIR's own `.td` files; skips the test without them."""
    if not (LLVM / "include/mlir/IR/OpBase.td").is_file():
        pytest.skip("libmlir-22-dev is not installed")
    return str(LLVM / "include")


def source_tree():
    """`tensorflow/compiler/mlir` of TensorFlow 2.21; skips the test without it."""
    root = Path(os.environ.get("IRSTEP_TENSORFLOW_SOURCE") or "/nonexistent")
    for folder in (root / "tensorflow/compiler/mlir", root):
        if (folder / "tensorflow/ir/tf_ops.td").is_file():
            return folder
    pytest.skip("IRSTEP_TENSORFLOW_SOURCE names no TensorFlow source tree")


def litert_tree():
    """The root of LiteRT's source; skips the test without it."""
    if not (source := os.environ.get("IRSTEP_LITERT_SOURCE")):
        pytest.skip("IRSTEP_LITERT_SOURCE names no checkout of LiteRT")
    return Path(source)


@cache
def real_rules(ending):
    (path,) = (name for name in EIGHT_FILES if name.endswith(ending))
    return load_rules(str(source_tree() / path))


@dataclass
class Run:
    """`outcomes` has each step's rule with its verdict, or with None if it was not checked."""

    module: Module
    outcomes: list
    faults: list
    stop: str

    @property
    def fired(self):
        return [rule for rule, _ in self.outcomes]


def run(text, rules, check=False):
    timeline = Timeline(parse(text), [rule_stage("td", rules)])
    checker, outcomes, faults = Checker(timeline), [], []
    while step := timeline.forward():
        if step.fault is not None:
            faults.append(step.fault.message)
        elif step.cause.origin is not None:
            outcomes.append((step.cause.rule, checker.check() if check else None))
    return Run(timeline.module, outcomes, faults, timeline.stop.reason.value)


def real_pass(pipeline, texts):
    """Each module after the pass, or None where the real tool refuses it."""
    if pipeline.startswith(("tfl-", "stablehlo-")):
        # The converter aborts on tf ops.
        asked = [text for text in texts if '"tf.' not in text and "!tf_type" not in text]
        python = oracle_python("IRSTEP_LITERT_PYTHON")
        answers = run_batch(python, "optimize_litert", [(text, pipeline) for text in asked])
    else:
        asked = texts
        answers = run_batch(oracle_python(), "bridge_tensorflow", [(t, pipeline) for t in texts])
    printed = {t: a[0] for t, a in zip(asked, answers, strict=True) if isinstance(a, list)}
    return [parse(printed[text]) if text in printed else None for text in texts]


@cache
def _defaults():
    signatures = map(listed_signature, table())
    return {each.name: {p.name: p.default for p in each.parameters} for each in signatures}


def _spelled(attribute):
    """mhlo has `dense<…>` where stablehlo has `array<…>`."""
    if isinstance(attribute, DenseAttr) and attribute.type.element == I64:
        attribute = ArrayAttr(I64, tuple(attribute.array().reshape(-1).tolist()))
    return str(attribute).replace("#mhlo", "#stablehlo")


def meaning(module):
    """Equal for modules that compute their results and effects by the same ops with the same
    types. Names, the order of pure ops, the dialect of a constant, attributes at their default
    and the difference of mhlo from stablehlo do not count."""
    numbers = {}

    def block_key(block, depth):
        numbers.update({value: (depth, value.index) for value in block.arguments})
        effects = []
        for op in block:
            name = op.name.replace("mhlo.", "stablehlo.")
            defaults = _defaults().get(name, {})
            kept = sorted(
                (k, _spelled(v)) for k, v in op.attributes.items() if v != defaults.get(k)
            )
            if (value := constant_attr(op)) is not None:
                name, kept = "constant", getattr(value, "digest", str(value))
            known = definitions().get(op.name)
            key = hash(
                (
                    name,
                    str(kept),
                    tuple(numbers.get(operand) for operand in op.operands),
                    tuple(result.type for result in op.results),
                    tuple(block_key(b, depth + 1) for region in op.regions for b in region.blocks),
                    len(effects) if known and known.effect is Effect.READS else 0,
                )
            )
            numbers.update({result: (key, result.index, "result") for result in op.results})
            if not is_removable(op):
                effects.append(key)
        return tuple(effects)

    return block_key(module.op.body, 0)


class Agreement(enum.Enum):
    SAME = "ends the same"
    ONLY_CPP = "the real pass takes irstep's result to its own"
    OTHER = "ends otherwise"
    REFUSED = "the real tool refuses irstep's result"
    NOT_RUN = "the real tool refuses the input"


def beside(functions, rules, pipeline, check=False):
    """For each function's name, irstep's run and how it agrees with the real pass."""
    runs = [run(function.text, rules, check) for function in functions]
    texts = [function.text for function in functions] + [to_text(each.module) for each in runs]
    real = real_pass(pipeline, texts)
    found = {}
    for function, ours, theirs, both in zip(functions, runs, real, real[len(runs) :], strict=False):
        if theirs is None:
            agreement = Agreement.NOT_RUN
        elif both is None:
            agreement = Agreement.REFUSED
        elif meaning(ours.module) == meaning(theirs):
            agreement = Agreement.SAME
        else:
            agreement = Agreement.ONLY_CPP if meaning(both) == meaning(theirs) else Agreement.OTHER
        found[function.name] = ours, agreement
    return found
