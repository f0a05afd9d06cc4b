"""Decides whether a fault changes results, by plain runs of both whole programs.

It draws its own inputs and compares in its own way, so that it shares no blind spot with the
checker. Its decisions are kept in the user's cache folder.
"""

import enum
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.planted.subjects import CACHE, Runtime, Subject, python_with
from irstep.ir import Module, Op, Type, parse
from irstep.ir.dialects.runtime import EvalError, LimitError, UnsupportedError, Variable
from irstep.ir.elements import dtype_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.module import find_symbol
from irstep.ir.types import HandleType
from tests.oracles.batch import run_batch

VISIBLE = 1e-4
"""The least change that counts, as a share of a result's largest value."""
_SCALES = (1, 0.05, 4, 0.3, 30)
_TURNS = 200

Draw = tuple[list[np.ndarray | None], dict[str, np.ndarray]]
"""The arguments, with None for one that the model holds, and the variables by name."""
Results = list[np.ndarray] | str
"""A str tells that the run failed."""


class Effect(enum.Enum):
    CHANGES = "changes results"
    NONE_SEEN = "no effect seen"
    UNDECIDED = "cannot be run"


def _entry(module: Module) -> Op:
    named = [function for function in module.functions if function.symbol == "serving_default"]
    return named[0] if named else module.function()


def _held(type_: Type) -> Type:
    return type_.element.subtypes[0] if isinstance(type_.element, HandleType) else type_


def _saved(function: Op, index: int) -> np.ndarray | None:
    extras = function.attributes.get("arg_attrs")
    bound = extras and extras.items[index].entries.get("tf_saved_model.bound_input")
    return find_symbol(function, bound.plain).attributes["value"].array() if bound else None


def _draw(subject: Subject, module: Module, run: int) -> Draw:
    random, function = np.random.default_rng(run), _entry(module)

    def values(type_: Type, bound: int = 2) -> np.ndarray:
        shape = [1 + run % 6 if size is None else size for size in type_.shape]
        if not type_.is_float:
            return np.asarray(random.integers(0, bound, shape), dtype_of(type_))
        drawn = random.standard_normal(shape, np.float32) * _SCALES[run % len(_SCALES)]
        # Accumulators and rates have to be positive.
        return np.asarray(abs(drawn) if run % 4 == 3 else drawn, dtype_of(type_))

    arguments = [
        values(_held(argument.type), subject.bounds.get(index, 2))
        if _saved(function, index) is None
        else None
        for index, argument in enumerate(function.body.arguments)
    ]
    handles = [op for op in module.walk() if op.name in ("tf.VarHandleOp", "tfl.var_handle")]
    return arguments, {op.attr("shared_name"): values(_held(op.result.type)) for op in handles}


def _interpreted(module: Module, draws: Iterable[Draw]) -> Iterator[Results]:
    """In float64, so that no rounding passes for an effect. Variables count as results."""
    function = _entry(module)
    for given, variables in draws:
        interpreter = Interpreter(wide=True, variables=variables, loop_budget=_TURNS)
        arguments, states = [], [interpreter.variables[name] for name in variables]
        for argument, values in zip(function.body.arguments, given, strict=True):
            values = _saved(function, argument.index) if values is None else values
            if isinstance(argument.type.element, HandleType):
                values = Variable(argument.name, interpreter.admit(values))
                states.append(values)
            arguments.append(values)
        first = [state.value for state in states]
        try:
            results = interpreter.run(function, arguments)
        except (UnsupportedError, LimitError):
            raise
        except EvalError as error:
            yield str(error)
            continue
        # A weight that is only read is no result.
        last = zip(states, first, strict=True)
        yield [*results, *(np.zeros(0) if s.value is old else s.value for s, old in last)]


def _on_tflite(texts: Sequence[str], draws: Sequence[Draw]) -> list[list[Results]]:
    models = run_batch(python_with("LITERT"), "convert_litert", texts)
    requests = [(model, arguments) for model in models for arguments, _ in draws]
    answers = run_batch(python_with("ORACLE"), "run_tflite", requests)
    return [answers[start : start + len(draws)] for start in range(0, len(answers), len(draws))]


def _on_jaxlib(texts: Sequence[str], draws: Sequence[Draw]) -> list[list[Results]]:
    runs = [arguments for arguments, _ in draws]
    answers = run_batch(python_with("JAX"), "run_jaxlib", [(text, runs) for text in texts])
    return [[answer] * len(draws) if isinstance(answer, str) else answer for answer in answers]


_REAL = {Runtime.TFLITE: (_on_tflite, ("LITERT", "ORACLE")), Runtime.JAXLIB: (_on_jaxlib, ("JAX",))}


def _differ(old: np.ndarray, new: np.ndarray) -> bool:
    if old.shape != new.shape or old.dtype.kind != "f":
        return not np.array_equal(old, new)
    finite = np.isfinite(old)
    with np.errstate(all="ignore"):
        gaps = abs(old[finite] - new[finite])
    return not (gaps <= VISIBLE * abs(old[finite]).max(initial=0)).all()


def _effect(before: Iterable[Results], after: Iterable[Results]) -> Effect:
    effect = Effect.UNDECIDED
    for old, new in zip(before, after, strict=True):
        if not isinstance(old, str):
            if isinstance(new, str) or any(map(_differ, old, new)):
                return Effect.CHANGES
            effect = Effect.NONE_SEEN
    return effect


def _decide(
    subject: Subject, runtime: Runtime, before: str, afters: Sequence[str]
) -> Iterator[Effect]:
    module = parse(before)
    draws = [_draw(subject, module, run) for run in range(subject.runs)]
    if runtime is Runtime.INTERPRETER:
        wanted = list(_interpreted(module, draws))
        for after in afters:
            try:
                yield _effect(wanted, _interpreted(parse(after), draws))
            except (UnsupportedError, LimitError):
                yield Effect.UNDECIDED
        return
    ending = [after for after in afters if runtime is Runtime.JAXLIB or _ends(after, draws[0])]
    wanted, *others = _REAL[runtime][0]([before, *ending], draws)
    found = dict(zip(ending, others, strict=True))
    for after in afters:
        yield _effect(wanted, found[after]) if after in found else Effect.UNDECIDED


def _ends(text: str, draw: Draw) -> bool:
    """A real runtime would turn an endless loop for ever."""
    try:
        next(_interpreted(parse(text), [draw]))
    except LimitError:
        return False
    return True


def _record(subject: Subject, before: str, after: str) -> Path:
    rules = Path(__file__).read_text(), subject.runs, subject.runtime.value, dict(subject.bounds)
    digest = hashlib.blake2b(f"{rules}{before}\0{after}".encode(), digest_size=16)
    return CACHE / "decisions" / digest.hexdigest()


def effects(subject: Subject, pairs: Sequence[tuple[str, str]]) -> list[Effect]:
    """For each text without and with a fault, the fault's effect."""
    records, open_cases = [_record(subject, *pair) for pair in pairs], {}
    for record, (before, after) in zip(records, pairs, strict=True):
        if not record.exists():
            open_cases.setdefault(before, {})[record] = after
    runtime, found = subject.runtime, {}
    if open_cases and runtime in _REAL and not all(map(python_with, _REAL[runtime][1])):
        print(f"{subject.name} is run by the Interpreter, as {runtime.value} is not installed")
        runtime = Runtime.INTERPRETER
    for before, cases in open_cases.items():
        decided = _decide(subject, runtime, before, list(cases.values()))
        for record, effect in zip(cases, decided, strict=True):
            found[record] = effect
            if runtime is subject.runtime:
                record.parent.mkdir(parents=True, exist_ok=True)
                record.write_text(effect.value)
    return [found.get(record) or Effect(record.read_text()) for record in records]
