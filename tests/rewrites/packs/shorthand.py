"""Small functions written in a line or two, and what a pack does to them."""

import math
import re
from collections import Counter

import numpy as np

from irstep.ir import parse
from irstep.ir.traits import Trait
from irstep.rewrites import load_rules
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.debug.why import explain
from irstep.rewrites.planning.plan import Plan

_LINE = re.compile(r"([\w ,]+) = ([\w.]+)(?:\(([\w ,]*)\))? ?(.*?)(?: ?:: (.*))?")


def full_type(short):
    """`2x3` is a tensor of f32, `2xi32` and `i32` are tensors too, and `none` is itself."""
    if short == "none" or short.startswith("tuple"):
        return short
    return f"tensor<{short}{'xf32' if re.fullmatch(r'[0-9x?*]+', short) else ''}>"


def function(arguments, *lines, returns=None):
    """`function("x: 2x3", "y = tf.Neg(x) {attributes} :: 2x3", "c = tf.Const 1.0 :: 3")`.

    A type that is left out is the first operand's. The constant `ramp` has distinct values.
    The last op's results are returned.
    """
    types = {a.split(": ")[0]: full_type(a.split(": ")[1]) for a in arguments.split(", ") if a}
    signature = ", ".join(f"%{name}: {type_}" for name, type_ in types.items())
    body = []
    for line in lines:
        names, op, operands, rest, short = _LINE.fullmatch(line).groups()
        names, operands = names.split(", "), operands.split(", ") if operands else []
        made = [full_type(s) for s in short.split(", ")] if short else [types[operands[0]]]
        types |= dict(zip(names, made, strict=True))
        if op in Trait.CONSTANT.ops:
            rest = f"{{value = {_literal(rest, made[0])} : {made[0]}}}"
        taken = ", ".join(types[name] for name in operands)
        body.append(
            f'  {_values(names)} = "{op}"({_values(operands)}) {rest} '
            f": ({taken}) -> ({', '.join(made)})"
        )
    names = returns.split(", ") if returns else names
    given = ", ".join(types[name] for name in names)
    head = f"func.func @main({signature}) -> ({given}) {{"
    return "\n".join([head, *body, f"  func.return {_values(names)} : {given}", "}"])


def _values(names):
    return ", ".join(f"%{name}" for name in names)


def _literal(text, type_):
    if text == "elided":
        return "dense_resource<__elided__>"
    if text == "ramp":
        shape = [int(size) for size in re.findall(r"(\d+)x", type_)]
        steps = np.arange(math.prod(shape))
        text = str(((steps * 7 % 23 - 9.5) / 8).reshape(shape).tolist())
    return f"dense<{text}>"


def checked_run(text, *rules):
    """The module after `rules`, and the rule and verdict of each step."""
    module = parse(text)
    timeline = Plan(rules=rules).timeline(module)
    checker, steps = Checker(timeline), []
    while step := timeline.forward():
        assert step.fault is None, step.fault.message
        steps.append((step.cause.rule, checker.check().verdict.value))
    assert timeline.stop.reason.value == "fixpoint"
    return module, steps


def finished(text, *rules):
    """The module after `rules`, with no step checked."""
    module = parse(text)
    timeline = Plan(rules=rules).timeline(module)
    assert timeline.run().reason.value == "fixpoint"
    faults = [step.fault.message for step in timeline.steps if step.fault]
    assert not faults, faults
    return module


def op_counts(module):
    """The ops that compute something, with the activation fused into them."""
    skipped = {*Trait.CONSTANT.ops, "tfl.no_value", "builtin.module", "func.func", "func.return"}
    return Counter(
        f"{op.name}+{op.attr('fused_activation_function', 'NONE')}".removesuffix("+NONE")
        for op in module.walk()
        if op.name not in skipped
    )


def assert_fires_soundly(pack, rule, text):
    _, steps = checked_run(text, pack)
    assert rule in dict(steps), steps
    assert {verdict for _, verdict in steps} <= {"same", "edge"}, steps


def assert_refused(pack, rule, text, reason):
    """`rule` matches nowhere in `text`, and one of its attempts gives `reason`."""
    attempts = explain(parse(text).walk(), load_rules(pack), rule)
    assert not any(attempt.matched for attempt in attempts)
    assert any(reason in one.reason for one in attempts), [one.reason for one in attempts]


def rule_names(pack):
    return {rule.name for rule in load_rules(pack)}
