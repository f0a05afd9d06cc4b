"""Custom op syntax. A module in this package adds forms with `form.register`."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from . import upstream
from .form import BORROWED, FORMS, Form

_OWN = ("builtin", "func", "tfg")
"""Dialects that borrow no form."""


@cache
def form_for(word: str) -> tuple[str, Form] | None:
    """The full name and the form of the op that is written `word`."""
    _load()
    dialect, _, last = word.partition(".")
    if dialect in _upstream():
        importlib.import_module(f"{upstream.__name__}.{dialect}")
    names = [word] if last else [f"builtin.{word}", f"func.{word}"]
    found = next(((name, FORMS[name]) for name in names if name in FORMS), None)
    borrowed = BORROWED.get(word.rpartition(".")[2]) if last and dialect not in _OWN else None
    return found or (None if borrowed is None else (word, borrowed))


@cache
def _upstream() -> set[str]:
    return {module.name for module in pkgutil.iter_modules(upstream.__path__)}


@cache
def _load() -> None:
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
