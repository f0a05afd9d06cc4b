"""Ops that update variables as reads, arithmetic and assignments, as the TensorFlow bridge does.

Like the real patterns, these ignore `use_locking`, since XLA runs them without other threads, and
leave `AdagradV2` when `update_slots` is false. Of a `ResourceGather`'s other attributes, only
`_xla_outside_compilation` is kept.

Where it stops short:
- `RngReadAndSkip` and `CollectiveReduceV2` stay, as does an op whose operands contradict each
  other.
- Nothing is folded or merged. The real pass also drops Adagrad's `+ 0` and shares equal constants
  and reads; here `canonicalize` does that.
"""

from irstep.ir import I64, Value, constant, tensor
from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.shapes import broadcast_shapes
from irstep.ir.types import HandleType, held_type
from irstep.rewrites.rules.ops import tf
from irstep.rewrites.rules.pattern import Var, variables
from irstep.rewrites.rules.rule import Failure, Match, condition, rule

from ._operand_conditions import is_well_formed

var, accum, linear, mom, ms, mg, m1, m2 = variables("var accum linear mom ms mg m v")
value, indices, updates, grad, lr, epsilon = variables("value indices updates grad lr epsilon")
momentum, rho, l1, l2, shrinkage, power = variables("momentum rho l1 l2 l2_shrinkage lr_power")
beta1, beta2, beta1_power, beta2_power = variables("beta1 beta2 beta1_power beta2_power")

Nothing = tuple[()]
"""What replaces an op that has no results."""


def read(m: Match, variable: Var, like: Value) -> Value:
    """A handle that does not state what it holds gives an unranked tensor of `like`'s elements."""
    held = held_type(m[variable].type) or tensor(None, like.type.element)
    return tf.ReadVariableOp(m[variable], type=held)


def assign(m: Match, variable: Var, new: Value) -> Nothing:
    m.emit(tf.AssignVariableOp.op(m[variable], new, validate_shape=False))
    return ()


def add_to(m: Match, variable: Var, step: Value) -> Nothing:
    m.emit(tf.AssignAddVariableOp.op(m[variable], step))
    return ()


def take_from(m: Match, variable: Var, step: Value) -> Nothing:
    m.emit(tf.AssignSubVariableOp.op(m[variable], step))
    return ()


def averaged(m: Match, variable: Var, decay: Var, new: Value) -> Value:
    """decay · variable + (1 − decay) · new"""
    kept = tf.Mul(m[decay], read(m, variable, new))
    return tf.AddV2(kept, tf.Mul(tf.Sub(1, m[decay]), new))


def is_nesterov(m: Match) -> bool:
    return bool_attr(m.root, "use_nesterov", False)


def copied_flags(m: Match, **defaults: bool) -> dict[str, bool]:
    return {name: bool_attr(m.root, name, default) for name, default in defaults.items()}


@condition("variables and operands agree in type")
def types_agree(m: Match) -> bool | Failure:
    stated = (
        held_type(v.type) if isinstance(v.type.element, HandleType) else v.type
        for v in m.root.operands
    )
    types = [type_ for type_ in stated if type_ is not None]
    if len(elements := {str(type_.element) for type_ in types}) > 1:
        return Failure(f"the elements are {' and '.join(sorted(elements))}")
    try:
        broadcast_shapes(*(type_.shape for type_ in types))
    except InvalidOpError as error:
        return Failure(str(error))
    return True


@condition("update_slots is true")
def updates_slots(m: Match) -> bool | Failure:
    return bool_attr(m.root, "update_slots", True) or Failure("update_slots is false")


@condition("the handle states what it holds")
def has_held_type(m: Match) -> bool | Failure:
    return held_type(m[var].type) is not None or Failure(f"the handle is {m[var].type}")


@rule(tf.ResourceGather(var, indices), where=[is_well_formed])
def decompose_resource_gather(m: Match) -> Value:
    """ResourceGather(var, indices) → GatherV2(read(var), indices, axis = batch_dims)"""
    batch_dims, table = int_attr(m.root, "batch_dims", 0), read(m, var, m.root.result)
    kept = {k: v for k, v in m.root.attributes.items() if k == "_xla_outside_compilation"}
    operands = table, m[indices], constant(batch_dims, I64)
    return tf.GatherV2.op(
        *operands, types=[m.root.result.type], batch_dims=batch_dims, **kept
    ).result


@rule(tf.VariableShape(var), where=[has_held_type])
def decompose_variable_shape(m: Match) -> Value:
    """VariableShape(var) → Shape(read(var))"""
    return tf.Shape(tf.ReadVariableOp(m[var]), type=m.root.result.type)


for kind, sign, combiner in (("Add", "+", "AddV2"), ("Sub", "−", "Sub")):

    @rule(
        tf[f"Assign{kind}VariableOp"](var, value),
        where=[types_agree],
        name=f"decompose_assign_{kind.lower()}",
        formula=f"var ← read(var) {sign} value",
    )
    def decompose_assignment(m: Match, combiner: str = combiner) -> Nothing:
        return assign(m, var, tf[combiner](read(m, var, m[value]), m[value]))


for kind in ("Add", "Update"):

    @rule(
        tf[f"ResourceScatter{kind}"](var, indices, updates),
        name=f"decompose_scatter_{kind.lower()}",
        formula=f"var ← TensorScatter{kind}(read(var), indices[…, newaxis], updates)",
    )
    def decompose_scatter(m: Match, kind: str = kind) -> Nothing:
        old = read(m, var, m[updates])
        rows = tf.ExpandDims(m[indices], constant(-1, m[indices].type.element))
        new = tf[f"TensorScatter{kind}"](
            old, rows, m[updates], bad_indices_policy="", type=old.type
        )
        return assign(m, var, new)


@rule(tf.ResourceApplyGradientDescent(var, lr, grad), where=[types_agree])
def decompose_gradient_descent(m: Match) -> Nothing:
    """var ← var − lr · grad"""
    return assign(m, var, tf.Sub(read(m, var, m[lr]), tf.Mul(m[lr], m[grad])))


@rule(tf.ResourceApplyMomentum(var, accum, lr, grad, momentum), where=[types_agree])
def decompose_momentum(m: Match) -> Nothing:
    """accum ← accum · μ + grad, var −= accum · lr; Nesterov: var −= (grad + accum · μ) · lr"""
    new = tf.AddV2(tf.Mul(read(m, accum, m[grad]), m[momentum]), m[grad])
    assign(m, accum, new)
    if not is_nesterov(m):
        return take_from(m, var, tf.Mul(new, m[lr]))
    ahead = tf.Mul(new, tf.Mul(m[momentum], m[lr]))
    return take_from(m, var, tf.AddV2(tf.Mul(m[grad], m[lr]), ahead))


@rule(tf.ResourceApplyKerasMomentum(var, accum, lr, grad, momentum), where=[types_agree])
def decompose_keras_momentum(m: Match) -> Nothing:
    """accum ← accum · μ − grad · lr, var += accum; Nesterov: var += accum · μ − grad · lr"""
    step = tf.Mul(m[grad], m[lr])
    new = tf.Sub(tf.Mul(read(m, accum, m[grad]), m[momentum]), step)
    assign(m, accum, new)
    return add_to(m, var, tf.Sub(tf.Mul(new, m[momentum]), step) if is_nesterov(m) else new)


@rule(tf.ResourceApplyAdagrad(var, accum, lr, grad), where=[types_agree])
def decompose_adagrad(m: Match) -> Nothing:
    """Adagrad → AdagradV2 with ε = 0"""
    operands = m[var], m[accum], m[lr], constant(0, m[grad].type.element), m[grad]
    flags = copied_flags(m, use_locking=False, update_slots=True)
    m.emit(tf.ResourceApplyAdagradV2.op(*operands, types=[], **flags))
    return ()


@rule(tf.ResourceApplyAdagradV2(var, accum, lr, epsilon, grad), where=[types_agree, updates_slots])
def decompose_adagrad_v2(m: Match) -> Nothing:
    """accum += grad², var −= lr · grad / (√accum + ε)"""
    new = tf.AddV2(read(m, accum, m[grad]), tf.Mul(m[grad], m[grad]))
    take_from(m, var, tf.Div(tf.Mul(m[lr], m[grad]), tf.AddV2(tf.Sqrt(new), m[epsilon])))
    return assign(m, accum, new)


@rule(tf.ResourceApplyProximalAdagrad(var, accum, lr, l1, l2, grad), where=[types_agree])
def decompose_proximal_adagrad(m: Match) -> Nothing:
    """accum += grad², r = lr / √accum, var ← shrink(var − r · grad, by r · l1) / (1 + r · l2)"""
    zero = constant(0, m[grad].type.element)
    new = tf.AddV2(read(m, accum, m[grad]), tf.Square(m[grad]))
    rate = tf.Mul(m[lr], tf.Rsqrt(new))
    moved = tf.Sub(read(m, var, m[grad]), tf.Mul(m[grad], rate))
    shrunk = tf.Mul(tf.Sign(moved), tf.Maximum(tf.Sub(tf.Abs(moved), tf.Mul(rate, m[l1])), zero))
    chosen = tf.SelectV2(tf.Greater(m[l1], zero), shrunk, moved)
    assign(m, var, tf.Div(chosen, tf.Add(1, tf.Mul(rate, m[l2]))))
    return assign(m, accum, new)


@rule(
    tf.ResourceApplyAdam(var, m1, m2, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad),
    where=[types_agree],
)
def decompose_adam(m: Match) -> Nothing:
    """m and v average grad and grad², var −= lr · √(1 − β₂ᵗ) / (1 − β₁ᵗ) · m / (√v + ε)"""
    rate = tf.Mul(m[lr], tf.Div(tf.Sqrt(tf.Sub(1, m[beta2_power])), tf.Sub(1, m[beta1_power])))
    direction = first = averaged(m, m1, beta1, m[grad])
    second = averaged(m, m2, beta2, tf.Square(m[grad]))
    if is_nesterov(m):
        direction = tf.AddV2(tf.Mul(first, m[beta1]), tf.Mul(tf.Sub(1, m[beta1]), m[grad]))
    take_from(m, var, tf.Div(tf.Mul(rate, direction), tf.AddV2(tf.Sqrt(second), m[epsilon])))
    assign(m, m1, first)
    return assign(m, m2, second)


def step_by_spread(m: Match, spread: Value) -> Nothing:
    """mom ← μ · mom + lr · grad / √(spread + ε), var −= mom"""
    kept = tf.Mul(m[momentum], read(m, mom, m[grad]))
    new = tf.AddV2(kept, tf.Div(tf.Mul(m[lr], m[grad]), tf.Sqrt(tf.AddV2(spread, m[epsilon]))))
    assign(m, mom, new)
    return take_from(m, var, new)


@rule(tf.ResourceApplyRMSProp(var, ms, mom, lr, rho, momentum, epsilon, grad), where=[types_agree])
def decompose_rms_prop(m: Match) -> Nothing:
    """ms averages grad², mom ← μ · mom + lr · grad / √(ms + ε), var −= mom"""
    squares = averaged(m, ms, rho, tf.Square(m[grad]))
    assign(m, ms, squares)
    return step_by_spread(m, squares)


@rule(
    tf.ResourceApplyCenteredRMSProp(var, mg, ms, mom, lr, rho, momentum, epsilon, grad),
    where=[types_agree],
)
def decompose_centered_rms_prop(m: Match) -> Nothing:
    """mg and ms average grad and grad², mom ← μ · mom + lr · grad / √(ms − mg² + ε), var −= mom"""
    squares = averaged(m, ms, rho, tf.Mul(m[grad], m[grad]))
    assign(m, ms, squares)
    mean = averaged(m, mg, rho, m[grad])
    assign(m, mg, mean)
    return step_by_spread(m, tf.Sub(squares, tf.Square(mean)))


@rule(tf.ResourceApplyFtrl(var, accum, linear, grad, lr, l1, l2, power), where=[types_agree])
def decompose_ftrl(m: Match) -> Nothing:
    """Ftrl → FtrlV2 with l2_shrinkage = 0"""
    operands = *m.root.operands[:-1], constant(0, m[power].type.element), m[power]
    flags = copied_flags(m, use_locking=False, multiply_linear_by_lr=False)
    m.emit(tf.ResourceApplyFtrlV2.op(*operands, types=[], **flags))
    return ()


@rule(
    tf.ResourceApplyFtrlV2(var, accum, linear, grad, lr, l1, l2, shrinkage, power),
    where=[types_agree],
)
def decompose_ftrl_v2(m: Match) -> Nothing:
    """accum += grad², w = accum^−lr_power / lr, linear += grad + (2 · shrinkage − Δw) · var,
    var ← (clip(linear, ±l1) − linear) / (w + 2 · l2)"""
    old_var, old_accum, exponent = read(m, var, m[grad]), read(m, accum, m[grad]), tf.Neg(m[power])
    pull = tf.AddV2(m[grad], tf.Mul(2, tf.Mul(m[shrinkage], old_var)))
    new_accum = tf.AddV2(old_accum, tf.Square(m[grad]))
    weight = tf.Pow(new_accum, exponent)
    growth = tf.Sub(weight, tf.Pow(old_accum, exponent))
    limit, ridge = m[l1], tf.Mul(2, m[l2])
    if bool_attr(m.root, "multiply_linear_by_lr", False):
        pull, limit, ridge = (tf.Mul(term, m[lr]) for term in (pull, limit, ridge))
    else:
        growth, weight = tf.Div(growth, m[lr]), tf.Div(weight, m[lr])
    add_to(m, linear, tf.Sub(pull, tf.Mul(growth, old_var)))
    total = read(m, linear, m[grad])
    excess = tf.Sub(tf.ClipByValue(total, tf.Neg(limit), limit, type=total.type), total)
    assign(m, var, tf.Div(excess, tf.AddV2(weight, ridge)))
    return assign(m, accum, new_accum)
