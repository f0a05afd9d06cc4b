"""How the operands and attributes of a family of ops have to relate. No recipe knows a rule."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from functools import cache

from irstep.ir.dialects import definitions
from irstep.ir.dialects.math.elementwise import may_broadcast
from irstep.rewrites.audit import shapes
from irstep.rewrites.audit.draft import Draft

Recipe = Callable[[Draft], object]
_RECIPES: dict[str, Recipe] = {}


def recipe(**ops: str) -> Callable[[Recipe], Recipe]:
    """`@recipe(tf="Sum Mean", tfl="sum")`. `hlo` stands for both spellings, and a name that ends
    in * for all that start so."""

    def register(function: Recipe) -> Recipe:
        for key, names in ops.items():
            for dialect in ("stablehlo", "mhlo") if key == "hlo" else (key,):
                for name in (f"{dialect}.{name}" for name in names.split()):
                    known = [op for op in definitions() if op.startswith(name[:-1])]
                    _RECIPES.update(dict.fromkeys(known if "*" in name else [name], function))
        return function

    return register


@cache
def recipes() -> Mapping[str, Recipe]:
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    return _RECIPES


def recipe_for(name: str) -> Recipe:
    """An op with no recipe is drawn as if it were elementwise."""
    return recipes().get(name, broadcasting if may_broadcast(name) else alike)


@recipe(tf="AddN Betainc", tfl="add_n atan2")
def alike(d: Draft) -> None:
    shape = None
    for at in range(len(d.operands)):
        for _ in range(d.count(at)):
            shape = d.tensor(at, shape).shape


def broadcasting(d: Draft, first: int = 0) -> tuple[int, ...]:
    """Draws the operands from number `first` on, and gives the shape of them together."""
    goal = d.shape()
    places = [at for at in range(first, len(d.operands)) for _ in range(d.count(at))]
    is_last_largest = len(places) > 1 and d.choices.chance("last is largest", 0.2)
    shape, ranks = goal, []
    for number, at in enumerate(places):
        if is_last_largest:
            shape = goal if at == places[-1] else shapes.narrowed(d.choices, goal)
        elif number:
            shape = shapes.partner(d.choices, goal)
        got = d.tensor(at, shape).shape
        if got != shape or (not is_last_largest and len(got) > len(goal)):
            goal = got
        ranks.append(len(got))
    if d.has("broadcast_dimensions") and d.choices.chance("stated"):
        d.ints("broadcast_dimensions", range(max(ranks) - min(ranks), max(ranks)))
    return goal
