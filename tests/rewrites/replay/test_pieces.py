"""How a change is split into steps, and the verdicts on them."""

import random

import pytest

from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.rewrites.check.verdict import Verdict
from irstep.rewrites.planning.rule_sets import load_rules
from irstep.rewrites.rules.options import RuleOptions
from tests.rewrites.replay.harness import names, outcomes, pair_timeline, play
from tests.rewrites.replay.variants import reshuffle

T = "tensor<4xf32>"
VARIABLE = f"tensor<!tf_type.resource<{T}>>"


def function(*lines, head=f"@main(%x: {T}, %y: {T})"):
    """Each line is `name Op operands…`, or `name number`; the last one's value is returned."""
    body = []
    for line in lines:
        name, op, *operands = line.split()
        if not operands:
            body.append(f'%{name} = "tf.Const"() {{value = dense<{op}> : {T}}} : () -> {T}')
            continue
        values, types = ", ".join(f"%{v}" for v in operands), ", ".join([T] * len(operands))
        body.append(f'%{name} = "tf.{op}"({values}) : ({types}) -> {T}')
    return "\n".join([f"func.func {head} -> {T} {{", *body, f"return %{name} : {T}", "}\n"])


def replayed(before, after, rules=()):
    timeline = pair_timeline(before, after, rules)
    return play(timeline, parse(after)), outcomes(timeline)


def verdicts(found):
    return [outcome.verdict for outcome in found]


def test_changes_apart_are_pieces_and_only_the_wrong_one_differs():
    before = function("a Square x", "b Tanh a", "c Sub b y", "d Sin c")
    after = function("a Mul x x", "b Tanh a", "c AddV2 b y", "d Sin c")
    steps, found = replayed(before, after)
    assert [step.cause.formula for step in steps] == [
        "piece 1 of 2: tf.Square → tf.Mul",
        "piece 2 of 2: tf.Sub → tf.AddV2",
    ]
    assert verdicts(found) == [Verdict.SAME, Verdict.DIFFERS]
    assert set(found[1].witness.inputs) == {"arg0", "arg1"}


def test_changes_that_touch_are_cut_where_values_agree():
    before = function("a Square x", "b Sub a y")
    after = function("a Mul x x", "n Neg y", "b AddV2 a n")
    steps, found = replayed(before, after)
    assert [sorted(names(step.change.added)) for step in steps] == [
        ["tf.Mul"],
        ["tf.AddV2", "tf.Neg"],
    ]
    assert verdicts(found) == [Verdict.SAME] * 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        # Right only in its place: the operand is known not to be negative.
        (("a Relu x", "b Abs a", "c Tanh b"), ("a Relu x", "c Tanh a")),
        # One piece makes up for the other.
        (("a Neg x", "b Sin a", "c Tanh b"), ("b Sin x", "c Tanh b", "d Neg c")),
    ],
)
def test_a_piece_that_differs_alone_is_judged_by_the_whole(before, after):
    _, found = replayed(function(*before), function(*after))
    assert set(verdicts(found)) == {Verdict.SAME}
    assert any("only in its place" in outcome.reason for outcome in found)


def test_a_fused_bias_is_not_taken_for_the_sum_after_it():
    start = ("w 2.0", "a Mul x w")
    before = function(*start, "k 0.0", "bias AddV2 a k", "t Tanh bias", "sum AddV2 bias t")
    steps, _ = replayed(before, function(*start, "t Tanh a", "sum AddV2 a t"))
    assert [[op.result.name for op in step.change.removed] for step in steps] == [["%bias", "%k"]]


def test_ops_that_cannot_run_are_cut_apart_by_their_names():
    before = function("a Mystery x", "b RiddleOp a y")
    after = before.replace("tf.Mystery", "tfl.mystery").replace("tf.RiddleOp", "tfl.riddle_op")
    steps, found = replayed(before, after)
    assert [list(names(step.change.added)) for step in steps] == [
        ["tfl.mystery"],
        ["tfl.riddle_op"],
    ]
    assert verdicts(found) == [Verdict.UNKNOWN] * 2


def test_it_is_unknown_if_the_whole_cannot_run():
    before = function("a Mystery x", "b Abs a", "c Tanh b")
    _, (outcome,) = replayed(before, function("a Mystery x", "c Tanh a"))
    assert outcome.verdict is Verdict.UNKNOWN
    assert "tf.Mystery" in outcome.reason


def test_a_private_function_is_judged_by_its_callers():
    main = function("a Relu x", "b CALL a").replace('"tf.CALL"(%a)', "func.call @g(%a)")
    head = f"private @g(%x: {T})"
    before = main + function("a Abs x", "b Tanh a", head=head)
    for body, verdict in (("b Tanh x", Verdict.SAME), ("b Sin x", Verdict.DIFFERS)):
        assert verdicts(replayed(before, main + function(body, head=head))[1]) == [verdict]


def test_another_constant_is_a_finding():
    before, after = (function(f"k {k}", "a Mul x k", "b Tanh a") for k in ("2.0", "3.0"))
    assert verdicts(replayed(before, after)[1]) == [Verdict.DIFFERS]


def test_reordered_effects_are_a_step_that_is_checked():
    write = f'"tf.AssignVariableOp"(%v, %x) : ({VARIABLE}, {T}) -> ()'
    read = f'%r = "tf.ReadVariableOp"(%v) : ({VARIABLE}) -> {T}'
    before, after = (
        f"func.func @main(%v: {VARIABLE}, %x: {T}) -> {T} {{\n{a}\n{b}\nreturn %r : {T}\n}}"
        for a, b in ((write, read), (read, write))
    )
    (step,), found = replayed(before, after)
    assert step.cause.formula == "piece 1 of 1: reorders ops that have effects"
    assert verdicts(found) == [Verdict.DIFFERS]


def test_ops_that_survive_keep_their_identity_and_names():
    before = function("a Square x", "kept Tanh a")
    timeline = pair_timeline(before, function("q Mul x x", "z Tanh q"))
    kept = timeline.module.function().body.last.previous
    timeline.run()
    assert timeline.module.function().body.last.previous is kept
    assert (kept.result.name, timeline.made_by(kept), timeline.made_by(kept.previous)) == (
        "%kept",
        0,
        1,
    )


def test_a_loaded_rule_that_does_the_same_is_named(tmp_path):
    (tmp_path / "rules.py").write_text(
        "from irstep.rewrites import rule, tf, variables\n"
        "x, _ = variables('x y')\n"
        "@rule(tf.Square(x))\n"
        "def square_is_mul(m):\n"
        "    return tf.Mul(m[x], m[x])\n"
    )
    rules = load_rules(str(tmp_path / "rules.py"), RuleOptions())
    before = function("a Square x", "b Tanh a", "c Square b")
    after = function("a Mul x x", "b Tanh a", "k 2.0", "c Pow b k")
    first, second = replayed(before, after, rules)[0]
    assert first.cause.formula.endswith("as the rule square_is_mul does")
    assert (first.cause.rule, first.cause.origin.line) == ("pass", 3)
    assert "rule" not in second.cause.formula


def test_one_name_in_two_regions_stays_apart_when_both_are_hoisted():
    def program(outside, first, second):
        return f"""func.func @main(%c: i1, %x: f32) -> f32 {{ {outside}
          %r = scf.if %c -> (f32) {{ {first} }} else {{ {second} }}
          return %r : f32 }}"""

    ops = ["%t = arith.negf %x : f32\n", "%t = arith.mulf %x, %x : f32\n"]
    before = program("", *(f"{op} scf.yield %t : f32" for op in ops))
    hoisted = ops[0] + ops[1].replace("%t", "%u")
    steps, _ = replayed(before, program(hoisted, "scf.yield %t : f32", "scf.yield %u : f32"))
    assert not any(step.change.added for step in steps)


def test_new_ops_bring_their_locations_and_blobs():
    before = function("a Tanh x").replace(f"-> {T}\n", f"-> {T} loc(#l)\n") + '#l = loc("old")'
    after = function("k 0.0", "a Mul x k").replace("dense<0.0>", "dense_resource<w>")
    after = after.replace(f"{T}) -> {T}\n", f"{T}) -> {T} loc(#l)\n") + '#l = loc("new")\n'
    after += f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{"0000803F" * 4}" }} }} #-}}'
    timeline = pair_timeline(before, after)
    timeline.run()
    constant, product, _ = parse(to_text(timeline.module)).function().body
    assert product.location.name == "new"
    assert constant.attributes["value"].array().tolist() == [1.0] * 4


def random_lines(rng, lines, count):
    lines = list(lines)
    for _ in range(count):
        at = rng.randrange(len(lines) + 1)
        known = ["x", "y", *(line.split()[0] for line in lines[:at])]
        op = rng.choice(["Neg 1", "Tanh 1", "AddV2 2", "Mul 2", "1.0 0", "2.0 0"]).split()
        rest = " ".join([op[0], *rng.choices(known[-4:], k=int(op[1]))])
        if at < len(lines) and rng.random() < 0.5:
            lines[at] = f"{lines[at].split()[0]} {rest}"
        else:
            lines.insert(at, f"v{len(lines)} {rest}")
    return lines


@pytest.mark.parametrize("seed", range(40))
def test_any_program_becomes_any_other(seed):
    rng = random.Random(seed)
    old = random_lines(rng, [], 20)
    new = random_lines(rng, old if seed % 4 else [], rng.choice([1, 4, 20]))
    for before, after in ((old, new), (new, old)):
        target = parse(function(*after))
        reshuffle(target, rng)
        play(pair_timeline(function(*before), to_text(target)), target)
