"""What a name in a rule stands for: MLIR's real definitions, and helpers in their homes."""

import pytest

from irstep.ir.syntax.printer import to_text
from irstep.rewrites import load_rules
from irstep.rewrites.rules.declared import Declared
from irstep.rewrites.rules.options import RuleOptions
from irstep.rewrites.tablegen.loading import read_program
from irstep.rewrites.tablegen.traits import declared_traits, listed_traits, op_name
from tests.rewrites.tablegen.real import EIGHT_FILES, mlir_includes, run, source_tree
from tests.rewrites.tablegen.test_drr import nearest, program, rewritten

ABS = program("%r tfl.abs %a")


def guarded(test):
    constraint = f'def Guard : Constraint<CPred<"{test}">>;'
    return constraint + "def R : Pat<(TFL_AbsOp $x), (replaceWithValue $x), [(Guard $x)]>;"


@pytest.mark.parametrize(
    ("test", "lacked"),
    [
        ("FitsInRange($0, 0, 6)", "FitsInRange"),
        ("$0.getType().getRank() != my::LIMIT", "LIMIT"),
        ("$0.getType().getRank() != my::kDynamic", "kDynamic"),
        ("!IsOddAttr()", "IsOddAttr"),
        ("my::IsLastDimensionEqualOne($0)", "my::IsLastDimensionEqualOne"),
        ("isa<my::TensorType>($0.getType())", "my::TensorType"),
        ("my::isa<TensorType>($0.getType())", "isa"),
        ("$0.IsLastDimensionEqualOne()", "IsLastDimensionEqualOne"),
        ("stablehlo::Precision::LOW == 1", "LOW"),
    ],
)
def test_what_is_not_understood_blocks_the_rule(load, test, lacked):
    rules = load(guarded(test))
    assert rules[0].missing == (lacked,)
    assert nearest(ABS, rules).blocked


@pytest.mark.parametrize("scope", ["", "TFL::", "::mlir::TFL::"])
def test_a_stand_in_is_named_and_gives_way_to_an_assumption(load, scope):
    text = guarded(f"{scope}IsLastDimensionEqualOne($0)")
    assert nearest(ABS, load(text)).stand_ins == {"IsLastDimensionEqualOne": False}
    for name in ("IsLastDimensionEqualOne", "Guard"):
        found = nearest(ABS, load(text, assumptions=((name, True),)))
        assert (found.matched, found.stand_ins) == (True, {})


@pytest.mark.parametrize(
    ("path", "made"),
    [
        ("mine.td", "neg(Cast(a))"),
        ("tflite/converter/transforms/new.td", "neg(Cast(a))"),
        ("tflite/converter/stablehlo/tflite_legalize_hlo_patterns.td", "neg(cast(a))"),
        ("tensorflow/compiler/mlir/tosa/other.td", "abs(a)"),
    ],
)
def test_the_file_chooses_among_helpers_of_one_name(scratch, path, made):
    (scratch / path).parent.mkdir(parents=True, exist_ok=True)
    (scratch / path).write_text("""def Narrow : NativeCodeCall<"CreateCastToInt32($0, $_loc)">;
      def : Pat<(TFL_AbsOp $x), (TFL_NegOp (Narrow $x))>;""")
    text = ABS.replace("f32", "i64").replace("-> tensor<2x3xi64>", "-> tensor<2x3xi32>")
    text = text.replace("-> (tensor<2x3xi64>", "-> (tensor<2x3xi32>")
    assert (
        rewritten(text.replace("%r : tensor<2x3xi64>", "%r : tensor<2x3xi32>"), load_rules(path))
        == made
    )


@pytest.mark.parametrize(
    ("path", "axes"),
    [
        ("compiler/mlir/tf2xla/transforms/legalize_tf_patterns.td", "array<i64: 1>"),
        ("compiler/mlir/stablehlo/transforms/legalize_tf_patterns.td", "dense<1> : tensor<1xi64>"),
    ],
)
def test_each_legalization_gets_its_own_kind_of_attribute(scratch, path, axes):
    (scratch / path).parent.mkdir(parents=True)
    (scratch / path).write_text("""def Axes : NativeCodeCall<"ConvertAxisAttr($0, $1, &$_builder)">;
      def : Pat<(TF_ReverseV2Op $x, (TF_ConstOp $a)), (MHLO_ReverseOp $x, (Axes $x, $a))>;""")
    text = program(
        "%k tf.Const | {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>",
        "%r tf.ReverseV2 %a %k | : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>",
    )
    assert f"dimensions = {axes}" in to_text(run(text, load_rules(path)).module)


def test_an_absent_operand_is_a_constant(load):
    rules = load("def : Pat<(TFL_AbsOp (ConstantLikeMatcher $_)), (TFL_NoValueOp ConstUnitAttr)>;")
    lines = "%n tfl.no_value | {value} : () -> none", "%r tfl.abs %n | : (none) -> none"
    assert nearest(program(*lines, returns="%a"), rules).matched


def real(load, dialect, rules):
    head = f'include "mlir/IR/PatternBase.td"\ninclude "mlir/Dialect/{dialect}.td"\n'
    found = load(head + rules, include_dirs=(mlir_includes(),))
    assert [rule.missing for rule in found if rule.missing] == []
    return found


def test_arith_and_math_with_their_enums_and_flags(load):
    rules = real(
        load,
        "Math/IR/MathOps",
        """include "mlir/Dialect/Arith/IR/ArithOps.td"
      def Plain : Pat<(Arith_SubIOp (Arith_AddIOp $x, $y,
                                     ConstantEnumCase<Arith_IntegerOverflowAttr, "none">), $y, $_),
                      (Math_AbsIOp SignlessIntegerLike:$x)>;
      def Flip : Pat<(Arith_CmpIOp ConstantEnumCase<Arith_CmpIPredicateAttr, "sgt">,
                                   SignlessIntegerLike:$x, $y),
                     (Arith_CmpIOp ConstantEnumCase<Arith_CmpIPredicateAttr, "slt">, $y, $x)>;""",
    )
    text = """func.func @f(%a: vector<2xi8>, %b: vector<2xi8>) -> vector<2xi1> {
      %0 = arith.addi %a, %b FLAGS : vector<2xi8>
      %1 = arith.subi %0, %b : vector<2xi8>
      %2 = arith.cmpi sgt, %1, %b : vector<2xi8>
      return %2 : vector<2xi1>
    }"""
    done = run(text.replace("FLAGS", ""), rules)
    assert done.fired == ["Plain", "Flip"] and "predicate = 2 : i64" in to_text(done.module)
    assert run(text.replace("FLAGS", "overflow<nsw>"), rules).fired == ["Flip"]


def test_linalg(load):
    rules = real(
        load,
        "Linalg/IR/LinalgStructuredOps",
        """def Twice : Pat<(TransposeOp (TransposeOp $x, $_, $p), $_, $q), (replaceWithValue $x),
                           [(Constraint<CPred<"$0 == $1 && $0.size() == 2">> $p, $q)]>;
        def Again : Pat<(ExpOp $x, $out), (AbsOp $x, $out)>;""",
    )
    step = (
        "linalg.transpose ins({} : tensor<2x2xf32>) outs(%b : tensor<2x2xf32>) permutation = [1, 0]"
    )
    done = run(
        f"""func.func @f(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {{
          %0 = {step.format("%a")}
          %1 = {step.format("%0")}
          return %1 : tensor<2x2xf32>
        }}""",
        rules,
    )
    assert (done.fired, done.faults) == (["Twice"], [])
    assert [op.name for op in done.module.function().body] == ["func.return"]
    stored = "linalg.exp ins(%a : memref<2xf32>) outs(%a : memref<2xf32>)"
    text = f"func.func @f(%a: memref<2xf32>) {{\n{stored}\nreturn\n}}"
    assert "linalg.exp" in to_text(run(text, rules).module)
    assert "only its C++ builds the region" in nearest(text, rules).reason


@pytest.mark.oracle
@pytest.mark.parametrize("name", EIGHT_FILES)
def test_real_files_lack_nothing_with_the_real_definitions(name):
    rules = load_rules(str(source_tree() / name), RuleOptions((mlir_includes(),)))
    assert (len(rules), [rule.name for rule in rules if rule.missing]) == (EIGHT_FILES[name], [])


@pytest.mark.oracle
@pytest.mark.parametrize("name", ["tensorflow/ir/tf_ops.td", "lite/ir/tfl_ops.td"])
@pytest.mark.parametrize("is_real", [True, False])
def test_the_table_of_traits_agrees_with_the_definitions(name, is_real):
    records = read_program(source_tree() / name, [mlir_includes()] if is_real else []).records
    for op in (record for record in records.values() if record.is_a("Op")):
        listed = listed_traits().get(op_name(op), frozenset())
        assert declared_traits(op) - {Declared.SAME_TYPE} == listed, op.name
