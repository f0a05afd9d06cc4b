"""Builds the gradient of one op, or of a module, and compares it with finite differences.

Each `cases_*.py` of this folder has a list `CASES`, which `test_rules.py` collects.
"""

from __future__ import annotations

import functools
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from irstep.ir import parse, to_text
from irstep.ir.attributes import dictionary_text
from irstep.ir.elements import is_float
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.types import compatible, join_types, tensor
from irstep.ir.verifier import verify
from irstep.rewrites import Timeline, gradient_stage, load_rules, rule_stage
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.gradients.loading import load_gradients
from irstep.rewrites.history.step import Reason
from tests.ir.dialects import harness as one_op

STEP = 1e-6
TOLERANCE = 1e-5
"""Of the sum of the terms' sizes. Rules hold constants such as 2/√π in the op's own dtype."""

BLURS = {
    "static": tuple,
    "batch": lambda shape: [None, *shape[1:]] if shape else [],
    "dynamic": lambda shape: [None] * len(shape),
    "unranked": lambda shape: None,
}
"""How much the argument types tell of their shapes."""

gradients = functools.cache(load_gradients)
_lowering = functools.cache(lambda: load_rules("lower-gradients"))


@dataclass(frozen=True, eq=False)
class Case(one_op.Case):
    """One use of an op. Here `expected` holds a dx for each of `wrt`, where every dy is ones."""

    wrt: Collection[int] | None = None
    """The positions in `inputs` to differentiate by; by default the floats that are arguments."""
    outputs: Collection[int] | None = None
    """The results that get a dy; all by default."""
    smooth: bool = True
    """False at a kink or a tie, and for a rule that is on purpose not the derivative. Finite
    differences are left out, so the case needs `expected`."""
    second: bool = True
    """False where the ops that the rule emits have no gradient."""
    refused: Collection[str] = ()
    """The `BLURS` under which the rule says that it does not cover the op."""


def uniform(*shape, low=-2.0, high=2.0, seed=0, dtype=np.float32):
    """Seeded values that lie apart from each other, so that none is near a tie."""
    size = int(np.prod(shape))
    generator = np.random.default_rng([seed, *shape])
    places = generator.permutation(size) + generator.uniform(0.2, 0.8, size)
    return (low + (high - low) * places / max(size, 1)).reshape(shape).astype(dtype)


def complex_uniform(*shape, seed=0):
    parts = (uniform(*shape, low=-0.9, high=0.9, seed=seed + n) for n in (1, 2))
    return (next(parts) + 1j * next(parts)).astype(np.complex64)


def floats(*values):
    return np.array(values, np.float32)


def has_gradient(array):
    return is_float(array.dtype) or array.dtype.kind == "c"


def noise_like(array, generator):
    values = generator.normal(size=array.shape)
    if array.dtype.kind == "c":
        values = values + 1j * generator.normal(size=array.shape)
    return np.asarray(values).astype(array.dtype)


def program(case, blur="static"):
    """The case as the text of `@main`, its arguments, and the numbers of those in `wrt`."""
    op, arguments = one_op.build(case, BLURS[blur])
    returned = op.results if case.outputs is None else [op.results[n] for n in case.outputs]
    names = {value: f"%arg{value.index}" for value in op.block.arguments}
    signature = ", ".join(f"{name}: {value.type}" for value, name in names.items())
    types = join_types(value.type for value in returned)
    lines = [f"func.func @main({signature}) -> ({types}) {{"]
    for number, inner in enumerate(list(op.block)[:-1]):
        names.update({result: f"%v{number}_{result.index}" for result in inner.results})
        lines.append(
            f'  {", ".join(names[result] for result in inner.results)} = "{inner.name}"'
            f"({', '.join(names[operand] for operand in inner.operands)}) "
            f"{dictionary_text(inner.attributes)} : "
            f"({join_types(operand.type for operand in inner.operands)}) -> "
            f"({join_types(result.type for result in inner.results)})"
        )
    lines += [f"  return {', '.join(names[value] for value in returned)} : {types}", "}"]
    wrt = [
        operand
        for operand, chosen in zip(op.operands, chosen_operands(case), strict=True)
        if chosen
    ]
    return "\n".join(lines), arguments, [value.index for value in wrt]


def chosen_operands(case):
    """For each operand, whether it is differentiated by."""
    chosen = []
    for position, given in enumerate(case.inputs):
        wanted = position not in case.constants if case.wrt is None else position in case.wrt
        arrays = given if one_op._is_variadic(given) else [given]
        chosen += [wanted and has_gradient(one_op.as_array(array)) for array in arrays]
    return chosen


def attempt(module, wrt=None, function="main"):
    """The timeline that adds the gradient to `module`, run to its end. `wrt` is as `--wrt` takes
    it, or a list of argument numbers."""
    wrt = wrt if wrt is None or isinstance(wrt, str) else ",".join(map(str, wrt))
    # Setting up all of the rules takes longer than a small gradient does.
    present = {op.name for op in module.walk()}
    needed = {name: rule for name, rule in gradients().items() if name in present}
    timeline = Timeline(module, [gradient_stage(function, wrt, needed)])
    timeline.run()
    return timeline


def _assert_sound(timeline):
    assert [step.fault.message for step in timeline.steps if step.fault] == []
    assert timeline.stop.reason is Reason.FIXPOINT, timeline.stop.details
    assert [problem.message for problem in verify(timeline.module)] == []


def differentiate(module, wrt=None, function="main"):
    """Add the gradient to `module`, whole and valid, and give its function."""
    _assert_sound(attempt(module, wrt, function))
    return module.function(f"{function}_grad")


def checked(module, wrt=None, function="main", rules=None):
    """Add the gradient to `module`, and give what keeps it from being whole and judged right."""
    present = {op.name for op in module.walk()}
    needed = {name: rule for name, rule in gradients().items() if name in present} | (rules or {})
    timeline = Timeline(module, [gradient_stage(function, wrt, needed)])
    checker, faults = Checker(timeline, gradients=needed), []
    while step := timeline.forward():
        if not (outcome := checker.check()).agrees:
            faults.append(f"{step.cause.rule}: {outcome.verdict.value}: {outcome.reason}")
    return [*faults, *timeline.stop.details, *(problem.message for problem in verify(module))]


def lower(module):
    """Run `lower-gradients` on `module`; tell whether it changed."""
    timeline = Timeline(module, [rule_stage("lower", _lowering())])
    timeline.run()
    _assert_sound(timeline)
    return bool(timeline.steps)


def evaluate(function, arguments):
    """The results in float64. Each value has to fit its declared type."""

    def observe(op, results):
        for value, result in zip(op.results, results, strict=True):
            # The body of a reduction runs on whole arrays.
            if isinstance(result, np.ndarray) and op.parent.name != "stablehlo.reduce":
                found = tensor(result.shape, value.type.element)
                assert compatible(found, value.type), f"{op.name} gives {found} as {value.type}"
        return results

    return Interpreter(wide=True, observer=observe).run(function, arguments)


def random_dys(function, arguments):
    generator = np.random.default_rng(1)
    results = Interpreter().run(function, arguments)
    return [noise_like(result, generator) for result in results if has_gradient(result)]


def assert_matches_differences(forward, arguments, wrt, dys, dxs, tolerance=TOLERANCE):
    """⟨dx, v⟩ = ⟨dy, J·v⟩ for each argument in `wrt`, along a random direction v."""
    generator, wide = np.random.default_rng(2), Interpreter(wide=True)
    arguments = [wide.admit(argument) for argument in arguments]

    def moved(number, by):
        point = [np.asarray(x + by) if n == number else x for n, x in enumerate(arguments)]
        return [y for y in Interpreter(wide=True).run(forward, point) if has_gradient(y)]

    for number, dx in zip(wrt, dxs, strict=True):
        assert dx.shape == arguments[number].shape
        direction = noise_like(arguments[number], generator)
        above, below = moved(number, STEP * direction), moved(number, -STEP * direction)
        terms = [
            np.conj(dy) * (a - b) / (2 * STEP) for dy, a, b in zip(dys, above, below, strict=True)
        ]
        wanted = sum(np.sum(term.real) for term in terms)
        found = np.sum((np.conj(dx) * direction).real)
        allowed = tolerance * sum(np.sum(np.abs(term)) for term in terms) + 1e-7
        assert abs(found - wanted) <= allowed, f"argument {number}: {found}, not {wanted}"


def check_module(text, arguments, wrt, function="main"):
    """The gradient by the arguments numbered `wrt` is right, before and after lowering."""
    module = parse(text)
    forward, backward = module.function(function), differentiate(module, wrt, function)
    dys = random_dys(forward, arguments)
    dxs = evaluate(backward, [*arguments, *dys])
    assert_matches_differences(forward, arguments, wrt, dys, dxs)
    if lower(module):
        _assert_all_close(evaluate(backward, [*arguments, *dys]), dxs)


def check_second(text, arguments, wrt, function="main"):
    """The gradient of the gradient, by `wrt` and by each dy, is right."""
    module = parse(text)
    differentiate(module, wrt, function)
    dys = random_dys(module.function(function), arguments)
    by_dys = range(len(arguments), len(arguments) + len(dys))
    check_module(to_text(module), [*arguments, *dys], [*wrt, *by_dys], f"{function}_grad")


def _assert_all_close(found, wanted):
    for dx, expected in zip(found, wanted, strict=True):
        one_op.assert_close(dx, np.asarray(expected), TOLERANCE)


def check(case, blur):
    text, arguments, wrt = program(case, blur)
    if blur in case.refused:
        timeline = attempt(parse(text), wrt)
        assert timeline.stop.reason is Reason.INCOMPLETE
        assert not any(step.fault for step in timeline.steps)
        return
    if case.smooth:
        check_module(text, arguments, wrt)
    if case.expected is not None or not case.smooth:
        assert case.expected is not None, "a case that is not smooth needs `expected`"
        expected = case.expected if isinstance(case.expected, tuple) else (case.expected,)
        module = parse(text)
        backward = differentiate(module, wrt)
        ones = [np.ones_like(dy) for dy in random_dys(module.function(), arguments)]
        _assert_all_close(evaluate(backward, [*arguments, *ones]), expected)
        if lower(module):
            _assert_all_close(evaluate(backward, [*arguments, *ones]), expected)
