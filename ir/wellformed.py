"""Checks dominance, returns and functions. It needs no op definitions, so reading can afford it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .core import Block, Op, Region, Value
from .traits import FUNCTION_DIALECTS, Trait, has_graph_regions
from .types import FunctionType, join_types

_RETURNS, _FUNCTIONS = Trait.RETURN.ops, Trait.FUNCTION.ops


@dataclass(frozen=True)
class Problem:
    op: Op
    message: str


def check_structure(ops: Iterable[Op], *, defined_first: bool = False) -> Iterator[Problem]:
    """`defined_first` promises that each operand is defined earlier in the text and in scope,
    which leaves dominance in doubt only where a region has several blocks."""
    dominance = Dominance()
    for op in ops:
        # Only an op with regions or the last of a block has a role that matters here.
        role = op.role if op.regions or op.next is None else op.name
        if role in _RETURNS:
            yield from _check_return(op)
        elif role in _FUNCTIONS and op.dialect in FUNCTION_DIALECTS:
            yield from _check_function(op)
        if defined_first and any(len(region.blocks) > 1 for region in op.regions):
            defined_first = False
        if not defined_first:
            for operand in op.operands:
                if fault := dominance.fault(operand, op):
                    yield Problem(op, f"{operand.name or 'an operand'} {fault}")


def _check_function(op: Op) -> Iterator[Problem]:
    signature = op.attr("function_type")
    if op.symbol is None or not isinstance(signature, FunctionType) or len(op.regions) != 1:
        yield Problem(op, "func.func needs a sym_name, a function_type and one region")
    elif op.has_body:
        types = tuple(argument.type for argument in op.body.arguments)
        # The body of a gpu.func also takes the memory that it declares.
        if types[: len(signature.inputs) if op.dialect == "gpu" else None] != signature.inputs:
            takes = f"takes ({join_types(signature.inputs)}), but its body takes"
            yield Problem(op, f"@{op.symbol} {takes} ({join_types(types)})")
        if any(block.last is None for block in op.regions[0].blocks):
            yield Problem(op, f"@{op.symbol} has a block that does not end in a return or a branch")


def _check_return(op: Op) -> Iterator[Problem]:
    function = op.parent
    if function is None or function.role not in _FUNCTIONS:
        return
    signature = function.attr("function_type")
    types = tuple(operand.type for operand in op.operands)
    if isinstance(signature, FunctionType) and types != signature.results:
        declares = f"@{function.symbol} declares ({join_types(signature.results)})"
        yield Problem(op, f"this returns ({join_types(types)}), but {declares}")
    if op.next is not None:
        yield Problem(op.next, f"{op.next.name} comes after the return of its block")


class Dominance:
    def __init__(self) -> None:
        self._trees: dict[Region, dict[Block, Block]] = {}

    def fault(self, value: Value, user: Op) -> str | None:
        """Why `user` cannot see `value`, if it cannot."""
        maker = value.owner
        is_beside = isinstance(maker, Op) and maker.block is user.block and maker.is_before(user)
        if is_beside and user.parent:
            return None
        home = value.block
        if home is None or home.region is None:
            return "is used, but its definition is not in the module"
        if value.op is None and value not in home.arguments[value.index : value.index + 1]:
            return "is used, but is no longer an argument of its block"
        while user.block is not None and user.block.region is not home.region:
            parent = user.parent
            if parent is None or parent.role in Trait.ISOLATED.ops:
                return "is used outside the region that defines it"
            user = parent
        if user.block is None or home.parent is None:
            return "is used outside the region that defines it"
        if user.block is not home:
            return (
                None if self._dominates(home, user.block) else "is not defined on every path here"
            )
        if value.op is None or value.op.is_before(user):
            return None
        in_graph = len(home.region.blocks) == 1 and has_graph_regions(home.parent.dialect)
        return None if in_graph else "is used before it is defined"

    def _dominates(self, above: Block, block: Block) -> bool:
        region = above.region
        assert region is not None
        if region not in self._trees:
            import networkx as nx

            flow: nx.DiGraph[Block] = nx.DiGraph()
            flow.add_nodes_from(region.blocks)
            flow.add_edges_from(
                (b, successor) for b in region.blocks if b.last for successor in b.last.successors
            )
            self._trees[region] = dict(nx.immediate_dominators(flow, region.blocks[0]))
        tree, entry = self._trees[region], region.blocks[0]
        # Anything dominates a block that is never reached.
        if block is not entry and block not in tree:
            return True
        while block is not above and block is not entry:
            block = tree[block]
        return block is above
