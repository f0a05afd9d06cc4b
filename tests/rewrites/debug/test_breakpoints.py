"""Each kind of breakpoint stops at its steps and at no other."""

import pytest

from irstep.ir import IrstepError
from irstep.rewrites import Checker, rule, tf
from irstep.rewrites.debug.breakpoints import Breakpoint
from tests.rewrites.programs import RULES, T, program, timeline_of, x

TEXT = program("s = Sub a b", "q = Mul s s", "r = Relu q", "m = Neg r", "n = Neg m", "e = Exp n")
TEXT = TEXT.replace(
    f"(%s, %s) : ({T}, {T}) -> {T}", f'(%s, %s) : ({T}, {T}) -> {T} loc("loss/sq"("model.py":41:3))'
)


@rule(tf.Exp(x))
def wrong(m):
    return m[x]


@pytest.mark.parametrize(
    ("spec", "steps"),
    [
        ("square", [2]),
        ("rule:neg_neg", [3]),
        ("tf.Neg", [1, 3]),
        ("op:tf.Relu", []),
        ("%q", [1, 2]),
        ("op:%m", [3]),
        ("%m@main", [3]),
        ("%m@other", []),
        ("line:2", [1]),
        ("loc:loss/", [2]),
        ("loc:model.py:41", [2]),
        ("loc:model.py:4", []),
        ("cost", [1]),
        ("cost:ops", [1]),
        ("cost:weights", []),
        ("verdict", [4]),
    ],
)
def test_a_breakpoint_stops_where_it_should(spec, steps):
    timeline, point, hits = timeline_of(TEXT, [*RULES, wrong]), Breakpoint.parse(spec), []
    checker = Checker(timeline)
    assert not point.is_hit(timeline, "tfrt", None)
    while timeline.forward():
        outcome = checker.check() if spec == "verdict" else None
        hits += [timeline.position] * point.is_hit(timeline, "tfrt", outcome)
    assert hits == steps
    assert Breakpoint.parse(str(point)) == point


@pytest.mark.parametrize(
    "spec", ["", "cost:joules", "line:x", "rule:", "what:ever", "verdict:same"]
)
def test_a_bad_breakpoint_lists_the_kinds(spec):
    with pytest.raises(IrstepError, match="is no breakpoint: give rule:NAME"):
        Breakpoint.parse(spec)


def test_a_misspelled_rule_is_refused():
    timeline = timeline_of(TEXT, RULES)
    Breakpoint.parse("erase_dead").check_against(timeline)
    with pytest.raises(IrstepError, match="did you mean square"):
        Breakpoint.parse("squar").check_against(timeline)
