"""Checks that IR is well formed: dominance, use lists, returns and result types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .core import Block, Op, Region, Value, defined_values
from .editor import Change
from .edits import PlaceBlock, PlaceOp, SetArguments, SetOperands
from .module import Module
from .traits import FUNCTION_DIALECTS, Trait, has_graph_regions
from .types import FunctionType, Type, compatible, join_types


@dataclass(frozen=True)
class Problem:
    op: Op
    message: str


def verify(module: Module) -> list[Problem]:
    """All that is wrong with a module."""
    ops = list(module.walk())
    return [*check_structure(ops), *_check_use_lists(module), *check_types(ops)]


def verify_change(change: Change) -> list[Problem]:
    """All that is wrong with the ops that a change touched. It costs what the change touched."""
    rewired = change.rewired()
    ops = [*change.added, *[op for op in change.modified if op not in rewired]]
    returns = [op.body.last for op in ops if op.role in Trait.FUNCTION.ops and op.has_body]
    around = dict.fromkeys([*ops, *filter(None, returns), *_exposed(change)])
    # Only where an op stands matters to its users; a new type marks them as modified.
    uses = {(y, user): None for op in change.removed for y in op.results for user in y.users}
    for edit in change.edits:
        if isinstance(edit, PlaceOp):
            uses.update({(y, user): None for y in edit.op.results for user in y.users})
        elif isinstance(edit, SetOperands) and edit.op in rewired:
            uses.update({(x, edit.op): None for x in edit.new if x.is_used_by(edit.op)})
    problems, dominance = list(check_structure(around)), _Dominance()
    for value, user in uses:
        if user not in around and (fault := dominance.fault(value, user)):
            problems.append(Problem(user, f"{value.name or 'an operand'} {fault}"))
    return [*problems, *check_types(ops)]


def _exposed(change: Change) -> Iterator[Op]:
    """The ops that an edit can put in the wrong without touching them."""
    for edit in change.edits:
        if isinstance(edit, PlaceOp):
            if edit.new and edit.op.previous and edit.op.previous.role in Trait.RETURN.ops:
                yield edit.op.previous
            if edit.old and edit.old.block.last is None:
                owner = edit.old.block.parent
                if owner and owner.role in Trait.FUNCTION.ops and owner.block:
                    yield owner
        elif isinstance(edit, SetArguments | PlaceBlock):
            arguments = edit.old if isinstance(edit, SetArguments) else edit.block.arguments
            yield from (user for argument in arguments for user in argument.users)


def check_structure(ops: Iterable[Op], *, defined_first: bool = False) -> Iterator[Problem]:
    """`defined_first` promises that each operand is defined earlier in the text and in scope,
    which leaves dominance in doubt only where a region has several blocks."""
    dominance = _Dominance()
    for op in ops:
        # Only an op with regions or the last of a block has a role that matters here.
        role = op.role if op.regions or op.next is None else op.name
        if role in Trait.RETURN.ops:
            yield from _check_return(op)
        elif role in Trait.FUNCTION.ops and op.dialect in FUNCTION_DIALECTS:
            yield from _check_function(op)
        if defined_first and any(len(region.blocks) > 1 for region in op.regions):
            defined_first = False
        if not defined_first:
            for operand in op.operands:
                maker = operand.owner
                if (
                    isinstance(maker, Op)
                    and maker.block is op.block
                    and op.parent
                    and maker.is_before(op)
                ):
                    continue
                if fault := dominance.fault(operand, op):
                    yield Problem(op, f"{operand.name or 'an operand'} {fault}")


def check_types(ops: Iterable[Op]) -> Iterator[Problem]:
    """Compare each op's result types with those that its type rule gives."""
    from .build import inferred_types
    from .dialects.definition import InvalidOpError

    for op in ops:
        try:
            inferred = inferred_types(op)
        except InvalidOpError as error:
            yield Problem(op, f"{op.name}: {error}")
            continue
        declared = [result.type for result in op.results]
        if (
            inferred is not None
            and inferred != declared
            and not (len(inferred) == len(declared) and all(map(_fits, inferred, declared)))
        ):
            gives = f"gives ({join_types(inferred)}), but is typed ({join_types(declared)})"
            yield Problem(op, f"{op.name} {gives}")


def _fits(inferred: Type, declared: Type) -> bool:
    # A quantized result carries its own scale, which no rule can derive from the operands.
    return compatible(inferred, declared) or "!quant." in f"{inferred}{declared}"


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
    if function is None or function.role not in Trait.FUNCTION.ops:
        return
    signature = function.attr("function_type")
    types = tuple(operand.type for operand in op.operands)
    if isinstance(signature, FunctionType) and types != signature.results:
        declares = f"@{function.symbol} declares ({join_types(signature.results)})"
        yield Problem(op, f"this returns ({join_types(types)}), but {declares}")
    if op.next is not None:
        yield Problem(op.next, f"{op.next.name} comes after the return of its block")


def _check_use_lists(module: Module) -> Iterator[Problem]:
    inside = set(module.walk())
    for op in module.walk():
        for operand in op.operands:
            if not operand.is_used_by(op):
                yield Problem(op, f"the use list of {operand.name} lacks this {op.name}")
    for value in defined_values(module.op):
        for user in value.users:
            if user not in inside or value not in user.operands:
                yield Problem(user, f"the use list of {value.name} has a stale {user.name}")


class _Dominance:
    def __init__(self) -> None:
        self._trees: dict[Region, dict[Block, Block]] = {}

    def fault(self, value: Value, user: Op) -> str | None:
        """Why `user` cannot see `value`, if it cannot."""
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
