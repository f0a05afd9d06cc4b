"""`irstep diff`: how two files differ, once names and order are set aside."""

from __future__ import annotations

from argparse import Namespace

from irstep.ir.core import Op
from irstep.ir.diff.structure import Changed, Diff, diff_ops
from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.ir.syntax.printer import Printer
from irstep.rewrites.replay.dumps.aliases import comparable
from irstep.rewrites.run.document import open_document
from irstep.tui.cli.output import say, say_json

_PRINTER = Printer(brief=True)


def main(arguments: Namespace) -> int:
    old, new = (
        open_document(arguments.input, arguments.python, arguments.opt),
        open_document(arguments.after, arguments.python, arguments.opt),
    )
    counts = len(old.parts), len(new.parts)
    if arguments.part is None and counts[0] != counts[1]:
        has = f"{old.name} has {counts[0]} parts and {new.name} has {counts[1]}"
        raise IrstepError(f"{has}: choose one with --part")
    lists: dict[str, list[object]] = {"added": [], "removed": [], "changed": [], "details": []}
    for number in max(old, new, key=lambda side: len(side.parts)).numbers(arguments.part):
        a, b = (
            side.parts[side.numbers(number)[0] - 1 if len(side.parts) > 1 else 0].load()
            for side in (old, new)
        )
        a, b = comparable(a, b)
        diff = diff_ops(a.op, b.op)
        lists["added"] += [op.name for op in diff.added]
        lists["removed"] += [op.name for op in diff.removed]
        lists["changed"] += [change.old.name for change in diff.changed]
        if arguments.json:
            lists["details"] += [{"part": number, **row} for row in _details(diff, a, b)]
        elif diff:
            _say_diff(diff, a, b, f"part {number}, " if max(counts) > 1 else "")
    if arguments.json:
        say_json(lists)
    else:
        tally = [f"{len(lists[key]):,} {key}" for key in ("added", "removed", "changed")]
        say(", ".join(tally) if any(lists.values()) else "no difference in structure")
    return 0


def _details(diff: Diff, old: Module, new: Module) -> list[dict[str, object]]:
    def row(kind: str, before: Op | None, after: Op | None) -> dict[str, object]:
        op = after or before
        assert op is not None
        function = op.function and op.function.symbol
        lines = [before and old.line_of(before), after and new.line_of(after)]
        return {"kind": kind, "name": op.name, "function": function, "lines": lines}

    return [
        *(row("removed", op, None) for op in diff.removed),
        *(row("added", None, op) for op in diff.added),
        *({**row("changed", c.old, c.new), "what": c.aspects} for c in diff.changed),
    ]


def _say_diff(diff: Diff, old: Module, new: Module, lead: str) -> None:
    """By function. Each op is shown with its line and its names, as its own file has them."""
    sections: dict[str, list[str]] = {}

    def section(op: Op) -> list[str]:
        names: list[str] = []
        outer = op.function
        while outer is not None and outer.parent is not None:
            if outer.symbol is not None:
                names.insert(0, f"@{outer.symbol}")
            outer = outer.parent
        return sections.setdefault("::".join(names) or "the module", [])

    for sign, ops, module in (("-", diff.removed, old), ("+", diff.added, new)):
        for op in ops:
            section(op).append(_line(sign, op, module))
    for change in diff.changed:
        section(change.new).extend(_changed_lines(change, old, new))
    for title, lines in sections.items():
        say(lead + title)
        for line in lines:
            say(line)


def _changed_lines(change: Changed, old: Module, new: Module) -> list[str]:
    head = f"~ {change.old.name}: {', '.join(change.aspects)}"
    return [head, _line("  -", change.old, old), _line("  +", change.new, new)]


def _line(sign: str, op: Op, module: Module) -> str:
    line = module.line_of(op)
    return f"{sign} {'' if line is None else f'{line}: '}{_PRINTER.summary(op)}"
