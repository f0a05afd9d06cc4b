"""Gradients of the ops that exchange values among devices. Each is linear, so its gradient is the
exchange in the other direction."""

from irstep.ir import Op, Value
from irstep.ir.build import AttributeLike, build
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import int_attr
from irstep.rewrites.gradients.gradient import Gradients
from irstep.rewrites.hlo import emit

from .declare import combines_by, hlo_gradient

_KEPT = ("replica_groups", "channel_handle", "use_global_device_ids", "split_count")


def _back(op: Op, name: str, dys: tuple[Value, ...], **settings: AttributeLike) -> Gradients:
    """The op `name` on each dy, among the devices of `op`."""
    settings |= {key: op.attributes[key] for key in _KEPT if key in op.attributes}

    def dx(x: Value, dy: Value) -> Value:
        regions = [emit.combiner("add", x.type.element)] if "reduce" in name else []
        return build(f"mhlo.{name}", [dy], settings, [x.type], regions).result

    return list(map(dx, op.operands, dys))


@hlo_gradient("all_reduce", unless=combines_by("add"))
def all_reduce(op: Op, *dys: Value) -> Gradients:
    """dx = Σ dy over the group"""
    return _back(op, "all_reduce", dys)


@hlo_gradient("all_gather")
def all_gather(op: Op, *dys: Value) -> Gradients:
    """dx = this device's piece of Σ dy"""
    return _back(op, "reduce_scatter", dys, scatter_dimension=int_attr(op, "all_gather_dim"))


@hlo_gradient("reduce_scatter", unless=combines_by("add"))
def reduce_scatter(op: Op, *dys: Value) -> Gradients:
    """dx = the dy of each device, joined"""
    return _back(op, "all_gather", dys, all_gather_dim=int_attr(op, "scatter_dimension"))


@hlo_gradient("all_to_all")
def all_to_all(op: Op, *dys: Value) -> Gradients:
    """dx = dy, split where x was joined and joined where it was split"""
    split, joined = (int_attr(op, f"{role}_dimension") for role in ("split", "concat"))
    return _back(op, "all_to_all", dys, split_dimension=joined, concat_dimension=split)


def _lacks_pairs(op: Op) -> str | None:
    pairs = op.attributes.get("source_target_pairs")
    is_listed = isinstance(pairs, ElementsAttr) and not pairs.elided and pairs.type.rank == 2
    return None if is_listed else "it lists no source_target_pairs"


@hlo_gradient("collective_permute", unless=_lacks_pairs)
def collective_permute(op: Op, *dys: Value) -> Gradients:
    """dx = dy, sent from each target to its source"""
    pairs = op.attributes["source_target_pairs"]
    assert isinstance(pairs, ElementsAttr)
    swapped = emit.i64s(pairs.array()[:, ::-1].tolist())
    return _back(op, "collective_permute", dys, source_target_pairs=swapped)
