"""`irstep print`: reads and prints back."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace

from irstep.ir.attributes import Attribute, DictAttr, ListAttr, SymbolAttr
from irstep.ir.core import Op, clone
from irstep.ir.errors import IrstepError
from irstep.ir.module import Module, find_symbol, module_holding
from irstep.ir.syntax.printer import to_text
from irstep.rewrites.run.document import open_document
from irstep.tui.cli.output import write_text
from irstep.tui.cli.parts import EachPart

SEPARATOR = "\n// -----\n\n"


def main(arguments: Namespace) -> int:
    parts = EachPart(
        open_document(arguments.input, arguments.python, arguments.opt),
        arguments.part,
        arguments.func,
    )
    text = file_text((_with_symbols(m, arguments.func) for _, m in parts), arguments.generic)
    if parts.failed and arguments.output:
        raise IrstepError(f"{arguments.output} was not written, as it would lack the broken parts")
    write_text(arguments.output, text)
    return 2 if parts.failed else 0


def file_text(modules: Iterable[Module], generic: bool = False) -> str:
    texts = [to_text(module, generic=generic) for module in modules]
    # A file with nothing in it would be refused when it is read back.
    return "module {\n}\n" if texts and not "".join(texts).strip() else SEPARATOR.join(texts)


def module_of(ops: Iterable[Op], module: Module) -> Module:
    """Copies of `ops`, with the aliases and resources of `module`."""
    copies = [clone(op, {}) for op in dict.fromkeys(ops)]
    return replace(module, op=module_holding(copies), implicit=True)


def _with_symbols(module: Module, name: str | None) -> Module:
    """The function `name` with all that it refers to: functions, globals and nested modules."""
    if name is None:
        return module
    kept = dict.fromkeys([module.function(name)])
    stack = list(kept)
    while stack:
        holder = stack.pop()
        for op in holder.walk():
            for symbol in _symbols(op.attributes.values()):
                target = find_symbol(op, symbol.path[0])
                if target is not None and target not in kept and not _is_within(target, holder):
                    kept[target] = None
                    stack.append(target)
    return module_of(kept, module)


def _is_within(op: Op, holder: Op) -> bool:
    return op.parent is not None and (op.parent is holder or _is_within(op.parent, holder))


def _symbols(attributes: Iterable[Attribute]) -> Iterator[SymbolAttr]:
    for attribute in attributes:
        if isinstance(attribute, SymbolAttr):
            yield attribute
        elif isinstance(attribute, ListAttr):
            yield from _symbols(attribute.items)
        elif isinstance(attribute, DictAttr):
            yield from _symbols(attribute.entries.values())
