"""What patterns match, and what "why not" says of those that do not."""

import pytest

from irstep.ir import parse
from irstep.rewrites import UnknownError, any_op, condition, const, rule, tf
from irstep.rewrites.debug.why import attempt, explain, taken_away
from irstep.rewrites.rules.matcher import match
from tests.rewrites import programs
from tests.rewrites.programs import T, c, op_named, program, timeline_of, x, y


def tried(pattern, text, where=()):
    """The attempt at the op before the return."""
    root = parse(text).function().body.last.previous
    return attempt(rule(pattern, where, name="it")(lambda m: None), root)


PAIR = f"""func.func @main(%a: {T}) -> {T} {{
  %p:2 = "tf.Pair"(%a) {{mode = "fast", sizes = [1, 2]}} : ({T}) -> ({T}, {T})
  %n = "tf.Neg"(%p#1) : ({T}) -> {T}
  return %n : {T} }}"""


@pytest.mark.parametrize(
    ("pattern", "text", "reason"),
    [
        (tf.Neg(x), program("n = Neg a"), None),
        (tf.Neg(x), program("n = Abs a"), "the op is tf.Abs, needs tf.Neg"),
        (tf.Neg(x, y), program("n = Neg a"), "tf.Neg has 1 operands, needs 2"),
        (tf.Mul(x, x), program("m = Mul a a"), None),
        (tf.Mul(x, x), program("m = Mul a b"), "x is %a in one place and %b here"),
        (tf.Neg(tf.Abs(x)), program("n = Neg a"), "operand 0 is an argument, needs tf.Abs"),
        (
            tf.Sub(x, tf.Abs(y)),
            program("r = Relu a", "s = Sub a r"),
            "operand 1 is tf.Relu, needs tf.Abs",
        ),
        (tf.Neg(const(c)), program("k = 1.0", "n = Neg k"), None),
        (
            tf.Neg(const(c)),
            program("k = Abs a", "n = Neg k"),
            "operand 0 is tf.Abs, needs a constant",
        ),
        (any_op("tf.Abs", "tf.Neg"), program("n = Neg a"), None),
        (
            any_op("tf.Abs", "tf.Exp"),
            program("n = Neg a"),
            "the op is tf.Neg, needs tf.Abs or tf.Exp",
        ),
        (tf.Neg(tf.Pair(x)), PAIR, "operand 0 is result 1, needs 0"),
        (tf.Neg(tf.Pair(x, mode="fast", sizes=[1, 2]).output(1)), PAIR, None),
        (tf.Neg(tf.Pair(x, mode="slow").output(1)), PAIR, "mode is fast, needs slow"),
        (tf.Neg(tf.Pair(x, axis=1).output(1)), PAIR, "axis is absent, needs 1"),
    ],
)
def test_a_pattern_matches_or_says_why_not(pattern, text, reason):
    found = tried(pattern, text)
    assert (found.matched, found.reason) == (reason is None, reason or "it matches")
    assert (match(found.rule, found.op) is not None) == found.matched


def test_a_match_binds_values_and_attributes():
    found = tried(tf.Neg(tf.Pair(x, sizes=c).output(1).named(y)), PAIR)
    m = match(found.rule, found.op)
    assert (m[x].name, m[y].name, m.attr(c)) == ("%a", "%p#1", (1, 2))
    assert [op.name for op in m.ops] == ["tf.Neg", "tf.Pair"]


def test_a_condition_fails_with_what_it_saw():
    found = tried(tf.Mul(x, const(c)), program("k = 2.0", "m = Mul a k"), [programs.is_one])
    assert (found.reason, found.blocked) == ("c is 2.0, needs 1", False)
    assert [op.name for op in found.ops] == ["tf.Mul", "tf.Const"]


def test_an_unknown_condition_blocks_and_says_what_it_lacks():
    @condition("x is small")
    def undecided(m):
        raise UnknownError("its size is not known")

    found = tried(tf.Neg(x), program("n = Neg a"), [undecided])
    assert (found.matched, found.blocked) == (False, True)
    assert found.reason == "x is small: its size is not known"


def test_an_elided_constant_makes_a_condition_unknown():
    text = program("k = 1.0", "m = Mul a k").replace("dense<1.0>", "dense_resource<__elided__>")
    assert tried(tf.Mul(x, const(c)), text, [programs.is_one]).blocked


def test_the_nearest_miss_comes_first():
    text = program("k = 2.0", "far = Mul a b", "near = Mul far k")
    found = explain(parse(text).walk(), [programs.times_one])
    assert [one.op.result.name for one in found] == ["%near", "%far"]


def test_the_winner_is_named():
    module = parse(program("n = Neg b", "s = Sub a n"))
    (lost,) = explain(module.walk(), programs.RULES, only="sub_as_add")
    assert lost.reason == "it matches, but sub_of_neg wins with benefit 2 over 1"


def test_the_step_that_took_a_match_away_is_named():
    text = program("m = Neg b", "n = Neg m", "s = Sub a n")
    timeline = timeline_of(text, [programs.neg_neg], [programs.sub_of_neg])
    timeline.run()
    missed = attempt(programs.sub_of_neg, op_named(timeline, "%s"))
    assert (missed.matched, taken_away(timeline, missed), timeline.position) == (False, 1, 1)


def test_a_step_that_added_a_user_is_named_too():
    @rule(tf.Abs(x))
    def use_again(m):
        return m[x].users[0].result * m[x].users[0].result

    timeline = timeline_of(
        program("n = Neg a", "m = Mul n b", "r = Abs a", returns=["m", "r"]), [use_again]
    )
    timeline.run()
    assert taken_away(timeline, attempt(programs.sink_neg, op_named(timeline, "%m"))) == 1


def test_mistakes_in_a_declaration_are_explained():
    with pytest.raises(TypeError, match="an op at its root"):
        rule(x)
    with pytest.raises(TypeError, match="declare each with @condition"):
        rule(tf.Neg(x), where=[lambda m: True])
    with pytest.raises(TypeError, match="both patterns and values"):
        tf.Mul(x, 2.0)
