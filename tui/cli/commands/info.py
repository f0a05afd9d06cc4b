"""`irstep info`: the ops of each part, by name."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter

from irstep.ir.cost.models import is_counted
from irstep.ir.errors import IrstepError, counted
from irstep.ir.syntax.forms.opaque import OpaqueForm
from irstep.rewrites.run.document import has_function, open_document
from irstep.tui.cli.output import note, say, say_json, say_table


def main(arguments: Namespace) -> int:
    document = open_document(arguments.input, arguments.python, arguments.opt)
    numbers, records, status = document.numbers(arguments.part), [], 0
    for number in numbers:
        part = document.parts[number - 1]
        record: dict[str, object] = {"part": number, "line": part.line, "ops": {}, "opaque": 0}
        try:
            module = part.load()
        except IrstepError as error:
            if len(numbers) > 1 and not part.may_define(arguments.func):
                continue
            print(error.report(), file=sys.stderr)
            records.append(record | {"functions": [], "error": str(error)})
            status = 2
            continue
        if len(numbers) > 1 and not has_function(module, arguments.func):
            continue
        ops = list((module.function(arguments.func) if arguments.func else module.op).walk())
        counts, opaque = Counter(op.name for op in ops), Counter(op.name for op in ops if op.opaque)
        for op in ops:
            if isinstance(op.spelling, OpaqueForm) and (misfit := op.spelling.misfit):
                place = f"{misfit.source.name}:{misfit.line}:{misfit.column}"
                note(f"{place}: {op.name} does not fit its form and is opaque: {misfit.message}")
        functions = [op.symbol for op in module.functions]
        record |= {"ops": dict(sorted(counts.items())), "opaque": opaque.total()}
        records.append(record | {"functions": functions, "error": None})
        if not arguments.json:
            where = f"part {number}, {part.label}" if len(document.parts) > 1 else document.name
            listed = Counter(op.name for op in ops if is_counted(op))
            kept = f", {opaque.total():,} opaque" if opaque else ""
            sizes = f"{counted(listed.total(), 'op')} in {counted(len(functions), 'function')}"
            say(f"{where}: {sizes}{kept}")
            rows = [
                (n, f"{name} (opaque)" if name in opaque else name)
                for name, n in listed.most_common()
            ]
            say_table(("count", "op"), rows, indent="  ")
    if not records:
        raise IrstepError(f"no part of {document.name} has a function {arguments.func}")
    if arguments.json:
        say_json({"modules": records})
    return status
