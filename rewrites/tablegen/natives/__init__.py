"""The C++ helpers that irstep brings, written from their behaviour. Any module here adds some."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from irstep.rewrites.rules.user_code import declared
from irstep.rewrites.tablegen.native import Native


@cache
def built_in() -> Mapping[str, Native]:
    names = (module.name for module in pkgutil.iter_modules(__path__, f"{__name__}."))
    modules = map(importlib.import_module, names)
    return {each.name: each for module in modules for each in declared(vars(module), Native)}
