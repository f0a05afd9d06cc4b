"""TensorFlow's simplifications of elementwise ops."""

from irstep.ir import Value
from irstep.ir.traits import Trait
from irstep.ir.types import ComplexType
from irstep.rewrites.packs._operand_conditions import (
    has_constant_on_left,
    has_element,
    has_rank,
    has_result_type,
    is_all,
)
from irstep.rewrites.packs._splats import shrunk
from irstep.rewrites.rules.ops import tf
from irstep.rewrites.rules.pattern import OpPattern, any_op, const, variables
from irstep.rewrites.rules.rule import Failure, Match, condition, rule

from .successors import successor

x, y, c = variables("x y c")


@condition("x holds numbers")
def is_numeric(m: Match) -> bool | Failure:
    type_ = m[x].type
    numeric = type_.is_float or type_.is_integer or isinstance(type_.element, ComplexType)
    return numeric or Failure(f"x is {type_.element}")


@rule(tf.Add(x, y), where=[is_numeric])
def add_to_add_v2(m: Match) -> Value:
    """Add(x, y) → AddV2(x, y)"""
    return successor(m, "tf.AddV2", m[x], m[y])


@condition("c does not broadcast x")
def keeps_shape(m: Match) -> bool | Failure:
    return m[c].type.rank == 0 or has_result_type(x, static=True).test(m)


for label, formula, pattern, unit in (
    ("add_zero", "x + 0", tf.AddV2(x, const(c)), 0),
    ("zero_add", "0 + x", tf.AddV2(const(c), x), 0),
    ("sub_zero", "x − 0", tf.Sub(x, const(c)), 0),
    ("mul_one", "x · 1", tf.Mul(x, const(c)), 1),
    ("one_mul", "1 · x", tf.Mul(const(c), x), 1),
    ("div_one", "x / 1", OpPattern(("tf.Div", "tf.RealDiv"), (x, const(c))), 1),
    ("pow_one", "x ^ 1", tf.Pow(x, const(c)), 1),
    ("and_true", "x ∧ true", tf.LogicalAnd(x, const(c)), 1),
    ("true_and", "true ∧ x", tf.LogicalAnd(const(c), x), 1),
):

    @rule(
        pattern,
        where=[is_all(c, unit), has_result_type(x), keeps_shape],
        name=f"drop_{label}",
        formula=f"{formula} → x",
        benefit=10,
    )
    def drop_neutral(m: Match) -> Value:
        return m[x]


for op in ("Conj", "Invert", "LogicalNot", "Neg", "Reciprocal"):

    @rule(
        tf[op](tf[op](x)),
        where=[has_result_type(x)],
        name=f"cancel_{op.lower()}",
        formula=f"{op}({op}(x)) → x",
    )
    def cancel(m: Match) -> Value:
        return m[x]


for op in ("Abs", "Ceil", "Floor", "OnesLike", "Relu", "Relu6", "Rint", "Round", "Sign"):

    @rule(
        tf[op](tf[op](x).named(y)),
        where=[has_result_type(y)],
        name=f"repeated_{op.lower()}",
        formula=f"{op}({op}(x)) → {op}(x)",
    )
    def repeated(m: Match) -> Value:
        return m[y]


def declare_swap(name: str, formula: str, pattern: OpPattern, new: str) -> None:
    @rule(pattern, name=name, formula=formula)
    def swap(m: Match) -> Value:
        kept = {k: v for k, v in m.ops[1].attributes.items() if k == "incompatible_shape_error"}
        return successor(m, new, m[x], m[y], type=None, **kept)


declare_swap("add_of_neg_left", "−y + x → x − y", tf.AddV2(tf.Neg(y), x), "tf.Sub")
declare_swap("add_of_neg_right", "x + −y → x − y", tf.AddV2(x, tf.Neg(y)), "tf.Sub")
declare_swap("sub_of_neg", "x − −y → x + y", tf.Sub(x, tf.Neg(y)), "tf.AddV2")
for one, other in (("Equal", "NotEqual"), ("Greater", "LessEqual"), ("Less", "GreaterEqual")):
    for old, new in ((one, other), (other, one)):
        text = f"¬{old}(x, y) → {new}(x, y)"
        declare_swap(f"not_{old.lower()}", text, tf.LogicalNot(tf[old](x, y)), f"tf.{new}")


@rule(
    tf.Square(tf.Sub(x, y)),
    where=[has_element(x, "f16", "bf16", "f32", "i32", "i64", "complex<f32>", "complex<f64>")],
)
def square_of_sub(m: Match) -> Value:
    """(x − y)² → SquaredDifference(x, y)"""
    return successor(m, "tf.SquaredDifference", m[x], m[y])


@rule(OpPattern(("tf.Div", "tf.RealDiv", "tf.TruncateDiv"), (x, tf.Sqrt(y))))
def div_by_sqrt(m: Match) -> Value:
    """x / √y → x · rsqrt(y)"""
    return successor(m, "tf.Mul", m[x], successor(m, "tf.Rsqrt", m[y], type=m[y].type))


@rule(tf.Xdivy(x, tf.Sqrt(y)))
def xdivy_by_sqrt(m: Match) -> Value:
    """Xdivy(x, √y) → MulNoNan(rsqrt(y), x)"""
    return successor(m, "tf.MulNoNan", successor(m, "tf.Rsqrt", m[y], type=m[y].type), m[x])


@rule(tf.RealDiv(x, const(c)), where=[has_element(c, "f32")])
def div_by_constant(m: Match) -> Value:
    """x / c → x · (1 / c)"""
    return successor(m, "tf.Mul", m[x], successor(m, "tf.Reciprocal", m[c], type=m[c].type))


@condition("c has no zero")
def has_no_zero(m: Match) -> bool | Failure:
    return bool(shrunk(m.array(c)).all()) or Failure("c has a zero")


@rule(OpPattern(("tf.DivNoNan", "tf.MulNoNan"), (x, const(c))), where=[has_no_zero])
def no_nan_of_nonzero(m: Match) -> Value:
    """DivNoNan(x, c) → Div(x, c), and the same for Mul"""
    return successor(m, m.root.name.removesuffix("NoNan"), m[x], m[c])


@rule(tf.Log(tf.Softmax(x)))
def log_of_softmax(m: Match) -> Value:
    """log(softmax(x)) → LogSoftmax(x)"""
    return successor(m, "tf.LogSoftmax", m[x])


@rule(tf.Log(tf.AddV2(x, const(c))), where=[has_element(c, "f32"), has_rank(c, 0), is_all(c, 1)])
def log_to_log1p(m: Match) -> Value:
    """log(x + 1) → Log1p(x)"""
    return successor(m, "tf.Log1p", m[x])


@condition("it is not an i32 op on a GPU")
def has_relu_kernel(m: Match) -> bool | Failure:
    device = str(m.root.attr("device", ""))
    on_gpu = "GPU" in device and str(m[x].type.element) == "i32"
    return not on_gpu or Failure(f"{device} has no Relu for i32")


@rule(tf.Maximum(x, const(c)), where=[is_all(c, 0), keeps_shape, has_relu_kernel])
def maximum_to_relu(m: Match) -> Value:
    """max(x, 0) → Relu(x)"""
    return successor(m, "tf.Relu", m[x])


@rule(tf.Relu(tf.Minimum(x, const(c))), where=[is_all(c, 6), keeps_shape])
def relu_to_relu6(m: Match) -> Value:
    """Relu(min(x, 6)) → Relu6(x)"""
    return successor(m, "tf.Relu6", m[x])


@rule(tf.LeakyRelu(x, alpha=1.0), where=[has_result_type(x)])
def drop_leaky_relu(m: Match) -> Value:
    """LeakyRelu(x, alpha = 1) → x"""
    return m[x]


@condition("it has one operand")
def has_one_operand(m: Match) -> bool | Failure:
    return len(m.root.operands) == 1 or Failure(f"it has {len(m.root.operands)} operands")


@rule(any_op("tf.AddN"), where=[has_one_operand])
def drop_add_n(m: Match) -> Value:
    """AddN(x) → x"""
    return m.root.operands[0]


@rule(OpPattern(("tf.Cast", "tf.Bitcast"), (x,)), where=[has_result_type(x)])
def drop_cast(m: Match) -> Value:
    """Cast(x) → x, if the type stays"""
    return m[x]


@rule(tf.Bitcast(tf.Bitcast(x)))
def merge_bitcasts(m: Match) -> Value:
    """Bitcast(Bitcast(x)) → Bitcast(x)"""
    return successor(m, "tf.Bitcast", m[x])


@rule(any_op(*Trait.COMMUTATIVE.value), where=[has_constant_on_left])
def commute_constant(m: Match) -> None:
    """c + x → x + c, and so for other commutative ops"""
    m.editor.set_operands(m.root, reversed(m.root.operands))
