"""Runs that never end are named early, and long runs that do end are left alone."""

import pytest

from irstep.ir import constant
from irstep.ir.attributes import IntAttr
from irstep.rewrites import any_op, condition, const, rule, tf
from irstep.rewrites.history.step import Reason
from tests.rewrites import programs
from tests.rewrites.programs import c, program, timeline_of, x, y

LONG = 120


@rule(tf.AddV2(x, y))
def swap_in_place(m):
    m.editor.set_operands(m.root, [m[y], m[x]])


@rule(tf.AddV2(x, y))
def swap(m):
    return m[y] + m[x]


@rule(tf.AddV2(x, tf.Neg(y)))
def add_as_sub(m):
    return m[x] - m[y]


@rule(tf.Relu(x))
def relu_twice(m):
    return tf.Relu(tf.Abs(m[x]))


@rule(tf.Relu(x))
def wrap(m):
    return tf.Abs(m.root.result)


@rule(tf.Mul(x, const(c)))
def new_constant(m):
    return m[x] * constant(m.array(c))


@rule(tf.Neg(x))
def doubles(m):
    return -m[x] * 0.5 + -m[x] * 0.5


def chain(op, count=LONG, other=""):
    return [f"v{n + 1} = {op} v{n} {other}" for n in range(count)]


@pytest.mark.parametrize(
    ("lines", "rules", "words"),
    [
        (
            ["s = AddV2 a b"],
            [swap_in_place],
            "a state came back, in this loop: swap_in_place → swap_in_place",
        ),
        (["s = AddV2 a a"], [swap_in_place], "a state came back"),
        (["s = AddV2 a b"], [swap], "a state came back, in this loop: swap → swap"),
        (["s = Sub a b"], [programs.sub_as_add, add_as_sub], "sub_as_add → add_as_sub"),
        (["k = 2.0", "m = Mul a k"], [new_constant], "a state came back"),
        (["r = Relu a"], [relu_twice], "grows by 1 op in each round of this loop: relu_twice"),
        (["r = Relu a"], [wrap], "grows by 1 op in each round of this loop: wrap"),
        (["n = Neg a"], [doubles], "grows by 6 ops"),
    ],
)
@pytest.mark.parametrize("padding", [0, LONG])
def test_a_loop_is_named_long_before_the_limit(lines, rules, words, padding):
    text = program(
        "v0 = Exp a", *chain("Exp", padding), *lines, returns=[f"v{padding}", lines[-1][0]]
    )
    timeline = timeline_of(text, rules, [programs.square], max_steps=60)
    stop = timeline.run()
    assert stop.reason is Reason.CYCLE and words in stop.details[0]
    assert len(timeline.branch.stage_starts) == 1


def test_a_loop_is_found_after_much_sound_work():
    text = program("v0 = Exp a", *chain("Mul", LONG, "b"), f"s = AddV2 v{LONG} a")
    divide = rule(tf.Mul(x, y), name="divide")(lambda m: tf.Div(m[x], tf.Reciprocal(m[y])))
    timeline = timeline_of(text, [divide, swap], max_steps=LONG + 60)
    assert timeline.run().reason is Reason.CYCLE


@rule(tf.Exp(tf.Neg(x)))
def move_down(m):
    return -tf.Exp(m[x])


@rule(tf.Neg(tf.Exp(x)))
def move_up_and_grow(m):
    return tf.Abs(tf.Exp(-m[x]))


@rule(tf.AddV2(tf.AddV2(x, y), c))
def reassociate(m):
    return m[x] + (m[y] + m[c])


@rule(tf.Pow(x, const(c)), [condition("c is over 1")(lambda m: m.array(c).flat[0] > 1)])
def unroll(m):
    return m[x] * tf.Pow(m[x], constant(m.array(c) - 1))


@rule(any_op("tf.Relu", turn=c), [condition("not done")(lambda m: (m.attr(c) or 0) < LONG)])
def count_and_grow(m):
    m.editor.set_attribute(m.root, "turn", IntAttr((m.attr(c) or 0) + 1))
    m.editor.set_operands(m.root, [tf.Abs(m.root.operands[0])])


@pytest.mark.parametrize(
    ("lines", "rules"),
    [
        (["v0 = Exp a", *chain("Sub", LONG, "b")], [programs.sub_as_add]),
        (["v0 = Neg a", *chain("Exp")], [move_down]),
        (["v0 = Exp a", *chain("Exp"), f"n = Neg v{LONG}"], [move_up_and_grow]),
        (["v0 = Exp a", *chain("AddV2", 30, "b")], [reassociate]),
        ([f"k = {LONG + 1}.0", "p = Pow a k"], [unroll]),
        (["r = Relu a"], [count_and_grow]),
        (["v0 = Neg a", *chain("Neg", 2 * LONG)], [programs.neg_neg]),
    ],
    ids=lambda value: getattr(value[0], "name", ""),
)
def test_a_long_sound_run_is_no_cycle(lines, rules):
    timeline = timeline_of(program(*lines), rules)
    assert timeline.run().reason is Reason.FIXPOINT, timeline.stop.details
    assert len(timeline.steps) >= LONG
    assert not any(step.fault for step in timeline.steps)
