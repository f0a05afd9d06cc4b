"""Constants, and the array ops whose operands or attributes TFLite arranges in another way."""

from irstep.ir import Value
from irstep.ir.build import build
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects.access import constant_attr, constant_ints, int_attr, ints_attr, str_attr
from irstep.ir.terms.attributes import EnumAttr
from irstep.rewrites.rules.ops import tf
from irstep.rewrites.rules.pattern import OpPattern, any_op, variables
from irstep.rewrites.rules.rule import Failure, Match, condition, rule

from .building import i32, in_place_of
from .direct import DATA, copied, has_kernel

x, y, z = variables("x y z")


@condition("its value is a tensor")
def holds_tensor(m: Match) -> bool | Failure:
    found = str(m.root.attributes.get("value", "absent"))[:40] if not constant_attr(m.root) else ""
    return not found or Failure(f"its value is {found}")


@rule(any_op("tf.Const"), where=[holds_tensor])
def tfl_const(m: Match) -> Value:
    """tf.Const → arith.constant, or tfl.pseudo_const if it is not dense and static"""
    value, type_ = m.root.attributes["value"], m.root.result.type
    plain = isinstance(value, DenseAttr) and value.type == type_
    name = "arith.constant" if plain else "tfl.pseudo_const"
    return build(name, (), {"value": value}, [type_]).result


_MARKERS = ("Identity", "StopGradient", "PreventGradient", "Snapshot", "PlaceholderWithDefault")


@condition("the element type stays")
def keeps_element(m: Match) -> bool | Failure:
    given, result = m[x].type.element, m.root.result.type.element
    return given == result or Failure(f"{given} becomes {result}")


@rule(OpPattern(tuple(f"tf.{name}" for name in _MARKERS), (x,)), where=[keeps_element])
def tfl_drop_marker(m: Match) -> Value:
    """StopGradient(x), Snapshot(x) and the like → x"""
    return m[x]


def _axis(m: Match) -> tuple[int, ...] | None:
    return constant_ints(m.root.operands[-1]) if m.root.operands else None


@condition("the axis is a constant")
def has_constant_axis(m: Match) -> bool | Failure:
    return len(_axis(m) or ()) == 1 or Failure("the last operand is not one constant integer")


@rule(any_op("tf.ConcatV2"), where=[has_kernel(DATA), has_constant_axis])
def tfl_concat_v2(m: Match) -> tuple[Value, ...]:
    """ConcatV2(xs…, axis) → concatenation(xs…) {axis}"""
    (axis,) = _axis(m) or ()
    return in_place_of(m, "concatenation", m.root.operands[:-1], {"axis": i32(axis)})


@rule(tf.GatherV2(x, y, z), where=[has_kernel(DATA), has_constant_axis])
def tfl_gather_v2(m: Match) -> tuple[Value, ...]:
    """GatherV2(x, y, axis) → gather(x, y) {axis}"""
    (axis,) = _axis(m) or ()
    attributes = {"axis": i32(axis), **copied(m, {"batch_dims": 0})}
    return in_place_of(m, "gather", [m[x], m[y]], attributes)


@rule(tf.Gather(x, y), where=[has_kernel(DATA)])
def tfl_gather(m: Match) -> tuple[Value, ...]:
    """Gather(x, y) → gather(x, y) {axis = 0}"""
    return in_place_of(m, "gather", [m[x], m[y]], {"axis": i32(0), "batch_dims": i32(0)})


@rule(any_op("tf.Pack"), where=[has_kernel(DATA)])
def tfl_pack(m: Match) -> tuple[Value, ...]:
    """Pack(xs…) → pack(xs…) {values_count}"""
    attributes = {**copied(m, {"axis": 0}), "values_count": i32(len(m.root.operands))}
    return in_place_of(m, "pack", m.root.operands, attributes)


@rule(tf.Unpack(x), where=[has_kernel(DATA)])
def tfl_unpack(m: Match) -> tuple[Value, ...]:
    """Unpack(x) → unpack(x) {num}"""
    attributes = {**copied(m, {"axis": 0}), "num": i32(len(m.root.results))}
    return in_place_of(m, "unpack", [m[x]], attributes)


@rule(tf.Split(y, x), where=[has_kernel(DATA, 1)])
def tfl_split(m: Match) -> tuple[Value, ...]:
    """Split(axis, x) → split(axis, x) {num_splits}"""
    return in_place_of(m, "split", m.root.operands, {"num_splits": i32(len(m.root.results))})


@rule(tf.SplitV(x, y, z), where=[has_kernel(DATA)])
def tfl_split_v(m: Match) -> tuple[Value, ...]:
    """SplitV(x, sizes, axis) → split_v(x, sizes, axis) {num_splits}"""
    return in_place_of(m, "split_v", m.root.operands, {"num_splits": i32(len(m.root.results))})


@rule(tf.Squeeze(x))
def tfl_squeeze(m: Match) -> tuple[Value, ...]:
    """Squeeze(x) → squeeze(x)"""
    return in_place_of(
        m, "squeeze", [m[x]], {"squeeze_dims": ints_attr(m.root, "squeeze_dims", ())}
    )


@rule(tf.MirrorPad(x, y), where=[has_kernel(DATA)])
def tfl_mirror_pad(m: Match) -> tuple[Value, ...]:
    """MirrorPad(x, y) → mirror_pad(x, y)"""
    mode = EnumAttr("tfl", "mirror_pad_attr", str_attr(m.root, "mode"))
    return in_place_of(m, "mirror_pad", m.root.operands, {"mode": mode})


@rule(tf.SelectV2(z, x, y), where=[has_kernel(DATA, 1)])
def tfl_select_v2(m: Match) -> tuple[Value, ...]:
    """SelectV2(z, x, y) → select if the static shapes are the same, else select_v2"""
    shapes = {value.type.static_shape for value in m.root.operands}
    same = len(shapes) == 1 and None not in shapes
    return in_place_of(m, "select" if same else "select_v2", m.root.operands)


@rule(tf.LRN(x), where=[has_kernel("f32")])
def tfl_lrn(m: Match) -> tuple[Value, ...]:
    """LRN(x) → local_response_normalization(x)"""
    attributes = copied(m, {"bias": 1.0, "alpha": 1.0, "beta": 0.5})
    attributes["radius"] = i32(int_attr(m.root, "depth_radius", 5))
    return in_place_of(m, "local_response_normalization", [m[x]], attributes)
