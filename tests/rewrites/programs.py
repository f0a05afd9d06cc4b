"""Small programs, rules for them, and all that can be seen of a run."""

import random

from irstep.ir import parse, to_text
from irstep.ir.core import defined_values
from irstep.rewrites import (
    Checker,
    Failure,
    Timeline,
    condition,
    const,
    rule,
    rule_stage,
    tf,
    variables,
)
from irstep.rewrites.history.step_diff import step_diff, unified

T = "tensor<4xf32>"
x, y, c = variables("x y c")


def program(*lines, returns=None):
    """`@main(%a, %b)` of lines such as `s = Sub a b` or `k = 2.0`. It returns the last value."""
    body = []
    for line in lines:
        name, _, op, *operands = line.split()
        if op[0].isdigit():
            body.append(f'%{name} = "tf.Const"() {{value = dense<{op}> : {T}}} : () -> {T}')
        else:
            uses, types = ", ".join(f"%{v}" for v in operands), ", ".join([T] * len(operands))
            body.append(f'%{name} = "tf.{op}"({uses}) : ({types}) -> {T}')
    results = returns or [name]
    types = ", ".join([T] * len(results))
    end = f"return {', '.join(f'%{v}' for v in results)} : {types}"
    return "\n".join([f"func.func @main(%a: {T}, %b: {T}) -> ({types}) {{", *body, end, "}"])


def timeline_of(text, *stages, **options):
    """Each of `stages` is a list of rules."""
    made = [rule_stage(f"stage {n}", rules) for n, rules in enumerate(stages, 1)]
    return Timeline(parse(text), made, **options)


def fired(timeline):
    timeline.run()
    return [step.cause.rule for step in timeline.steps]


def op_names(timeline):
    return [op.name.removeprefix("tf.") for op in timeline.module.function().body][:-1]


def op_named(timeline, name):
    return next(op for op in timeline.module.walk() if op.results and op.result.name == name)


@condition("c is 1")
def is_one(m):
    return bool((m.array(c) == 1).all()) or Failure(f"c is {m.array(c).flat[0]}, needs 1")


@condition("y has one use")
def has_one_use(m):
    return m[y].has_one_use


@rule(tf.Sub(x, y))
def sub_as_add(m):
    """x − y → x + (−y)"""
    return m[x] + -m[y]


@rule(tf.Sub(x, tf.Neg(y)))
def sub_of_neg(m):
    return m[x] + m[y]


@rule(tf.Neg(tf.Neg(x)))
def neg_neg(m):
    return m[x]


@rule(tf.Mul(x, const(c)), where=[is_one])
def times_one(m):
    return m[x]


@rule(tf.Mul(x, x))
def square(m):
    return tf.Square(m[x])


@rule(tf.Mul(tf.Neg(x).named(y), c), where=[has_one_use])
def sink_neg(m):
    return -(m[x] * m[c])


@rule(tf.Abs(tf.Neg(x)))
def abs_in_place(m):
    m.editor.set_operands(m.root, [m[x]])


@rule(tf.Relu(tf.Relu(x)))
def raises(m):
    raise ValueError("not written yet")


@rule(tf.Relu(tf.Abs(x)))
def invalid(m):
    return tf.Less(m[x], m[x])


RULES = [sub_as_add, sub_of_neg, neg_neg, times_one, square, sink_neg, abs_in_place]
FAULTY = [raises, invalid]
_OPS = {"Sub": 2, "Mul": 2, "AddV2": 2, "Neg": 1, "Abs": 1, "Relu": 1}


def random_program(seed, size=24):
    """Values are numbered, so that new names have to keep clear of them."""
    chance, names, lines = random.Random(seed), ["a", "b"], []
    for number in range(size):
        op = chance.choice([*_OPS, "Neg", "Sub", "Mul", "1.0", "2.0"])
        operands = [chance.choice(names[-3:]) for _ in range(_OPS.get(op, 0))]
        lines.append(" ".join([str(number), "=", op, *operands]))
        names.append(str(number))
    return program(*lines, returns=[chance.choice(names[2:-1]) for _ in range(3)] + [names[-2]])


def state(module):
    """The printed text, and each value's users in order, by their place in the text."""
    numbers = {op: number for number, op in enumerate(module.walk())}
    uses = [[numbers.get(user) for user in v.users] for v in defined_values(module.op)]
    return to_text(module), uses


def seen(timeline, checker=None):
    """All that the panes show of the current step."""
    step, module = timeline.current, timeline.module
    costs = timeline.op_costs()
    view = [state(module), timeline.total(timeline.position)]
    view += [(costs.get(op), module.line_of(op), timeline.made_by(op)) for op in module.walk()]
    view += [(op.location.name, op.location.position) for op in module.walk() if op.location]
    if step is not None:
        change = step.change
        parts = (step.matched, change.added, change.removed, change.modified, step.replaced)
        view += [step.cause, step.fault, repr((step.function, parts)), unified(step_diff(timeline))]
        view += [timeline.stages[timeline.branch.stage_of(timeline.position)].name]
        if checker is not None:
            outcome = checker.check()
            view += [outcome.verdict, outcome.reason]
    return view


def history(timeline, check=False, checker=None):
    """What is seen at every computed step of every branch. It leaves the timeline at step 0."""
    home, found = timeline.branch, []
    timeline.seek(0)
    checker = checker or (Checker(timeline) if check else None)
    for branch in timeline.branches:
        found.append((branch.choices, branch.parent and timeline.branches.index(branch.parent)))
        for number in range(len(branch.steps) + 1):
            timeline.switch(branch, number)
            found.append(seen(timeline, checker))
    timeline.switch(home, 0)
    return found
