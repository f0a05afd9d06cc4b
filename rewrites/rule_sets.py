"""Finds the rules that a name on the command line stands for: a pack or a `.py` file."""

from __future__ import annotations

import difflib
import importlib
import pkgutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..ir.errors import IrstepError
from . import packs
from .declaration import Rule
from .user_code import declared, run_file


def pack_names() -> list[str]:
    """Each module of `packs` is a pack, named with hyphens."""
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(packs.__path__))


def load_rules(spec: str) -> list[Rule]:
    """The rules of a pack, of a `.py` file, or of several between commas."""
    names = [spec] if Path(spec).is_file() else [name.strip() for name in spec.split(",")]
    return _named_apart(dict.fromkeys(rule for name in names for rule in _load_one(name)))


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def _load_one(name: str) -> list[Rule]:
    if name in pack_names():
        pack = importlib.import_module(f"{packs.__name__}.{name.replace('-', '_')}")
        return declared(vars(pack), Rule)
    if not name.endswith(".py"):
        raise IrstepError(
            f"there is no rule set '{name}'{suggestion(name, pack_names())}: "
            f"give a .py file or one of the packs {', '.join(pack_names())}"
        )
    rules = declared(run_file(Path(name)), Rule)
    if not rules:
        raise IrstepError(f"{name} declares no rule: put @rule(pattern) on a function")
    return rules


def _named_apart(rules: Iterable[Rule]) -> list[Rule]:
    seen: Counter[str] = Counter()
    named = []
    for rule in rules:
        seen[rule.name] += 1
        count = seen[rule.name]
        named.append(rule if count == 1 else replace(rule, name=f"{rule.name}_{count}"))
    return named
