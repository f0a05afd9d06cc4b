"""Copies chosen ops into a module of their own, as one function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from irstep.ir.build import AttributeLike, build
from irstep.ir.core import Block, Op, Region, Value, captured_values, clone
from irstep.ir.module import Module, module_holding
from irstep.ir.types import FunctionType

from .buffers import global_buffers
from .state import reachable_functions, reachable_ops


def in_text_order(ops: Iterable[Op]) -> list[Op]:
    """`ops` without those nested in others of them."""
    chosen = set(ops)

    def is_nested(op: Op) -> bool:
        return op.parent is not None and (op.parent in chosen or is_nested(op.parent))

    return sorted((op for op in chosen if not is_nested(op)), key=lambda op: op.place)


def free_values(ops: Sequence[Op], outputs: Iterable[Value] = ()) -> list[Value]:
    """The values that `ops` and `outputs` need, and that none of `ops` gives."""
    inside = set(ops)
    needed = [*(value for op in ops for value in captured_values(op)), *outputs]
    return list(dict.fromkeys(value for value in needed if value.op not in inside))


def extract(
    ops: Sequence[Op],
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    same: Mapping[Value, Value] | None = None,
) -> Op:
    """The function `@main(inputs) -> outputs` made of copies of `ops`, in a new module with the
    functions and globals that they name. `same` names further values that stand for one of
    `inputs`."""
    body = Block([value.type for value in inputs])
    copies = dict(zip(inputs, body.arguments, strict=True))
    for value, argument in copies.items():
        argument.name = _plain(value) if "#" in value.name else value.name
    copies |= {alias: copies[value] for alias, value in (same or {}).items()}
    for op in ops:
        given = {result: copies[result] for result in op.results if result in copies}
        body.append(clone(op, copies))
        copies |= given
    results = [copies[value] for value in outputs]
    body.append(build("func.return", results, types=[]))
    needed = (*reachable_functions(ops), *global_buffers(reachable_ops(*ops)))
    callees = [clone(callee, {}) for callee in needed]
    name = "main" if all(callee.symbol != "main" for callee in callees) else "main_cut"
    signature = FunctionType(tuple(v.type for v in inputs), tuple(v.type for v in results))
    attributes: dict[str, AttributeLike] = {"sym_name": name, "function_type": signature}
    function = build("func.func", (), attributes, [], [Region([body])])
    function.properties = frozenset(attributes)
    module_holding([function, *callees])
    return function


def copy_with_module(function: Op) -> Op:
    """A copy of `function`, in a copy of its module."""
    assert function.parent is not None
    pairs = zip(function.parent.children(), clone(function.parent, {}).children(), strict=True)
    return next(copy for op, copy in pairs if op is function)


def module_around(function: Op, original: Module) -> Module:
    """The module of an extracted function, with the aliases and resources that it may use."""
    assert function.parent is not None
    for op in function.parent.walk():
        op.location = None
        for block in (block for region in op.regions for block in region.blocks):
            for argument in block.arguments:
                argument.location = None
    around = [text for text in (*original.header, *original.footer) if "= loc(" not in text]
    header = [text for text in around if not text.startswith("{-#")]
    footer = [text for text in around if text.startswith("{-#") and "dialect_resources" in text]
    return Module(function.parent, None, header, footer, implicit=True)


def _plain(value: Value) -> str:
    """`%3#1` as a name that an argument can have."""
    return "%v" + value.name[1:].replace("#", "_")
