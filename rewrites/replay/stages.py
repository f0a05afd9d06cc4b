"""The stages of a replay: one for each pass, which parses its dumps only when it is run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

from irstep.ir.core import Block, Op, Region, clone
from irstep.ir.diff.fingerprint import outline
from irstep.ir.editor import Editor
from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.rewrites.history.step import Cause, Fault, PassEnds, Reason, Stage, Step, Steps, Stop
from irstep.rewrites.rules.rule import Rule

from .dumps.passes import Pass, passes_of
from .dumps.states import States
from .dumps.symbols import enclosed, find, part_of
from .steps import Transition, pass_steps


def dump_stages(states: States, rules: Sequence[Rule]) -> list[Stage]:
    """A pass that runs on one function after another is one stage."""
    passes = passes_of(states)
    stages = []
    for title, group in groupby(enumerate(passes), lambda entry: entry[1].title):
        stages.append(Stage(title, partial(_run, states, list(group), rules), rules))
    return stages


def module_stage(after: Module, name: str, rules: Sequence[Rule]) -> Stage:
    def run(module: Module) -> Steps:
        before = Module(clone(module.op, {}))
        ends = PassEnds(lambda: before, lambda: after)
        transition = Transition(module.op, after.op, after)
        yield from pass_steps(module, transition, Pass((name,)), ends, rules)
        return Stop(Reason.END)

    return Stage(name, run, rules)


def _run(
    states: States, passes: list[tuple[int, Pass]], rules: Sequence[Rule], module: Module
) -> Steps:
    for index, made_by in passes:
        ends = PassEnds(partial(states.at, index - 1), partial(states.at, index))
        take = partial(pass_steps, module, made_by=made_by, ends=ends, rules=rules)
        yield from _steps_to(states, index, module, made_by, take)
    return Stop(Reason.END)


def _steps_to(
    states: States,
    index: int,
    module: Module,
    made_by: Pass,
    take: Callable[[Transition], Iterator[Step]],
) -> Iterator[Step]:
    try:
        if not made_by.failed and states.repeats(index):
            return
        parsed = states.parse(index)
    except IrstepError as error:
        failed = "the pass failed, and " if made_by.failed else ""
        cause = Cause(made_by.name, f"{failed}its dump cannot be read: a later step has its change")
        yield Step(cause, Editor(module).finish(), None, fault=Fault(error.report(), raised=True))
        return
    path = states.path(index)
    part, home = part_of(parsed) if path else parsed.op, find(module, path)
    if home is not None and (not path or outline(home) == outline(part)):
        yield from take(Transition(home, part, parsed))
    else:
        scope, part = enclosed(module, path, clone(part, {}))
        yield from take(Transition(scope, _with_part(scope, home, part), parsed))


def _with_part(scope: Op, home: Op | None, part: Op) -> Op:
    """A copy of the module `scope` that has `part` in place of `home`, or else at its end."""
    block = Block()
    for op in scope.children():
        block.append(part if op is home else clone(op, {}))
    if home is None:
        block.append(part)
    return Op(scope.name, attributes=scope.attributes, regions=[Region([block])])
