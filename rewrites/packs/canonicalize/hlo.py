"""Simplifications of StableHLO and mhlo."""

from collections.abc import Sequence

from irstep.ir import I64, Value
from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.build import build, dense
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.elements import compact
from irstep.ir.traits import hlo
from irstep.rewrites.packs._operand_conditions import has_result_type, is_all
from irstep.rewrites.rules.pattern import OpPattern, Pattern, const, variables
from irstep.rewrites.rules.rule import Condition, Failure, Match, condition, rule

x, y, c, inner = variables("x y c inner")
_SAME_TYPE = has_result_type(x, static=True)


def op(name: str, *operands: Pattern) -> OpPattern:
    return OpPattern(hlo(name), operands)


def _replacement(m: Match, name: str, *operands: Value, **axes: Sequence[int]) -> Value:
    dialect = m.root.dialect
    attributes: dict[str, Attribute] = {
        key: dense(list(values), I64) if dialect == "mhlo" else ArrayAttr(I64, tuple(values))
        for key, values in axes.items()
    }
    return build(f"{dialect}.{name}", operands, attributes, [m.root.result.type]).result


def _holds(attribute: str, name: str, wanted: int | None = None) -> Condition:
    """The attribute is `wanted` throughout; without one, it counts up from 0."""

    @condition(name)
    def test(m: Match) -> bool | Failure:
        found = list(ints_attr(m.root, attribute, ()))
        expected = [index if wanted is None else wanted for index in range(len(found))]
        return found == expected or Failure(f"{attribute} is {found}, needs {expected}")

    return test


_PADS = [
    _holds(name, f"{name} is 0", 0)
    for name in ("edge_padding_low", "edge_padding_high", "interior_padding")
]
for label, formula, pattern, conditions in (
    ("add_zero", "x + 0", op("add", x, const(c)), [is_all(c, 0)]),
    ("zero_add", "0 + x", op("add", const(c), x), [is_all(c, 0)]),
    ("sub_zero", "x − 0", op("subtract", x, const(c)), [is_all(c, 0)]),
    ("mul_one", "x · 1", op("multiply", x, const(c)), [is_all(c, 1)]),
    ("one_mul", "1 · x", op("multiply", const(c), x), [is_all(c, 1)]),
    ("div_one", "x / 1", op("divide", x, const(c)), [is_all(c, 1)]),
    ("or_zero", "x ∨ 0", OpPattern(hlo("or", "xor"), (x, const(c))), [is_all(c, 0)]),
    ("and_ones", "x ∧ ~0", op("and", x, const(c)), [is_all(c, -1)]),
    ("negations", "−(−x)", op("negate", op("negate", x)), []),
    ("convert", "convert(x) to its own type", op("convert", x), []),
    ("reshape", "reshape(x) to its own shape", op("reshape", x), []),
    ("slice", "slice(x) of the whole", op("slice", x), []),
    ("concatenate", "concatenate(x)", op("concatenate", x), []),
    ("pad", "pad(x) by nothing", op("pad", x, y), _PADS),
    ("select", "select(_, x, x)", op("select", y, x, x), []),
    (
        "transpose",
        "transpose(x, [0, 1, …])",
        op("transpose", x),
        [_holds("permutation", "the axes keep their order")],
    ),
    (
        "broadcast",
        "broadcast_in_dim(x, [0, 1, …]) to its own shape",
        op("broadcast_in_dim", x),
        [_holds("broadcast_dimensions", "the axes keep their order")],
    ),
):

    @rule(
        pattern,
        where=[*conditions, _SAME_TYPE],
        name=f"hlo_drop_{label}",
        formula=f"{formula} → x",
        benefit=10,
    )
    def drop(m: Match) -> Value:
        return m[x]


@condition("c is one truth value throughout")
def is_decided(m: Match) -> bool | Failure:
    return not compact(m.array(c)).ndim or Failure("c is not one value throughout")


@rule(op("select", const(c), x, y), where=[is_decided, _SAME_TYPE, has_result_type(y)])
def hlo_fold_select(m: Match) -> Value:
    """select(true, x, y) → x, select(false, x, y) → y"""
    return m[x] if compact(m.array(c)) else m[y]


@rule(op("reshape", op("reshape", x)))
def hlo_merge_reshapes(m: Match) -> Value:
    """reshape(reshape(x)) → reshape(x)"""
    return _replacement(m, "reshape", m[x])


@rule(op("transpose", op("transpose", x)))
def hlo_merge_transposes(m: Match) -> Value:
    """transpose(transpose(x, p), q) → transpose(x, p[q])"""
    second, first = (ints_attr(found, "permutation") for found in m.ops)
    return _replacement(m, "transpose", m[x], permutation=[first[axis] for axis in second])


@rule(op("broadcast_in_dim", op("broadcast_in_dim", x)))
def hlo_merge_broadcasts(m: Match) -> Value:
    """broadcast_in_dim(broadcast_in_dim(x, p), q) → broadcast_in_dim(x, q[p])"""
    second, first = (ints_attr(found, "broadcast_dimensions") for found in m.ops)
    axes = [second[axis] for axis in first]
    return _replacement(m, "broadcast_in_dim", m[x], broadcast_dimensions=axes)


@condition("the elements keep their number and order")
def only_adds_unit_axes(m: Match) -> bool | Failure:
    before, after = m[x].type, m.root.result.type
    if before.size is None or before.size != after.size or before.element != after.element:
        return Failure(f"{before} becomes {after}")
    axes = list(ints_attr(m.root, "broadcast_dimensions"))
    return axes == sorted(axes) or Failure(f"broadcast_dimensions is {axes}, needs to ascend")


@rule(op("broadcast_in_dim", x), where=[only_adds_unit_axes])
def hlo_broadcast_to_reshape(m: Match) -> Value:
    """broadcast_in_dim(x) → reshape(x), if nothing is repeated"""
    return _replacement(m, "reshape", m[x])


@condition("the tuple has that element")
def has_element_at_index(m: Match) -> bool | Failure:
    index, count = int_attr(m.root, "index"), len(m.ops[1].operands)
    return 0 <= index < count or Failure(f"index is {index}, but the tuple has {count} elements")


@rule(op("get_tuple_element", OpPattern(hlo("tuple"))), where=[has_element_at_index])
def hlo_unpack_tuple(m: Match) -> Value:
    """get_tuple_element(tuple(xs…), i) → xs[i]"""
    return m.ops[1].operands[int_attr(m.root, "index")]
