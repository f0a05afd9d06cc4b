"""Every gradient rule, against finite differences and against TensorFlow."""

import functools
import importlib
from pathlib import Path

import pytest

from irstep.ir import parse, to_text
from irstep.ir.eval.interpreter import Interpreter
from tests.ir.dialects.harness import _tf_request, assert_close
from tests.oracles.batch import run_batch
from tests.rewrites.gradients import harness
from tests.support import oracle_python

TABLES = {
    path.stem.removeprefix("cases_"): importlib.import_module(
        f"tests.rewrites.gradients.{path.stem}"
    ).CASES
    for path in sorted(Path(__file__).parent.glob("cases_*.py"))
}
NAMES = {
    case: f"{table}-{case.op}-{number}"
    for table, cases in TABLES.items()
    for number, case in enumerate(cases)
}
BUILT = [case for case in NAMES if "static" not in case.refused]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=NAMES.get)


@each(NAMES)
def test_gradient(case):
    for blur in harness.BLURS:
        try:
            harness.check(case, blur)
        except AssertionError as error:
            error.add_note(f"with {blur} shapes")
            raise


@each([case for case in BUILT if case.smooth and case.second])
def test_second_derivative(case):
    harness.check_second(*harness.program(case))


def test_every_tf_rule_has_a_case():
    """An op that needs more than one op around it is named by a test of this folder instead."""
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    tested = {case.op for case in NAMES}
    in_tf = [op for op in harness.gradients() if op.startswith("tf.")]
    assert [op for op in in_tf if op not in tested and f'"{op}"' not in tests] == []


def _built(case, blur="static"):
    text, arguments, wrt = harness.program(case, blur)
    module = parse(text)
    harness.differentiate(module, wrt)
    return module, arguments, harness.random_dys(module.function(), arguments)


def _selected(request):
    """The cases that this run has of the requesting test: TensorFlow runs them as one batch."""
    items = (item for item in request.session.items if item.function is request.function)
    return tuple(item.callspec.params["case"] for item in items)


@functools.cache
def _taped(cases):
    requests = [
        (_tf_request(case), harness.chosen_operands(case), case.outputs, _built(case)[2])
        for case in cases
    ]
    return dict(zip(cases, run_batch(oracle_python(), "tape_tensorflow", requests), strict=True))


@pytest.mark.oracle
@each([case for case in BUILT if case.oracle])
def test_matches_gradient_tape(case, request):
    real = _taped(_selected(request))[case]
    assert not isinstance(real, str), f"TensorFlow refuses the case: {real}"
    module, arguments, dys = _built(case)
    for _ in ("as built", "lowered"):
        dxs = Interpreter().run(module.function("main_grad"), [*arguments, *dys])
        for dx, wanted in zip(dxs, real, strict=True):
            assert dx.dtype == wanted.dtype
            assert_close(dx, wanted, case.tolerance)
        harness.lower(module)


@functools.cache
def _parsed(cases):
    python, texts = oracle_python(), {}
    for case in cases:
        for blur in (blur for blur in harness.BLURS if blur not in case.refused):
            module = _built(case, blur)[0]
            texts[case, blur] = to_text(module)
            if harness.lower(module):
                texts[case, f"{blur}, lowered"] = to_text(module)
    return dict(zip(texts, run_batch(python, "verify_tensorflow", texts.values()), strict=True))


@pytest.mark.oracle
@each(BUILT)
def test_tensorflow_accepts_the_text(case, request):
    answers = _parsed(_selected(request))
    assert {form: error for (c, form), error in answers.items() if c is case and error} == {}
