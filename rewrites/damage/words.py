"""How the command and the app speak of damage."""

from __future__ import annotations

from irstep.ir.errors import counted

from .report import Damage, LayerLoss

COLUMNS = (
    "layer",
    "op",
    "damage",
    "own error",
    "accumulated",
    "saturated",
    "range used",
    "likely cause",
)
_NAME_WIDTH = 44
_NAMED = 6


def short_name(name: str) -> str:
    """The converter joins the names of all that it fused. The end of a path tells the most."""
    first = name.partition(";")[0]
    return first if len(first) <= _NAME_WIDTH else "…" + first[1 - _NAME_WIDTH :]


def cells(loss: LayerLoss) -> tuple[str, ...]:
    errors = (f"{error:.2%}" for error in (loss.damage, loss.own_error, loss.accumulated))
    shares = ("-", "-") if loss.used is None else (f"{loss.saturated:.1%}", f"{loss.used:.0%}")
    return short_name(loss.layer.name), loss.layer.op.name, *errors, *shares, loss.cause


def basis(damage: Damage) -> str:
    words = f"on {counted(damage.samples, 'sample')} of "
    words += "random inputs; give --inputs for real ones" if damage.is_drawn else "your inputs"
    is_cut = damage.judged < damage.samples
    return words + (f" (damage on the first {damage.judged:,})" if is_cut else "")


def advice(damage: Damage) -> str:
    if not damage.keep:
        return "no layer does any damage"
    names = [short_name(layer.name) for layer in damage.keep]
    listed = ", ".join(names[:_NAMED]) + (
        f" and {len(names) - _NAMED} more" if names[_NAMED:] else ""
    )
    errors = f"from {damage.error:.2%} to {damage.remaining:.2%}"
    return f"keep in float: {listed}; the results' error then goes {errors}"
