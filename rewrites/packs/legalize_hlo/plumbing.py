"""What lets the lowerings apply: folded sizes, known shapes, plain calls and `*Grad` ops."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir import Op, Value, compatible
from irstep.ir.attributes import SymbolAttr
from irstep.ir.build import build
from irstep.ir.dialects import has
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.array.dims import merged_shape
from irstep.ir.module import find_symbol, function_type
from irstep.ir.traits import Trait
from irstep.ir.types import join_types
from irstep.ir.verifier import check_types
from irstep.rewrites.packs import lower_gradients
from irstep.rewrites.packs.canonicalize import folding
from irstep.rewrites.rules.ops import Dialect
from irstep.rewrites.rules.pattern import any_op, variables
from irstep.rewrites.rules.rule import DECLARED, Failure, Match, Replacement, Rule, condition, rule
from irstep.rewrites.rules.user_code import declared

(x,) = variables("x")

_MOST_SIZES = 64
_SIZE_ARITHMETIC = (
    *("AddV2", "Sub", "Mul", "FloorDiv", "FloorMod", "Maximum", "Minimum", "Prod", "Cast", "Range"),
    *("Pack", "ConcatV2", "StridedSlice", "Slice", "GatherV2", "Reshape", "ExpandDims", "Fill"),
    *("BroadcastArgs", "BroadcastGradientArgs", "ConcatOffset", "DynamicStitch", "Transpose"),
    *("InvertPermutation", "ListDiff", "Neg"),
)


@condition("it works on a few integers")
def computes_sizes(m: Match) -> bool | Failure:
    for value in (*m.root.operands, *m.root.results):
        if not value.type.is_integer or (value.type.size or 0) > _MOST_SIZES:
            return Failure(f"{value.name} is {value.type}, which is no list of sizes")
    return True


@rule(
    any_op(*(f"tf.{name}" for name in _SIZE_ARITHMETIC)),
    where=[computes_sizes, *folding.fold_constants.conditions],
    benefit=2,
)
def fold_sizes(m: Match) -> Replacement:
    """op(constant sizes) → a constant, since HLO takes axes and shapes as attributes"""
    return folding.fold_constants.builder(m)


def _without_cast(user: Op, cast: Op) -> list[Value]:
    return [cast.operands[0] if value is cast.result else value for value in user.operands]


def _can_skip(cast: Op, user: Op) -> bool:
    """A pure tf op takes any compatible type, unless the sizes show that it was never valid."""
    if user.dialect != "tf" or not has(user, Trait.PURE):
        return False
    types = [result.type for result in user.results]
    trial = Op(user.name, _without_cast(user, cast), types, user.attributes)
    return not any(check_types([trial]))


def _lenient_users(cast: Op) -> list[Op]:
    return [user for user in cast.result.users if _can_skip(cast, user)]


@condition("the cast only forgets sizes, and a tf op uses it")
def hides_shape(m: Match) -> bool | Failure:
    before, after = m[x].type, m.root.result.type
    if not compatible(before, after) or merged_shape(before.shape, after.shape) != before.shape:
        return Failure(f"{after} says more than {before}")
    return bool(_lenient_users(m.root)) or Failure("no tf op that could be lowered uses it")


@rule(Dialect("tensor").cast(x), where=[hides_shape])
def use_known_shape(m: Match) -> None:
    """tf.op(cast(x)) → tf.op(x), so that the op is lowered for the shape that x has"""
    for user in _lenient_users(m.root):
        m.editor.set_operands(user, _without_cast(user, m.root))


@condition("the types are the callee's own")
def matches_callee(m: Match) -> bool | Failure:
    name = str_attr(m.root, "f")
    callee = find_symbol(m.root, name)
    if callee is None or not has(callee, Trait.FUNCTION):
        return Failure(f"there is no function @{name}")
    signature = function_type(callee)
    given = [tuple(v.type for v in values) for values in (m.root.operands, m.root.results)]
    found = f"({join_types(given[0])}) -> ({join_types(given[1])})"
    same = given == [signature.inputs, signature.results]
    return same or Failure(f"the call is {found}, and @{name} is {signature}")


@rule(
    any_op("tf.PartitionedCall", "tf.StatefulPartitionedCall", "tf.LegacyCall"),
    where=[matches_callee],
)
def legalize_call(m: Match) -> Sequence[Value]:
    """PartitionedCall @f(…) → func.call @f(…)"""
    callee, types = SymbolAttr((str_attr(m.root, "f"),)), [r.type for r in m.root.results]
    return m.emit(build("func.call", m.root.operands, {"callee": callee}, types)).results


# As in the real pass, these first become other tf ops.
globals()[DECLARED] += declared(vars(lower_gradients), Rule)
