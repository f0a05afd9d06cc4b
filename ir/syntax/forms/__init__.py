"""Custom op syntax. A module in this package adds forms with `form.register`."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from .form import FORMS, Form


@cache
def form_for(word: str) -> tuple[str, Form] | None:
    """The full name and the form of the op that is written `word`."""
    _load()
    names = [word] if "." in word else [f"builtin.{word}", f"func.{word}"]
    return next(((name, FORMS[name]) for name in names if name in FORMS), None)


@cache
def _load() -> None:
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
