"""What holds for every run, tried on seeded random ones."""

import random

import pytest

from irstep.ir import parse, to_text
from irstep.ir.cost.ledger import Ledger
from irstep.ir.verifier import verify
from irstep.rewrites import Timeline, load_rules, rule_stage
from irstep.rewrites.debug.what_if import active_rules, can_fire, choice_at, fork, upcoming
from irstep.rewrites.debug.why import explain
from irstep.rewrites.driver.rewriter import ERASE_DEAD, is_dead
from irstep.rewrites.history.control import Choice, WhatIf
from irstep.rewrites.history.step import Reason
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.saved.run import SavedRun, save_run
from tests.rewrites.programs import FAULTY, RULES, history, random_program, state, timeline_of

STAGES = (RULES[2:] + FAULTY, RULES)


@pytest.mark.parametrize("seed", range(15))
def test_a_run_undoes_exactly_and_redoes_with_the_same_names(seed):
    timeline = timeline_of(random_program(seed), *STAGES)
    states = [state(timeline.module)]
    while timeline.forward():
        assert verify(timeline.module) == []
        states.append(state(timeline.module))
    assert timeline.stop.reason is Reason.FIXPOINT and len(states) > 2
    assert to_text(parse(states[-1][0])) == states[-1][0]
    jumps = random.Random(seed).choices(range(len(states)), k=8)
    for number in [*reversed(range(len(states))), *range(len(states)), *jumps]:
        timeline.seek(number)
        assert state(timeline.module) == states[number]
        assert timeline.total(number) == Ledger(timeline.module).total
        assert timeline.op_costs() == Ledger(timeline.module).costs


@pytest.mark.parametrize("seed", range(8))
def test_why_and_the_driver_agree_on_every_rule_and_op(seed):
    """The driver is asked about each pair by firing it by hand, in a branch of its own."""
    timeline = timeline_of(random_program(seed, 14), RULES)
    fork(timeline, Choice(0, WhatIf.BENEFIT, "sub_as_add", benefit=seed % 4))
    home = timeline.branch
    while (step := upcoming(timeline)) is not None:
        at, rules, root = timeline.position, active_rules(timeline), step.matched[0]
        winners = [one.rule.name for one in explain([root], rules) if one.reason == "it matches"]
        assert (winners or [ERASE_DEAD]) == [step.cause.rule]
        live = [op for op in timeline.module.function().body if not is_dead(op)]
        said = {(one.rule.name, one.op) for one in explain(live, rules) if one.matched}
        for op in live if at % 3 == 0 else ():
            for rule in rules:
                fork(timeline, choice_at(timeline, WhatIf.FIRE, rule.name, op))
                made = timeline.forward()
                fires = (made.cause.rule, made.matched[0]) == (rule.name, op)
                assert fires == ((rule.name, op) in said)
                timeline.switch(home, at)
        timeline.forward()
    assert not any(one.matched for one in explain(timeline.module.walk(), RULES))


def random_choice(timeline, chance):
    kind = chance.choice([WhatIf.SKIP, WhatIf.DISABLE, WhatIf.BENEFIT, WhatIf.FIRE])
    rule, op = chance.choice(can_fire(timeline) or [(RULES[0], None)])
    return choice_at(timeline, kind, rule.name, op, chance.randrange(4))


def straight(text, choices):
    """A new run that makes `choices` and never goes back."""
    timeline = timeline_of(text, *STAGES)
    for choice in choices:
        fork(timeline, choice)
    timeline.run()
    return state(timeline.module), timeline.total(timeline.position), timeline.stop


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_stepping_forking_and_saving_is_a_straight_run(seed, tmp_path):
    text, chance, path = random_program(seed), random.Random(seed), tmp_path / "run.irstep"
    timeline = timeline_of(text, *STAGES)
    for _ in range(30):
        move = chance.choice(["forward", "back", "seek", "switch", "fork", "keep", "save"])
        if move in ("forward", "back"):
            getattr(timeline, move)()
        elif move == "seek":
            timeline.seek(chance.randrange(12))
        elif move == "switch":
            timeline.switch(chance.choice(timeline.branches), chance.randrange(12))
        elif move == "fork":
            fork(timeline, random_choice(timeline, chance))
        elif move == "keep":
            fork(timeline, Choice(timeline.position, WhatIf.DISABLE, "no such rule"))
        else:
            here = timeline.position
            save_run(path, timeline)
            opened, place = SavedRun(str(path)).restore()
            opened.switch(*place)
            assert (state(opened.module), timeline.position) == (state(timeline.module), here)
    for branch in timeline.branches:
        timeline.switch(branch, 0)
        timeline.run()
        ending = state(timeline.module), timeline.total(timeline.position), timeline.stop
        assert ending == straight(text, branch.choices)
    save_run(path, timeline)
    opened = SavedRun(str(path)).restore()[0]
    save_run(path, opened)
    assert history(SavedRun(str(path)).restore()[0]) == history(timeline)


@pytest.mark.parametrize("seed", range(8))
def test_forks_of_an_opened_run_are_those_of_a_straight_run(seed, tmp_path):
    text, chance, path = random_program(seed), random.Random(seed), tmp_path / "run.irstep"
    plan = Plan(("canonicalize", "legalize-tfl"))
    timeline = plan.timeline(parse(text))
    for _ in range(4):
        timeline.seek(timeline.position + chance.randrange(1, 9))
        save_run(path, timeline)
        timeline, (branch, number) = SavedRun(str(path)).restore()
        timeline.switch(branch, chance.randrange(number))
        fork(timeline, random_choice(timeline, chance))
    direct = plan.timeline(parse(text))
    for choice in timeline.branch.choices:
        fork(direct, choice)
    assert (timeline.run(), state(timeline.module)) == (direct.run(), state(direct.module))


@pytest.mark.parametrize("seed", range(10))
def test_a_fork_that_changes_nothing_gives_the_same_run(seed):
    text = random_program(seed)
    timeline = timeline_of(text, RULES[2:], RULES)
    timeline.run()
    expected, count = state(timeline.module), len(timeline.steps)
    for at in random.Random(seed).choices(range(count + 1), k=4):
        fork(timeline, Choice(at, WhatIf.DISABLE, "no such rule"))
        timeline.run()
        assert (state(timeline.module), len(timeline.steps)) == (expected, count)


@pytest.mark.parametrize("seed", range(4))
def test_rules_run_after_opening_give_what_one_run_gives(seed, tmp_path):
    stages = [rule_stage("mine", RULES), rule_stage("canonicalize", load_rules("canonicalize"))]
    stages.append(rule_stage("again", RULES))
    whole, first = (Timeline(parse(random_program(seed)), some) for some in (stages, stages[:1]))
    whole.run()
    first.run()
    save_run(tmp_path / "run.irstep", first)
    opened = SavedRun(str(tmp_path / "run.irstep")).restore()[0]
    for stage in stages[1:]:
        opened.add_stage(stage)
    assert opened.run() == whole.stop
    assert history(opened) == history(whole)
