"""`irstep compare`: which layer of a model's second form does the damage to its results."""

from __future__ import annotations

import csv
import io
import sys
from argparse import Namespace
from collections.abc import Generator

from irstep.ir.dialects.runtime import EvalError
from irstep.ir.errors import counted
from irstep.ir.eval.inputs import load_npz
from irstep.rewrites.check.ends import counterpart
from irstep.rewrites.damage.report import Damage, LayerLoss, measure
from irstep.rewrites.damage.words import COLUMNS, advice, basis, cells
from irstep.tui.cli.findings import plain
from irstep.tui.cli.flags import two_modules
from irstep.tui.cli.output import note, say, say_json, say_table, write_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def main(arguments: Namespace) -> int:
    first, second = two_modules(arguments)
    function = first.function(arguments.func)
    given = load_npz(arguments.inputs) if arguments.inputs else None
    try:
        damage = _finished(measure(function, counterpart(function, second), given, arguments.seed))
    except EvalError as error:
        owner = next((m for m in (first, second) if error.op and error.op.top is m.op), None)
        raise owner.error(error.op, str(error)) if owner else error from None
    layers = list(map(_layer_json, damage.losses))
    if arguments.output:
        write_text(arguments.output, _csv(layers))
    if arguments.json or arguments.output == "-":
        note(basis(damage))
    else:
        _say(damage)
    if arguments.json:
        results = [
            {"name": e.result, "max_abs": plain(e.absolute), "max_rel": plain(e.relative)}
            for e in damage.results
        ]
        kept = {"layers": [layer.name for layer in damage.keep], "error": plain(damage.remaining)}
        counts = {"samples": damage.samples, "random_inputs": damage.is_drawn}
        found = {"results": results, "layers": layers, "error": plain(damage.error)}
        say_json({**found, "keep_in_float": kept, **counts})
    return 0


def _finished(work: Generator[str, None, Damage]) -> Damage:
    try:
        while True:
            words = next(work)
            if sys.stderr.isatty():
                print(f"{words}\x1b[K\r", end="", file=sys.stderr)
    except StopIteration as stop:
        damage: Damage = stop.value
    if sys.stderr.isatty():
        print("\x1b[K", end="", file=sys.stderr)
    return damage


def _say(damage: Damage) -> None:
    say(basis(damage))
    for error in damage.results:
        size = f"{error.absolute:.3g}, {error.relative:.2%} of its scale"
        say(f"{error.result} is off by up to {size}")
    say()
    lossy = [loss for loss in damage.losses if not loss.is_exact]
    if lossy:
        say_table(COLUMNS, list(map(cells, lossy)))
    if exact := len(damage.losses) - len(lossy):
        say(f"{counted(exact, 'layer')} with no error of {'its' if exact == 1 else 'their'} own")
    say()
    say(advice(damage))


def _layer_json(loss: LayerLoss) -> dict[str, object]:
    figures = {
        "damage": loss.damage,
        "own_error": loss.own_error,
        "accumulated": loss.accumulated,
        "saturated": loss.saturated,
        "range_used": loss.used,
    }
    shown = {key: plain(figure) for key, figure in figures.items()}
    return {"name": loss.layer.name, "op": loss.layer.op.name, **shown, "cause": loss.cause}


def _csv(layers: list[dict[str, object]]) -> str:
    """A spreadsheet would run a name that starts as a formula does."""
    text = io.StringIO()
    writer = csv.DictWriter(text, layers[0], quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in layers:
        names = {key: str(row[key]) for key in ("name", "op")}
        writer.writerow(
            row
            | {k: f"'{n}" for k, n in names.items() if n.lstrip(" ").startswith(_FORMULA_STARTS)}
        )
    return text.getvalue()
