"""The C++ helpers that irstep brings, written from their behaviour. Any module here adds some."""

from __future__ import annotations

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from irstep.rewrites.rules.user_code import declared
from irstep.rewrites.tablegen.native import Native


@cache
def variants() -> Mapping[str, Sequence[Native]]:
    """The helpers of each name, one for each home, in the order of their modules' names."""
    found = defaultdict(list)
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        for each in declared(vars(importlib.import_module(module.name)), Native):
            found[each.name].append(each)
    return dict(found)
