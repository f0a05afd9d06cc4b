"""What the driver does beside the rules of a `.td` file, and in which order."""

import pytest

from irstep.ir import parse
from irstep.ir.syntax.printer import to_text
from irstep.rewrites import Timeline, load_rules, rule_stage
from irstep.rewrites.debug.what_if import choice_at, fork
from irstep.rewrites.debug.why import explain
from irstep.rewrites.history.control import WhatIf
from tests.rewrites.tablegen.drawn import DIALECT
from tests.rewrites.tablegen.test_drr import T, constant, formula, nearest, program
from tests.support import ROOT

NOTHING = "def Never : Pat<(TF_ErfOp $x), (TF_NegOp $x)>;"
ONCE = 'def Once : Constraint<CPred<"$0.hasOneUse()">>;'


def ran(text, rules):
    timeline = Timeline(parse(text), [rule_stage("td", rules)])
    timeline.run()
    return timeline


def names(timeline):
    return [step.cause.rule for step in timeline.steps]


def outcome(timeline):
    return " ".join(map(formula, timeline.module.function().body.last.operands))


def test_a_constant_moves_right_only_on_a_commutative_op(load):
    rules = load("def Drop : Pat<(TF_MulOp $x, (TF_ConstOp $_)), (replaceWithValue $x)>;")
    lines = constant("%c", 1.0), "%m tf.Mul %c %a", "%s tf.Sub %c %m", "%r stablehlo.add %c %s"
    done = ran(program(*lines), rules)
    assert names(done) == ["move_constants_right", "Drop"]
    assert outcome(done) == "add(Const(), Sub(Const(), a))"
    assert nearest(program(*lines), rules).reason == "it matches, after move_constants_right"


def test_equal_constants_merge_before_any_rule(load):
    rules = load(f"{ONCE} def Lone : Pat<(TF_SubOp $x, $c), (TF_NegOp $x), [(Once $c)]>;")
    uses = "%s tf.Sub %a %c", "%r tf.Pow %s %d"
    equal = program(constant("%c", 2.0), constant("%d", [[2.0] * 3] * 2), *uses)
    done = ran(equal, rules)
    assert names(done) == ["merge_constants"]
    assert nearest(equal, rules).reason.endswith("(2x3xf32), after merge_constants")
    done.seek(0)
    assert to_text(done.module) == to_text(parse(equal))
    assert names(ran(program(constant("%c", 0.0), constant("%d", -0.0), *uses), rules)) == ["Lone"]
    elided = equal.replace("dense<2.0>", "dense_resource<__elided__>")
    assert names(ran(elided, rules)) == ["Lone"]


def test_why_leaves_the_module_as_it_was(load):
    text = program(constant("%c", 2.0), constant("%d", 2.0), "%m tf.Mul %c %a", "%r tf.Mul %d %m")
    module = parse(text)
    assert explain(module.walk(), load("def : Pat<(TF_MulOp $x, $x), (TF_SquareOp $x)>;"))
    assert to_text(module) == to_text(parse(text))


@pytest.mark.parametrize(("holder", "left"), [("tf.IfRegion", 1), ("tfl.while", 2), ("my.op", 2)])
def test_constants_merge_across_regions_that_let_them_out(load, holder, left):
    held = f"""{{
      %c = "tf.Const"() {{value = dense<1.0> : {T}}} : () -> {T}
      "tf.Yield"(%c) : ({T}) -> () }}"""
    done = ran(program(f"%r {holder} %a | ({held}, {held}) : ({T}) -> {T}"), load(NOTHING))
    constants = [op for op in done.module.walk() if op.name == "tf.Const"]
    assert len(constants) == left
    assert (constants[0].parent.name == "func.func") == (left == 1)


def test_dead_ops_go_by_their_traits(load):
    dead = (f"%{name} {op} %a" for name, op in enumerate(["toy.exp", "toy.read", "toy.loud"]))
    text = program(*dead, "%3 tf.BesselI0e %a", "%4 my.op %a", "%r toy.end %a")
    left = [op.name for op in ran(text, load(DIALECT + NOTHING)).module.function().body]
    assert left == ["toy.loud", "my.op", "toy.end", "func.return"]


def test_the_folds_of_traits(load):
    lines = "%0 toy.abs %a", "%1 toy.abs %0", "%2 toy.neg %1", "%r toy.neg %2"
    done = ran(program(*lines), load(DIALECT + NOTHING))
    assert (names(done), outcome(done)) == (["fold_idempotent", "fold_involution"], "abs(a)")


OVERLAPPING = """
  def Inner : Pat<(TF_NegOp (TF_ExpOp $x)), (TF_SinOp $x)>;
  def Outer : Pat<(TF_AbsOp (TF_NegOp $x)), (TF_CosOp $x)>;"""
CHAIN = program("%e tf.Exp %a", "%n tf.Neg %e", "%r tf.Abs %n")


def test_the_order_decides_between_rules_that_overlap(load):
    assert outcome(ran(CHAIN, load(OVERLAPPING))) == "Abs(Sin(a))"
    assert outcome(ran(CHAIN, load(OVERLAPPING, order="bottom-up"))) == "Cos(Exp(a))"


def test_a_dead_op_is_a_user_until_its_turn(load):
    rules = f"""{ONCE} {OVERLAPPING}
      def Lone : Pat<(TF_CosOp (TF_ExpOp:$e $x)), (TF_TanOp $x), [(Once $e)]>;
      def Other : Pat<(TF_CosOp $x), (TF_TanhOp $x)>;"""
    assert outcome(ran(CHAIN, load(rules, order="bottom-up"))) == "Tanh(Exp(a))"


@pytest.mark.parametrize("order", ["top-down", "bottom-up"])
def test_a_fork_goes_on_as_the_straight_run_does(load, order):
    lines = [constant(f"%c{n}", n % 2) for n in range(4)]
    lines += [f"%m{n} tf.Mul %c{n} {f'%m{n - 1}' if n else '%a'}" for n in range(4)]
    text = program(*lines, "%e tf.Exp %m3", "%n tf.Neg %e", "%r tf.Abs %n")
    rules = load(OVERLAPPING + NOTHING, order=order)
    straight = ran(text, rules)
    for at in range(len(straight.steps)):
        timeline = ran(text, rules)
        timeline.seek(at)
        fork(timeline, choice_at(timeline, WhatIf.DISABLE, "Never"))
        timeline.run()
        assert names(timeline) == names(straight)
        assert to_text(timeline.module) == to_text(straight.module)


def test_a_step_of_the_driver_can_be_skipped(load):
    timeline = ran(program(constant("%c", 1.0), "%r tf.Mul %c %a"), load(NOTHING))
    (step,) = timeline.steps
    timeline.seek(0)
    fork(timeline, choice_at(timeline, WhatIf.SKIP, step.cause.rule, step.matched[0]))
    timeline.run()
    assert outcome(timeline) == "Mul(Const(), a)"


def test_python_rules_alone_get_none_of_this():
    text = program(constant("%c", 1.0), constant("%d", 1.0), "%m tf.Mul %c %a", "%r tf.Mul %d %m")
    assert names(ran(text, load_rules(str(ROOT / "examples/hard_swish.py")))) == []


def test_either_does_not_try_again_for_a_repeated_name(load):
    rules = load("def : Pat<(TF_SubOp $x, (TF_PowOp (either $x, $y))), (TF_NegOp $y)>;")
    assert outcome(ran(program("%p tf.Pow %a %b", "%r tf.Sub %a %p"), rules)) == "Neg(b)"
    swapped = program("%p tf.Pow %b %a", "%r tf.Sub %a %p")
    assert nearest(swapped, rules).reason == "x is %a in one place and %b here"


def test_a_trait_gives_the_type_even_in_the_place_of_the_root(load):
    rules = load(DIALECT + "def : Pat<(Toy_ExpOp $x), (Toy_AbsOp $x)>;")
    for wide, is_fault in (("tensor<?x3xf32>", False), ("tensor<2x3xf64>", True)):
        lines = f"%e toy.exp %a | : ({T}) -> {wide}", f"%r toy.end %e | : ({wide}) -> {T}"
        (step,) = ran(program(*lines), rules).steps
        assert (str(step.change.added[0].result.type), bool(step.fault)) == (T, is_fault)


def test_a_nested_op_takes_its_type_from_its_definition(load):
    rules = load(f"""{DIALECT}
      def Pick : Op<Toy, "pick", [AllTypesMatch<["y", "r"]>]> {{
        let arguments = (ins I1:$x, AnyType:$y);
        let results = (outs AnyType:$r);
      }}
      def Test : Op<Toy, "test"> {{ let arguments = (ins AnyType:$x); let results = (outs I1:$r); }}
      def : Pat<(Toy_ExpOp $x), (Toy_EndOp (Pick (Test $x), $x))>;""")
    (step,) = ran(program("%r toy.exp %a"), rules).steps
    assert [str(op.result.type) for op in step.change.added] == ["i1", T, T]
