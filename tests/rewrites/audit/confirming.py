"""Puts an audit's findings to the real pass, and runs both sides on the real runtime."""

import enum
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from irstep.ir import IrstepError, parse
from irstep.ir.analysis.state import is_resource
from irstep.ir.build import build, dense
from irstep.ir.dialects.access import constant_attr
from irstep.ir.elements import dtype_of
from irstep.ir.eval.inputs import evaluate, slots_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.printer import to_text
from irstep.ir.types import NONE
from irstep.rewrites.audit.values import varied
from irstep.rewrites.check.copies import restate_type, set_operands
from tests.oracles.batch import run_batch
from tests.rewrites.tablegen.real import source_tree
from tests.support import oracle_python

CONVERTER = "the whole TFLite converter"
"""TensorFlow runs neither `tfl-prepare-tf`, `tfl-legalize-tf` nor all of `lower_tf.td` alone."""
PREPARE, LEGALIZE = "tfl-prepare-tf", "tfl-legalize-tf"
TO_HLO, DECOMPOSE = "xla-legalize-tf", "func.func(tf-device-decompose-resource-ops)"
DEPRECATED = "stablehlo-legalize-deprecated-ops"
"""StableHLO's interpreter lacks those ops, so XLA runs them."""
_HLO = "stablehlo/transforms/"
_TWINS = {"tfl.add": "AddV2", "tfl.mul": "Mul", "tfl.neg": "Neg"}
"""For the patterns that mix tf and tfl ops, as the whole converter takes only tf ops."""
_NO_RUNTIME = r"neither a custom op nor a flex op|is no op of TensorFlow's"
_NOT_TAKEN = rf"{_NO_RUNTIME}|died|^(Attribute|Type|Value)Error"
_PLAIN = int | float | str | tuple | np.ndarray
PASSES = {
    "lite/transforms/optimize_patterns.td": ["tfl-optimize", CONVERTER],
    "lite/transforms/legalize_patterns.td": [CONVERTER],
    "lite/transforms/prepare_patterns.td": [CONVERTER, PREPARE],
    "tf2xla/transforms/legalize_tf_patterns.td": [TO_HLO],
    "tensorflow/transforms/lower_tf.td": [TO_HLO, CONVERTER],
    "tensorflow/transforms/canonicalize.td": ["canonicalize"],
    "tensorflow/transforms/decompose_resource_ops.td": [DECOMPOSE],
    "quantization/tensorflow/passes/lift_quantizable_spots_as_functions_drq.td": [
        "quant-lift-quantizable-spots-as-functions-drq{min-num-elements-for-weights=1}"
    ],
    f"{_HLO}optimization/StablehloAggressiveSimplificationPatterns.td": [
        "stablehlo-aggressive-simplification"
    ],
    f"{_HLO}StablehloCompatibilityExpanderPatterns.td": [
        "stablehlo-compatibility-expander{target=1.0.0}"
    ],
    f"{_HLO}StablehloComplexMathExpanderPatterns.td": ["stablehlo-complex-math-expander"],
    f"{_HLO}StablehloLegalizeDeprecatedOpsPatterns.td": [DEPRECATED],
    f"{_HLO}ChloDecompositionPatterns.td": ["chlo-legalize-to-stablehlo"],
}
"""Each rule file, and the real passes that hold its patterns."""


def rule_file(name):
    """Skips the test without the source tree."""
    if not name.startswith(_HLO):
        return source_tree() / name
    path = Path(os.environ.get("IRSTEP_STABLEHLO_SOURCE") or "/nonexistent", name)
    if not path.is_file():
        pytest.skip("IRSTEP_STABLEHLO_SOURCE names no StableHLO source tree")
    return path


class Fate(enum.Enum):
    VALUES = "other values"
    TYPE = "another shape or dtype"
    STOPS = "the result does not run"
    GOES_ON = "the result runs where the input stops"
    REFUSED = "the pass fails"
    CRASHES = "the compiler crashes in the pattern"
    SAME = "the same results"
    NOT_TAKEN = "the real tools do not take the program"
    NO_INPUT = "the input does not run"
    KERNEL = "the input gives other results than in irstep"

    @property
    def confirms(self):
        return self not in (Fate.SAME, Fate.NOT_TAKEN, Fate.NO_INPUT, Fate.KERNEL)


@dataclass(frozen=True)
class Case:
    """`inputs` are those of its witness, if it has one. Unless it `may_fail`, irstep has run the
    result to other values, and a real tool that fails on it does not bear that out. Nor
    does a crash, unless it is in the pattern that is named `rule`."""

    text: str
    inputs: dict | None = None
    may_fail: bool = True
    rule: str | None = None

    @classmethod
    def of(cls, reproducer, rule):
        witness = reproducer.outcome.witness
        if witness is None:
            return cls(reproducer.text, rule=rule)
        old, new = (side.get(witness.output) for side in (witness.before, witness.after))
        may_fail = old is None or new is None or old.shape != new.shape
        return cls(reproducer.text, dict(witness.inputs), may_fail, rule)


@dataclass(frozen=True)
class Trial:
    """A side is its results, or the words of its failure."""

    fate: Fate
    before: object
    after: object

    def __str__(self):
        sides = (" ".join(str(side).split())[-200:] for side in (self.before, self.after))
        return f"{self.fate.value}: {' -> '.join(sides)}"


def unconfirmed(cases, pipelines):
    """Those of the named cases that none of the passes confirms, each with its first fate."""
    left = dict.fromkeys(cases)
    for pipeline in pipelines:
        for name, trial in zip(list(left), trials([cases[n] for n in left], pipeline), strict=True):
            print(f"{name}, by {pipeline}: {trial}")
            left[name] = left[name] or trial.fate.value
            if trial.fate.confirms:
                del left[name]
    return left


def trials(cases, pipeline):
    inputs = [case.inputs or _any_inputs(case.text) for case in cases]
    texts = [re.sub(r"(?m)^\s*//.*\n", "", case.text) for case in cases]
    befores = _run([[text] for text in texts], inputs, on_xla=pipeline == DEPRECATED)
    rewritten = _rewritten(texts, inputs, pipeline)
    afters = _run(rewritten, inputs, on_xla=pipeline in (TO_HLO, DEPRECATED))
    found = []
    for case, given, before, made, after in zip(
        cases, inputs, befores, rewritten, afters, strict=True
    ):
        ours = _evaluated(case.text, given)
        if isinstance(before, str):
            stops_too = isinstance(ours, str) and not isinstance(after, str)
            fate = Fate.GOES_ON if stops_too else Fate.NO_INPUT
        elif isinstance(ours, str) or _compared(before, ours) is not Fate.SAME:
            fate, after = Fate.KERNEL, ours
        elif isinstance(after, str) and not case.may_fail:
            fate = Fate.NOT_TAKEN
        elif isinstance(made, str) and "died" in made and _crashes_in_rule(case, given, pipeline):
            fate = Fate.CRASHES
        elif isinstance(made, str):
            fate = Fate.NOT_TAKEN if re.search(_NOT_TAKEN, made) else Fate.REFUSED
        elif isinstance(after, str):
            fate = Fate.NOT_TAKEN if re.search(_NO_RUNTIME, after) else Fate.STOPS
        else:
            fate = _compared(before, after)
        found.append(Trial(fate, before, after))
    return found


def _crashes_in_rule(case, inputs, pipeline):
    """The pass is run again under the recorder, which names the pattern that never returned."""
    with tempfile.TemporaryDirectory() as folder:
        irstep = Path(sys.executable).with_name("irstep")
        recorder = [irstep, "record", "-o", Path(folder, "run.irstep"), "--"]
        (said,) = _rewritten([case.text], [inputs], pipeline, recorder)
    return bool(re.search(rf"stopped within \w+, in the pattern {case.rule}$", str(said), re.M))


def _compared(before, after):
    pairs = [(np.asarray(old), np.asarray(new)) for old, new in zip(before, after, strict=True)]
    if any((old.shape, old.dtype) != (new.shape, new.dtype) for old, new in pairs):
        return Fate.TYPE
    for old, new in pairs:
        slack = 0 if old.dtype.kind in "biu" else 1e-5 if old.real.itemsize > 2 else 1e-2
        old, new = (each.astype(complex if old.dtype.kind == "c" else float) for each in (old, new))
        scale = np.abs(old[np.isfinite(old)]).max(initial=0)
        if not np.allclose(new, old, slack, slack * scale, equal_nan=True):
            return Fate.VALUES
    return Fate.SAME


def _evaluated(text, inputs):
    try:
        with np.errstate(all="ignore"):
            return list(evaluate(Interpreter(), parse(text).function("main"), inputs).values())
    except IrstepError as error:
        return str(error)


def _any_inputs(text):
    """Every dynamic size is the first of a few with which the program runs."""
    slots = slots_of(parse(text).function("main"))
    for size in (1, 2, 3, 4, 6):
        shapes = [tuple(dim or size for dim in slot.type.shape or ()) for slot in slots]
        inputs = {
            slot.key: varied(0, shape, slot.type.element, True)
            for slot, shape in zip(slots, shapes, strict=True)
        }
        if not isinstance(_evaluated(text, inputs), str):
            break
    return inputs


def _rewritten(texts, inputs, pipeline, under=()):
    """For each text, a list of the module or flatbuffer that the pass makes, or its refusal."""
    if pipeline == CONVERTER:
        asked = [("convert", *_listed(*pair)) for pair in zip(texts, inputs, strict=True)]
        return run_batch(oracle_python(), "run_tensorflow_function", asked, under)
    if pipeline.startswith(("tfl-", "stablehlo-", "chlo-")):
        python = oracle_python("IRSTEP_LITERT_PYTHON")
        return run_batch(python, "optimize_litert", [(text, pipeline) for text in texts], under)
    pipeline += ",hlo-legalize-to-stablehlo" * (pipeline == TO_HLO)
    asked = [(text, pipeline) for text in texts]
    return run_batch(oracle_python(), "bridge_tensorflow", asked, under)


def _run(programs, inputs, on_xla=False):
    """Each on the runtime of its dialect. They come as `_rewritten` gives them."""

    def ask(variable, script, requests):
        found = run_batch(oracle_python(variable), script, requests.values())
        return dict(zip(requests, found, strict=True))

    answers = {n: each for n, each in enumerate(programs) if isinstance(each, str)}
    made = {n: each[0] for n, each in enumerate(programs) if n not in answers}
    models = {n: each for n, each in made.items() if isinstance(each, bytes)}
    texts = {n: each for n, each in made.items() if n not in models}
    hlo = {n: text for n, text in texts.items() if re.search(r"\b(stable|c)hlo\.", text)}
    lite = {n: text for n, text in texts.items() if "tfl." in text and '"tf.' not in text}
    mixed = {n: (text, LEGALIZE) for n, text in texts.items() if _is_mixed(text)}
    for n, found in ask("IRSTEP_LITERT_PYTHON", "optimize_litert", mixed).items():
        if not isinstance(found, str) and '"tf.' not in found[0]:
            lite[n] = found[0]
    arrays = {n: list(map(np.array, inputs[n].values())) for n in made}
    models |= ask("IRSTEP_LITERT_PYTHON", "convert_litert", lite)
    requests = {n: (model, arrays[n]) for n, model in models.items()}
    answers |= ask("IRSTEP_ORACLE_PYTHON", "run_tflite", requests)
    if on_xla:
        requests = {n: (text, [arrays[n]]) for n, text in hlo.items()}
        for n, runs in ask("IRSTEP_JAX_PYTHON", "run_jaxlib", requests).items():
            answers[n] = runs if isinstance(runs, str) else runs[0]
    else:
        requests = {n: (_in_parts(hlo[n]), [str(dense(a)) for a in arrays[n]]) for n in hlo}
        for n, found in ask("IRSTEP_LITERT_PYTHON", "run_stablehlo", requests).items():
            answers[n] = found if isinstance(found, str) else _joined(hlo[n], found)
    requests = {n: ("run", *_listed(texts[n], inputs[n])) for n in texts if n not in answers}
    answers |= ask("IRSTEP_ORACLE_PYTHON", "run_tensorflow_function", requests)
    return [answers[n] for n in range(len(programs))]


def _is_mixed(text):
    """No runtime takes it, until its tf ops have become tfl ops."""
    lite = {*re.findall(r"\btfl\.\w+", text)} - {*_TWINS, "tfl.pseudo_const"}
    return '"tf.' in text and bool(lite)


def _is_complex(value):
    return dtype_of(value.type).kind == "c"


def _in_parts(text):
    """The reference interpreter's bindings give no complex result, so each becomes two."""
    module = parse(text)
    function = module.function("main")
    end, results = function.body.last, []
    for value in end.operands:
        names = ("stablehlo.real", "stablehlo.imag") if _is_complex(value) else ()
        parts = [build(name, [value]) for name in names]
        for part in parts:
            part.result.name = f"%part{len(results)}_{part.name[-4:]}"
            function.body.insert(part, end)
        results += [part.result for part in parts] or [value]
    set_operands(end, results)
    restate_type(function, (value.type for value in results))
    return to_text(module)


def _joined(text, attributes):
    constants = (parse(f"%0 = stablehlo.constant {each}").op.body.first for each in attributes)
    arrays = (constant_attr(op).array() for op in constants)
    results = parse(text).function("main").body.last.operands
    return [next(arrays) + 1j * next(arrays) if _is_complex(v) else next(arrays) for v in results]


def _listed(text, inputs):
    """As `run_tensorflow_function` takes it."""
    block = parse(text).function("main").body
    *ops, end = block
    values = [*block.arguments, *(result for op in ops for result in op.results)]
    listed = []
    for op in ops:
        name, attributes = op.name.removeprefix("tf."), {k: op.attr(k) for k in op.attributes}
        if attributes.get("fused_activation_function", "NONE") == "NONE":
            name = _TWINS.get(name, name)
        if (held := constant_attr(op)) is not None:
            name, attributes = "Const", {"value": np.array(held.array())}
        plain = {k: v for k, v in attributes.items() if isinstance(v, _PLAIN)}
        dtypes = [dtype_of(result.type) for result in op.results if result.type != NONE]
        listed.append((name, list(map(values.index, op.operands)), plain, dtypes))
    arguments = [
        (np.array(inputs[f"arg{each.index}"]), each.type.shape, is_resource(each.type))
        for each in block.arguments
    ]
    return listed, list(map(values.index, end.operands)), arguments
