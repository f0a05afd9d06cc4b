"""Each feature of DRR, on rules written here."""

import pytest

from irstep.ir import parse
from irstep.ir.syntax.printer import to_text
from irstep.rewrites import load_rules
from irstep.rewrites.debug.why import explain
from tests.rewrites.tablegen.real import run
from tests.support import ROOT

T = "tensor<2x3xf32>"


def program(*lines, returns="%r"):
    """A line is `result op operands`, with all else after `|`. The default types are all T."""
    body = []
    for line in lines:
        head, _, rest = line.partition("|")
        result, name, *operands = head.split()
        types = "" if "->" in rest else f": ({', '.join([T] * len(operands))}) -> {T}"
        body.append(f'{result} = "{name}"({", ".join(operands)}) {rest} {types}')
    given = ", ".join([T] * len(returns.split()))
    body.append(f"return {returns.replace(' ', ', ')} : {given}")
    return f"func.func @main(%a: {T}, %b: {T}) -> ({given}) {{\n" + "\n".join(body) + "\n}"


def formula(value):
    op = value.op
    if op is None:
        return value.name[1:]
    index = f"#{value.index}" * (len(op.results) > 1)
    return f"{op.name.partition('.')[2]}{index}({', '.join(map(formula, op.operands))})"


def returned(text, rules):
    done = run(text, rules)
    assert (done.faults, done.stop) == ([], "fixpoint")
    return done.module.function().body.last.operands


def rewritten(text, rules):
    return " ".join(map(formula, returned(text, rules)))


def nearest(text, rules):
    return explain(list(parse(text).walk()), rules)[0]


def constant(name, value):
    return f"{name} tf.Const | {{value = dense<{value}> : {T}}}"


def test_a_repeated_symbol_needs_one_value_and_an_underscore_does_not(load):
    same = load("def : Pat<(TF_MulOp $x, $x), (TF_SquareOp $x)>;")
    assert same[0].name == "TF_MulOp_to_TF_SquareOp"
    assert rewritten(program("%r tf.Mul %a %a"), same) == "Square(a)"
    assert nearest(program("%r tf.Mul %a %b"), same).reason == "x is %a in one place and %b here"
    loose = load("def : Pat<(TF_ClipByValueOp $x, $_, $_), (replaceWithValue $x)>;")
    assert rewritten(program("%r tf.ClipByValue %a %a %b"), loose) == "a"


def test_either_tries_both_orders_and_keeps_no_binding_of_the_first(load):
    rules = load("def : Pat<(TF_AddV2Op (either $x, (TF_NegOp $y))), (TF_SubOp $x, $y)>;")
    for operands in ("%a %n", "%n %a"):
        assert rewritten(program("%n tf.Neg %b", f"%r tf.AddV2 {operands}"), rules) == "Sub(a, b)"
    assert "needs tf.Neg" in nearest(program("%r tf.AddV2 %a %b"), rules).reason
    assert rules[0].benefit == 2


def test_variadic_operands(load):
    rules = load("""
      def Pair : Pat<(TF_AddNOp (variadic (TF_NegOp $x), $y)), (TF_SubOp $y, $x)>;
      def Three : Pat<(TF_AddNOp $all), (TFL_AddNOp $all),
                      [(Constraint<CPred<"$0.size() == 3">> $all)]>;""")
    assert rewritten(program("%n tf.Neg %a", "%r tf.AddN %n %b"), rules) == "Sub(b, a)"
    assert rewritten(program("%n tf.Neg %a", "%r tf.AddN %n %b %a"), rules) == "add_n(Neg(a), b, a)"
    assert rewritten(program("%r tf.AddN %a %b"), rules) == "AddN(a, b)"


def test_type_and_attribute_constraints_say_what_they_saw(load):
    rules = load("""def : Pat<(TF_LeakyReluOp 2DTensorOf<[F32]>:$x, ConstF32Attr<"0.2">),
                              (TF_ReluOp $x)>;""")
    assert rewritten(program("%r tf.LeakyRelu %a"), rules) == "Relu(a)"
    missed = nearest(program("%r tf.LeakyRelu %a | {alpha = 0.5 : f32}"), rules)
    assert missed.reason == 'alpha is 0.5 : f32, needs ConstF32Attr<"0.2">'
    missed = nearest(program("%r tf.LeakyRelu %a").replace("f32", "f16"), rules)
    assert missed.reason == "operand 0 is %a (2x3xf16), needs 2DTensorOf<[F32]>"


OWN_DIALECT = """
  include "mlir/IR/OpBase.td"
  def My : Dialect { let name = "my"; }
  def Up : I32EnumAttrCase<"UP", 0>;
  def Mode : EnumAttr<My, I32EnumAttr<"Mode", "", [Up]>, "mode">;
  def Halves : Op<My, "halves"> {
    let arguments = (ins DefaultValuedAttr<I64Attr, "7">:$size, AnyTensor:$x);
    let results = (outs AnyTensor:$low, AnyTensor:$high);
  }
  class Unary<string name, list<Trait> marks = []> : Op<My, name, marks> {
    let arguments = (ins AnyTensor:$x, OptionalAttr<AnyAttr>:$note);
    let results = (outs AnyTensor:$y);
  }
  def Same : Unary<"same", [SameOperandsAndResultType]>;
  def Free : Unary<"free">;
  def Runs : Op<My, "runs", [AttrSizedOperandSegments]> {
    let arguments = (ins Variadic<AnyTensor>:$first, Variadic<AnyTensor>:$second);
    let results = (outs AnyTensor:$y);
  }
"""
HALVES = f"%h:2 my.halves %a | : ({T}) -> ({T}, {T})"


def test_several_results_auxiliary_ops_and_defaults(load):
    rules = load(f"""{OWN_DIALECT}
      def : Pattern<(Halves $size, $x), [(Same:$aux $x, $size), (TF_NegOp $aux),
                                         (Free $aux, ConstantEnumCase<Mode, "UP">)]>;""")
    low, high = returned(program(HALVES, returns="%h#0 %h#1"), rules)
    assert (formula(low), formula(high)) == ("Neg(same(a))", "free(same(a))")
    assert low.op.operands == high.op.operands
    assert (low.op.operands[0].op.attr("note"), str(high.op.attr("note"))) == (7, "#my<mode UP>")


def test_a_numbered_result(load):
    rules = load(f"""{OWN_DIALECT}
      def : Pat<(TF_NegOp (Halves:$h__1 $_, $x)), (TF_AbsOp $h__0)>;""")
    text = program(HALVES, "%r tf.Neg %h#1", "%s tf.Neg %h#0", returns="%r %s")
    assert rewritten(text, rules) == "Abs(halves#0(a)) Neg(halves#0(a))"


def test_stated_segment_sizes(load):
    rules = load(f"{OWN_DIALECT} def : Pat<(Runs $first, $second), (TF_AddNOp $second)>;")
    text = program("%r my.runs %a %b %b | {operandSegmentSizes = array<i32: 1, 2>}")
    assert rewritten(text, rules) == "AddN(b, b)"


def test_a_result_type_that_nothing_gives_is_missing_until_stated(load):
    rule = OWN_DIALECT + 'def : Pat<(TF_NegOp $x), (TF_AbsOp (Free $x, "nullptr" %s))>;'
    text, lacking = program("%r tf.Neg %a"), load(rule % "")
    assert lacking[0].missing == ("the result type of my.free",)
    assert nearest(text, lacking).blocked
    (value,) = returned(text, load(rule % ', (returnType $x), (location "here")'))
    inner = value.op.operands[0]
    assert (formula(value), str(inner.type), inner.op.location.name) == ("Abs(free(a))", T, "here")


def test_benefit_is_the_number_of_ops_and_ties_go_by_name(load):
    rules = """def B : Pat<(TF_NegOp $x), (TF_SinOp $x), [], [], (addBenefit %d)>;
               def A : Pat<(TF_NegOp (TF_AbsOp $x)), (TF_CosOp $x)>;"""
    text = program("%n tf.Abs %a", "%r tf.Neg %n")
    results = [rewritten(text, load(rules % added)) for added in (0, 1, 2)]
    assert results == ["Cos(a)", "Cos(a)", "Sin(Abs(a))"]


def test_native_code_on_both_sides_and_after(load):
    rules = load("""
      def Scalar : NativeCodeCall<"GetScalarOfType(getElementTypeOrSelf($0),"
                                  " 1 / $1.getSplatValue<float>())">;
      def Copy : NativeCodeCallVoid<"CopyDeviceAndUnderscoredAttributes($0, $1)">;
      def : Pat<(TF_DivOp:$old $x, (ConstantLikeMatcher FloatElementsAttr<32>:$c)),
                (TF_MulOp:$new $x, (TF_ConstOp (Scalar $x, $c))), [], [(Copy $old, $new)]>;""")
    text = program(constant("%c", 4.0), '%r tf.Div %a %c | {_keep = 1, device = "d", drop = 2}')
    (value,) = returned(text, rules)
    assert value.op.operands[1].op.attr("value").array() == 0.25
    assert set(value.op.attributes) == {"_keep", "device"}
    missed = nearest(program("%c tf.Neg %b", "%r tf.Div %a %c"), rules)
    assert missed.reason == "operand 1 is tf.Neg, needs a constant"
    elided = nearest(text.replace("dense<4.0>", "dense_resource<__elided__>"), rules)
    assert elided.blocked
    assert "elided" in elided.reason


def test_ops_without_results_are_kept_in_order_or_erased(load):
    rules = load("""
      def : Pattern<(TF_AssignSubVariableOp $v, $x), [
          (TF_AssignAddVariableOp $v, (TF_NegOp $x)), (TF_AssignAddVariableOp $v, $x)]>;
      def : Pattern<(TF_NoOp), []>;""")
    handle = f"tensor<!tf_type.resource<{T}>>"
    text = f"""func.func @main(%v: {handle}, %x: {T}) {{
      "tf.NoOp"() : () -> ()
      "tf.AssignSubVariableOp"(%v, %x) : ({handle}, {T}) -> ()
      return
    }}"""
    ops = list(run(text, rules).module.function().body)
    assert [op.name for op in ops[:-1]] == ["tf.Neg", *["tf.AssignAddVariableOp"] * 2]
    assert ops[1].operands[1] is ops[0].result


UNKNOWN = """
  def Small : Constraint<CPred<"!ns::IsLarge($0, $_builder, 6)">>;
  def Loop : Constraint<CPred<"[&] { for (;;) {} }()">>;
  def : Pat<(TF_NegOp $x), (TF_AbsOp $x), [(Small $x), (Loop $x), (F32Tensor $x)]>;"""


def test_an_unknown_helper_blocks_only_what_otherwise_matches(load):
    rules, text = load(UNKNOWN), program("%r tf.Neg %a")
    assert rules[0].missing == ("IsLarge", "Loop")
    assert rewritten(text, rules) == "Neg(a)"
    assert nearest(text, rules).blocked
    assert nearest(text, rules).reason == "Small $x: there is no helper IsLarge"
    other = nearest(text.replace("f32", "f16"), rules)
    assert (other.blocked, other.reason) == (False, "F32Tensor $x is false: $x is %a (2x3xf16)")


def test_an_unknown_constraint_in_place_is_also_told_last(load):
    rules = load('def : Pat<(TF_MulOp Type<CPred<"Odd($_self)">>:$x, $x), (TF_AbsOp $x)>;')
    assert nearest(program("%r tf.Mul %a %a"), rules).blocked
    assert not nearest(program("%r tf.Mul %a %b"), rules).blocked


@pytest.mark.parametrize(("large", "result"), [(False, "Abs(a)"), (True, "Neg(a)")])
def test_a_helper_can_be_assumed(load, large, result):
    rules = load(UNKNOWN, assumptions=(("IsLarge", large), ("Loop", True)))
    assert rewritten(program("%r tf.Neg %a"), rules) == result
    assert rules[0].conditions[0].name == "Small $x (assuming IsLarge)"


def test_helpers_come_from_a_python_file(load):
    script = """
native("IsLarge")(lambda value, limit: value.type.size > limit)
native("Loop")(lambda value: value.name == "%a")"""
    rules = load(UNKNOWN, script)
    assert rules[0].missing == ()
    assert rewritten(program("%r tf.Neg %a", "%s tf.Neg %b", returns="%r %s"), rules) == (
        "Abs(a) Neg(b)"
    )
    assert rewritten(program("%r tf.Neg %a").replace("2x3", "7"), rules) == "Neg(a)"
    (fault,) = run(program("%r tf.Neg %a"), load(UNKNOWN, script.replace("size", "sise"))).faults
    assert "mine.py:3:" in fault


def test_a_python_matcher_on_the_source_side(load):
    script = """
@native("ThroughIdentity")
def through(op, out):
    out.value = op.operands[0]
    return op.name == "tf.Identity"
"""
    rule = """def Inner : NativeCodeCall<"ThroughIdentity($_self, &$0)">;
              def : Pat<(TF_NegOp (Inner F32Tensor:$x)), (TF_AbsOp $x)>;"""
    assert rewritten(program("%i tf.Identity %a", "%r tf.Neg %i"), load(rule, script)) == "Abs(a)"
    assert nearest(program("%i tf.Identity %a", "%r tf.Neg %i"), load(rule)).blocked


def test_an_op_of_a_dialect_that_was_not_found_is_missing(load):
    rules = load("""include "mlir/Dialect/Tosa/IR/TosaOps.td"
                    def : Pat<(TF_AbsOp $x), (Tosa_AbsOp $x)>;""")
    assert rules[0].missing == ("the definition of Tosa_AbsOp",)
    assert nearest(program("%r tf.Abs %a"), rules).blocked


@pytest.mark.parametrize(
    ("source", "op"),
    [
        ("(Arith_IndexCastUIOp $x)", "arith.index_castui"),
        ("(Arith_NotYetOp $x)", "arith.not_yet"),
        ("(TF_AbsOp (Arith_NegFOp $x, $_))", "tf.Abs"),
    ],
)
def test_a_source_op_that_was_not_found_blocks_the_rule_where_it_is_rooted(load, source, op):
    rules = load(f"""include "mlir/Dialect/Arith/IR/ArithOps.td"
                     def : Pat<{source}, (replaceWithValue $x)>;""")
    found = nearest(program(f"%r {op} %a"), rules)
    assert found.blocked and found.reason.endswith("add MLIR's include folder with -I DIR")


def test_the_demo():
    text = (ROOT / "examples/tablegen.mlir").read_text()
    rules = load_rules(str(ROOT / "examples/tablegen.td"))
    done = run(text, rules, check=True)
    assert done.fired == ["MaximumToRelu", "ReluToRelu6", "FuseAddRelu6"]
    assert {outcome.verdict.value for _, outcome in done.outcomes} <= {"same", "edge"}
    assert nearest(to_text(done.module), rules).rule.missing == ("IsNeverNegative",)
    lines = (ROOT / "examples/tablegen.td").read_text().split("\n")
    origin = next(rule.origin for rule in rules if rule.name == "FuseMulRelu6")
    assert "def Relu6" in lines[origin.line - 1]
    assert lines[origin.instantiated.line - 1].startswith("defm FuseMul")


def test_a_step_through_the_cast_of_a_resource_is_checked(load):
    rules = load("def : Pat<(TF_ReadVariableOp (TF_CastOp $v, $_)), (TF_ReadVariableOp $v)>;")
    known, vague = f"tensor<!tf_type.resource<{T}>>", "tensor<*x!tf_type.resource>"
    text = f"""func.func @main(%v: {known}) -> {T} {{
      %c = "tf.Cast"(%v) : ({known}) -> {vague}
      %r = "tf.ReadVariableOp"(%c) : ({vague}) -> {T}
      return %r : {T}
    }}"""
    ((_, outcome),) = run(text, rules, check=True).outcomes
    assert outcome.verdict.value == "same"
