"""The greedy driver: its order, its limits, and the rules that go wrong."""

import pytest

from irstep.ir import Op, parse, to_text
from irstep.ir.build import build
from irstep.ir.core import Block, Region
from irstep.ir.verifier import verify
from irstep.rewrites import Timeline, condition, rule, rule_stage, tf
from irstep.rewrites.debug.what_if import can_fire
from irstep.rewrites.driver.greedy import RuleIndex
from irstep.rewrites.history.step import Reason
from irstep.rewrites.rules.pattern import any_op
from tests.rewrites import programs
from tests.rewrites.programs import RULES, fired, op_names, program, state, timeline_of, x

THREE = program("s = Sub a b", "t = Sub s b", "u = Sub t b")


def test_the_highest_benefit_fires():
    timeline = timeline_of(program("n = Neg b", "s = Sub a n"), RULES)
    assert (fired(timeline), op_names(timeline)) == (["sub_of_neg"], ["AddV2"])
    assert timeline.stop.reason is Reason.FIXPOINT


def test_of_equal_benefits_the_first_fires():
    other = rule(tf.Sub(x, programs.y), name="other")(lambda m: m[x])
    assert fired(timeline_of(program("s = Sub a b"), [other, programs.sub_as_add])) == ["other"]


def test_what_a_step_made_is_looked_at_next():
    text = program("n = Neg b", "s = Sub a n", "t = Sub s b")
    timeline = timeline_of(text, [programs.sub_as_add, programs.neg_neg])
    assert fired(timeline) == ["sub_as_add", "neg_neg", "sub_as_add"]


def test_a_step_has_its_cause():
    step = timeline_of(THREE, RULES).forward()
    assert step.cause.formula == "x − y → x + (−y)"
    assert [(b.name, b.value, b.type) for b in step.cause.bindings][1] == ("y", "%b", "4xf32")
    assert step.cause.origin.file == programs.__file__


def test_only_pure_dead_ops_are_erased():
    timeline = timeline_of(program("n = Neg a", "m = Abs n", "k = Mystery a", "r = Relu a"), [])
    assert (fired(timeline), op_names(timeline)) == (["erase_dead"], ["Mystery", "Relu"])


def test_steps_are_computed_when_asked_for():
    timeline = timeline_of(THREE, RULES)
    timeline.forward()
    assert (len(timeline.steps), timeline.stop, op_names(timeline).count("Sub")) == (1, None, 2)


def test_stages_run_in_order_each_to_its_end():
    text = program("n = Neg b", "s = Sub a n", "t = Sub s b")
    timeline = timeline_of(text, [programs.sub_as_add], [programs.square], [programs.neg_neg])
    assert fired(timeline) == ["sub_as_add", "sub_as_add", "neg_neg"]
    assert timeline.stage_ranges() == [range(1, 3), range(3, 3), range(3, 4)]
    assert [timeline.branch.stage_of(number) for number in (1, 2, 3)] == [0, 0, 2]


def test_a_stage_can_be_kept_to_one_function():
    module = parse(THREE + "\n" + THREE.replace("@main", "@other"))
    timeline = Timeline(module, [rule_stage("one", RULES, "other")])
    timeline.run()
    assert [step.function.symbol for step in timeline.steps] == ["other"] * 3


@pytest.mark.parametrize(("limit", "reason"), [(0, "limit"), (2, "limit"), (3, "fixpoint")])
def test_the_limit_stops_only_a_run_that_would_go_on(limit, reason):
    timeline = timeline_of(THREE, RULES, max_steps=limit)
    assert timeline.run().reason.value == reason
    assert (len(timeline.steps), op_names(timeline).count("Sub")) == (limit, 3 - limit)


def test_an_op_knows_the_steps_that_made_and_erased_it():
    timeline = timeline_of(THREE, RULES)
    timeline.run()
    second = timeline.steps[1]
    assert timeline.made_by(second.change.added[0]) == timeline.erased_by(second.matched[0]) == 2
    assert timeline.made_by(second.matched[0]) == 0


def edits_then_raises(m):
    m.editor.set_attribute(m.root, "touched", m.root.function.attributes["sym_name"])
    block = Block()
    block.append(build("tf.Yield", [m[x]], types=[]))
    Op("tf.Region", regions=[Region([block])])
    return 1 / 0


def exits(m):
    raise SystemExit(3)


@pytest.mark.parametrize(
    ("builder", "raised", "message"),
    [
        (edits_then_raises, True, "ZeroDivisionError"),
        (exits, True, "SystemExit"),
        (lambda m: "text", True, "a builder returns values"),
        (lambda m: [m[x], m[x]], True, "2 values cannot replace 1 results"),
        (lambda m: m[programs.y], True, "the pattern binds no value to y"),
        (lambda m: tf.Mystery(m[x]), False, "state it with type="),
        (lambda m: tf.Less(m[x], m[x]), False, "its replacement is tensor<4xi1>"),
        (lambda m: [None], False, "%n is used, but was not replaced"),
        (lambda m: None, False, "it changed nothing"),
        (lambda m: m.root.next.result, False, "is used before it is defined"),
    ],
)
def test_a_faulty_rule_is_rolled_back_and_the_run_goes_on(builder, raised, message):
    timeline = timeline_of(program("n = Neg a", "s = Sub n b"), [rule(tf.Neg(x))(builder)], RULES)
    before = state(timeline.module)
    fault = timeline.forward().fault
    assert message in fault.message and fault.raised == raised
    assert fault.message.startswith(f"{__file__}:")
    assert state(timeline.module) == before
    assert fired(timeline)[1:] == ["sub_as_add"]
    assert verify(timeline.module) == []


def test_a_fault_has_the_line_that_raised():
    timeline = timeline_of(program("n = Neg a"), [rule(tf.Neg(x))(exits)])
    line = exits.__code__.co_firstlineno + 1
    assert timeline.forward().fault.message.startswith(f"{__file__}:{line}:5: error:")


def test_what_a_faulty_step_tried_can_be_looked_at():
    timeline = timeline_of(program("p = Abs a", "r = Relu p"), programs.FAULTY)
    timeline.forward()
    with timeline.after():
        assert "tf.Less" in to_text(timeline.module)
    assert "tf.Less" not in to_text(timeline.module)


def test_a_condition_that_raises_is_a_fault_and_no_match():
    broken = rule(tf.Neg(x), [condition("edits")(lambda m: m.editor)], name="broken")(
        lambda m: m[x]
    )
    timeline = timeline_of(program("n = Neg a"), [broken])
    count = sum(map(RuleIndex([broken]).matches_at, timeline.module.walk()))
    assert (count, can_fire(timeline)) == (0, [])
    assert "only a builder may edit" in timeline.forward().fault.message
    assert timeline.forward() is None


def test_costs_are_the_same_whenever_they_are_first_asked_for():
    text = programs.random_program(3)
    early, late = timeline_of(text, RULES), timeline_of(text, RULES)
    early.total(0)
    early.run()
    late.run()
    late.seek(3)
    with late.before():
        looked_at = to_text(late.module)
        costs = list(late.op_costs().values())
        assert to_text(late.module) == looked_at
    early.seek(3)
    assert sorted(costs) == sorted(early.op_costs().values())
    assert late.branch.totals == early.branch.totals
    assert len(late.branch.totals) == len(late.steps) + 1 > 4


def test_a_wide_op_is_looked_at_once_in_a_sweep_and_not_after_each_operand():
    looks = []

    @condition("no operand is made by an op")
    def takes_arguments(m):
        looks.append(m.root)
        return not any(value.op for value in m.root.operands)

    first = rule(any_op("tf.AddN"), where=[takes_arguments], name="first")
    strip = rule(tf.Identity(x), name="strip")(lambda m: m[x])
    names = [f"v{n}" for n in range(300)]
    text = program(*(f"{name} = Identity a" for name in names), f"s = AddN {' '.join(names)}")
    timeline = timeline_of(text, [strip, first(lambda m: m.root.operands[0])])
    assert fired(timeline) == ["strip"] * 300 + ["first"] and len(looks) == 1
    timeline.seek(150)
    *_, total, _ = timeline.module.function().body
    assert [value.name[1:] for value in total.operands] == ["a"] * 150 + names[150:]


def test_a_wide_op_that_a_step_made_is_looked_at_next():
    is_long = condition("it is long")(lambda m: len(m.root.operands) > 298)
    peel = rule(any_op("tf.AddN"), where=[is_long], name="peel")
    text = program("s = AddN" + " a" * 300, "t = Sub s b")
    rules = [peel(lambda m: tf.AddN(*m.root.operands[1:])), programs.sub_as_add]
    assert fired(timeline_of(text, rules)) == ["peel", "peel", "sub_as_add"]
