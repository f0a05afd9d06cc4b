"""`irstep cost`: the cost of each op, and the totals."""

from __future__ import annotations

from argparse import Namespace

from irstep.ir.analysis.state import reachable_functions
from irstep.ir.cost.ledger import Ledger
from irstep.ir.cost.models import MODELS, Cost
from irstep.rewrites.run.document import open_document
from irstep.tui.cli.output import say, say_json, say_table
from irstep.tui.cli.parts import EachPart

from .print import module_of


def main(arguments: Namespace) -> int:
    parts = EachPart(
        open_document(arguments.input, arguments.python, arguments.opt),
        arguments.part,
        arguments.func,
    )
    records: list[dict[str, object]] = []
    rows, total = [], Cost()
    for number, module in parts:
        ledger = Ledger(module)
        scope = module.function(arguments.func) if arguments.func else module.op
        if arguments.func:
            alone = module_of([scope, *reachable_functions([scope])], module)
            total = total.plus(Ledger(alone).total)
        else:
            total = total.plus(ledger.total)
        for op in scope.walk():
            if (cost := ledger.costs.get(op)) is not None:
                function, line = op.function and op.function.symbol, module.line_of(op)
                value = op.result.name if op.results else ""
                place = {"line": line, "value": value or None, "function": function, "part": number}
                records.append({"name": op.name, **place, **_json(cost)})
                rows.append((str(line or ""), value, op.name, *_cells(cost)))
    if arguments.json:
        say_json({"ops": records, "total": _json(total)})
    else:
        say_table(("line", "value", "op", *MODELS), [*rows, ("", "", "total", *_cells(total))])
        if any(map(total.is_assumed, MODELS)):
            say("≥ is assumed: a dynamic size counts as 1, an unknown op or type as 0, a loop once")
    return 2 if parts.failed else 0


def _json(cost: Cost) -> dict[str, object]:
    assumed = [model for model in MODELS if cost.is_assumed(model)]
    return {**{model: cost.of(model) for model in MODELS}, "assumed": assumed}


def _cells(cost: Cost) -> list[str]:
    return [cost.written(model) for model in MODELS]
