"""`irstep print`: reads and prints back."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from ...ir.core import Block, Op, Region, clone
from ...ir.errors import IrstepError
from ...ir.module import Module
from ...ir.syntax.printer import to_text
from ..document import open_document
from .output import write_text
from .parts import EachPart

SEPARATOR = "\n// -----\n\n"


def main(arguments: Namespace) -> int:
    parts = EachPart(open_document(arguments.input), arguments.part, arguments.func)
    texts = [to_text(only(m, arguments.func), generic=arguments.generic) for _, m in parts]
    if parts.failed and arguments.output:
        raise IrstepError(f"{arguments.output} was not written, as it would lack the broken parts")
    write_text(arguments.output, SEPARATOR.join(texts))
    return 2 if parts.failed else 0


def only(module: Module, name: str | None) -> Module:
    """The function `name` with those that it calls."""
    if name is None:
        return module
    from ...ir.analysis.inputs import reachable_functions

    function, block = module.function(name), Block()
    for op in dict.fromkeys([function, *reachable_functions([function])]):
        block.append(clone(op, {}))
    return replace(module, op=Op("builtin.module", regions=[Region([block])]), implicit=True)
