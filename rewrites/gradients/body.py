"""A function's ops in the order that they run, with `tf_executor` islands opened up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irstep.ir.analysis.loops import given_by
from irstep.ir.core import Block, Op, Value, clone, defined_values
from irstep.ir.dialects import has
from irstep.ir.traits import Trait, hlo

_GRAPH, _ISLAND = "tf_executor.graph", "tf_executor.island"
_TUPLES, _MEMBERS = hlo("tuple"), hlo("get_tuple_element")


def has_one_block(op: Op) -> bool:
    """Whether `op` is a function that is one block, with a return at its end."""
    last = op.body.last
    return len(op.regions[0].blocks) == 1 and last is not None and has(last, Trait.RETURN)


def _is_plain(wrapper: Op) -> bool:
    regions = wrapper.regions
    if wrapper.opaque or len(regions) != 1 or len(regions[0].blocks) != 1:
        return False
    last = wrapper.body.last
    return last is not None and last.dialect == "tf_executor" and not wrapper.body.arguments


def _island_graph(block: Block) -> Op | None:
    """The graph that is all of `block`, if it has only islands: no Switch, Merge or frame."""
    graph = block.first
    if graph is None or graph.name != _GRAPH or graph.next is not block.last:
        return None
    if not _is_plain(graph):
        return None
    islands = all(op.name == _ISLAND and _is_plain(op) for op in _inner(graph.body))
    return graph if islands else None


def _inner(block: Block) -> Iterator[Op]:
    return (op for op in block if op is not block.last)


def running_ops(block: Block) -> Iterator[Op]:
    """The ops of `block` less its terminator. An island or a graph follows the ops in it."""
    graph = _island_graph(block)
    if graph is None:
        yield from _inner(block)
        return
    for island in _inner(graph.body):
        yield from _inner(island.body)
        yield island
    yield graph


def copy_ops(source: Block, target: Block, copies: dict[Value, Value]) -> list[Op]:
    """Append a copy of each running op to `target`. `copies` learns the new values. A tuple has
    no gradient, so a member that is taken from one is the value that was put in."""
    graph, made = _island_graph(source), []
    for op in running_ops(source):
        if graph is not None and (op is graph or op.parent is graph):
            _unwrap(op, copies)
            continue
        if op.name in _MEMBERS and (member := _member(op, copies)):
            copies[op.result] = member
            continue
        made.append(target.append(clone(op, copies)))
        if graph is not None:
            # A name is unique only within its island.
            for value in defined_values(made[-1]):
                value.name = ""
    return made


def members(value: Value) -> list[Value]:
    """What was put into a tuple, and into the tuples in it. Any other value is its own member."""
    if value.op is None or value.op.name not in _TUPLES:
        return [value]
    return [member for operand in value.op.operands for member in members(operand)]


def _member(op: Op, copies: dict[Value, Value]) -> Value | None:
    whole = copies.get(op.operands[0], op.operands[0]).op if len(op.operands) == 1 else None
    if whole is None or whole.name not in _TUPLES:
        return None
    return next((v for i, v in enumerate(whole.operands) if i == op.attr("index")), None)


def copy_unnamed(
    source: Block, target: Block, arguments: Sequence[Value]
) -> tuple[list[Op], list[Value]]:
    """The ops of `source`, copied without their names, and the values that it gives."""
    copies = dict(zip(source.arguments, arguments, strict=False))
    ops = copy_ops(source, target, copies)
    for op in ops:
        for value in defined_values(op):
            value.name = ""
    return ops, [copies.get(value, value) for value in given_by(source)]


def _unwrap(wrapper: Op, copies: dict[Value, Value]) -> None:
    assert wrapper.body.last is not None
    given = wrapper.body.last.operands
    pairs = [(r, copies[v]) for r, v in zip(wrapper.results, given, strict=False) if v in copies]
    copies.update(pairs)
    maker = pairs[0][1].op if pairs else None
    if maker and not maker.result.name and maker.results == tuple(copy for _, copy in pairs):
        for result, copy in pairs:
            copy.name = result.name if wrapper.name == _ISLAND else ""
