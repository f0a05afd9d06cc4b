"""The stages of a replay: one for each pass, which parses its dumps only when it is run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

from ...ir.core import Block, Op, Region, clone
from ...ir.editor import Editor
from ...ir.errors import IrstepError
from ...ir.module import Module
from ..declaration import Rule
from ..step import Cause, Fault, PassEnds, Reason, Stage, Step, Steps, Stop
from .passes import Pass, passes_of
from .states import States, can_become, find_home, part_of
from .steps import Transition, pass_steps


def dump_stages(states: States, rules: Sequence[Rule]) -> list[Stage]:
    """A pass that runs on one function after another is one stage."""
    passes = passes_of(states.dumps)
    stages = []
    for made_by, group in groupby(range(len(passes)), passes.__getitem__):
        run = partial(_run, states, list(group), made_by, rules)
        stages.append(Stage(made_by.title, run, rules))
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
    states: States, numbers: list[int], made_by: Pass, rules: Sequence[Rule], module: Module
) -> Steps:
    for index in numbers:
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
    dump = states.dumps[index]
    try:
        if not made_by.failed and states.repeats(index):
            return
        parsed = dump.parse()
    except IrstepError as error:
        failed = "the pass failed, and " * made_by.failed
        cause = Cause(made_by.name, f"{failed}its dump cannot be read: a later step has its change")
        yield Step(cause, Editor(module).finish(), None, fault=Fault(error.report(), raised=True))
        return
    if states.is_whole(dump):
        yield from take(Transition(module.op, parsed.op, parsed))
        return
    part = part_of(parsed)
    home = find_home(module, part)
    if home is not None and can_become(home, part):
        yield from take(Transition(home, part, parsed))
    else:
        scope = (home and home.parent) or module.op
        yield from take(Transition(scope, _with_part(scope, home, part), parsed))


def _with_part(scope: Op, home: Op | None, part: Op) -> Op:
    """A copy of the module `scope` that has `part` in place of `home`, or else at its end."""
    block = Block()
    for op in [part if op is home else op for op in scope.children()] + [part] * (home is None):
        block.append(clone(op, {}))
    return Op(scope.name, attributes=scope.attributes, regions=[Region([block])])
