"""Forks: each choice does what it says, and the old branch stays."""

import pytest

from irstep.ir import IrstepError, parse, to_text
from irstep.rewrites import Timeline, gradient_stage, rule_stage
from irstep.rewrites.debug.what_if import active_rules, can_fire, choice_at, fork, upcoming
from irstep.rewrites.history.control import Choice, WhatIf
from irstep.rewrites.history.step import Reason
from irstep.rewrites.history.step_diff import diff_between, step_diff, unified
from tests.rewrites import programs
from tests.rewrites.programs import RULES, fired, op_named, op_names, program, timeline_of

TEXT = program("n = Neg b", "s = Sub a n", "q = Mul s s", "t = Sub q b")
STRAIGHT = ["sub_of_neg", "square", "sub_as_add"]


@pytest.fixture
def timeline():
    made = timeline_of(TEXT, RULES)
    assert fired(made) == STRAIGHT
    made.seek(0)
    return made


def test_skipping_a_match_lets_the_next_rule_have_it(timeline):
    fork(timeline, choice_at(timeline, WhatIf.SKIP, "sub_of_neg", upcoming(timeline).matched[0]))
    assert fired(timeline) == ["sub_as_add", "neg_neg", "square", "sub_as_add"]


def test_a_disabled_rule_is_left_out_from_there_on(timeline):
    branch = fork(timeline, Choice(1, WhatIf.DISABLE, "square"))
    assert programs.square not in active_rules(timeline)
    assert fired(timeline) == ["sub_of_neg", "sub_as_add"]
    assert branch.name == "disable square after step 1"
    timeline.seek(0)
    assert programs.square in active_rules(timeline)


def test_a_benefit_changes_the_winner(timeline):
    fork(timeline, Choice(0, WhatIf.BENEFIT, "sub_as_add", benefit=9))
    assert max(active_rules(timeline), key=lambda rule: rule.benefit).name == "sub_as_add"
    assert fired(timeline)[0] == "sub_as_add"


def test_any_match_can_be_fired_by_hand(timeline):
    offered = [(rule.name, op.result.name) for rule, op in can_fire(timeline)]
    assert offered == [
        ("sub_of_neg", "%s"),
        ("sub_as_add", "%s"),
        ("square", "%q"),
        ("sub_as_add", "%t"),
    ]
    fork(timeline, choice_at(timeline, WhatIf.FIRE, "sub_as_add", op_named(timeline, "%t")))
    assert fired(timeline) == ["sub_as_add", "sub_of_neg", "square"]


def test_other_rules_can_be_run_from_any_step(timeline):
    fork(
        timeline, Choice(1, WhatIf.RUN, "x"), lambda name: [rule_stage(name, [programs.sub_as_add])]
    )
    assert fired(timeline) == ["sub_of_neg", "sub_as_add"]
    assert timeline.stage_ranges() == [range(1, 2), range(2, 3)]


def test_the_old_branch_stays_and_can_be_finished():
    timeline = timeline_of(TEXT, RULES)
    old = timeline.branch
    fork(timeline, Choice(1, WhatIf.DISABLE, "square"))
    timeline.run()
    timeline.switch(old, 0)
    assert fired(timeline) == STRAIGHT
    assert op_names(timeline) == ["AddV2", "Square", "Neg", "AddV2"]
    assert timeline.branches[1].steps[0] is old.steps[0]


def test_a_fork_before_a_choice_does_not_have_it(timeline):
    fork(timeline, Choice(1, WhatIf.DISABLE, "square"))
    earlier = fork(timeline, Choice(0, WhatIf.DISABLE, "times_one"))
    assert (fired(timeline), len(earlier.choices)) == (STRAIGHT, 1)


def test_choices_add_up_and_reach_later_stages():
    timeline = timeline_of(TEXT, [programs.sub_of_neg], RULES)
    fork(timeline, Choice(0, WhatIf.DISABLE, "square"))
    fork(timeline, Choice(1, WhatIf.DISABLE, "sub_as_add"))
    assert fired(timeline) == ["sub_of_neg"]


def test_a_fork_past_the_end_or_without_rules_is_refused(timeline):
    with pytest.raises(IrstepError, match="the run ends at step 3"):
        fork(timeline, Choice(9, WhatIf.DISABLE, "square"))
    with pytest.raises(IrstepError, match="no rule to choose about"):
        fork(timeline_of(TEXT), Choice(0, WhatIf.DISABLE, "square"))


def test_a_gradient_can_be_forked():
    timeline = Timeline(parse(program("e = Exp a", "m = Mul e b")), [gradient_stage()])
    assert timeline.run().reason is Reason.FIXPOINT
    fork(timeline, Choice(1, WhatIf.DISABLE, "grad_Exp"))
    assert timeline.run().reason is Reason.INCOMPLETE
    assert to_text(timeline.module).count("func.func") == 2


def test_a_steps_diff_has_only_what_it_touched(timeline):
    timeline.seek(2)
    assert [line.partition(" : ")[0] for line in unified(step_diff(timeline))] == [
        '- %q = "tf.Mul"(%0, %0)',
        '+ %1 = "tf.Square"(%0)',
        '- %t = "tf.Sub"(%q, %b)',
        '+ %t = "tf.Sub"(%1, %b)',
    ]


@pytest.mark.parametrize("seed", range(12))
def test_the_diff_between_two_points_turns_one_text_into_the_other(seed):
    timeline = timeline_of(programs.random_program(seed), RULES)
    timeline.run()
    first = timeline.branch
    second = fork(timeline, Choice(1, WhatIf.DISABLE, "sub_as_add"))
    timeline.run()
    points = [(first, 0), (first, len(first.steps)), (second, len(second.steps)), (first, 2)]
    lines = []
    for point in points:
        timeline.switch(*point)
        lines.append({line.strip() for line in to_text(timeline.module).split("\n")})
    for old in range(4):
        for new in range(4):
            rows = diff_between(timeline, points[old], points[new])
            assert {row.before for row in rows} - {None} == lines[old] - lines[new]
            assert {row.after for row in rows} - {None} == lines[new] - lines[old]
    assert (timeline.branch, timeline.position) == points[-1]
