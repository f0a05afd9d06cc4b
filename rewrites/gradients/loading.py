"""Gathers the built-in gradient rules, and those of a user's files."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.rewrites.rules.stopping import stoppable
from irstep.rewrites.rules.user_code import declared, run_file

from . import rules
from .gradient import Gradient


def load_gradients(files: Iterable[str | Path] = ()) -> dict[str, Gradient]:
    """The built-in rules by op name, added to or replaced by those in `files`."""
    modules = pkgutil.walk_packages(rules.__path__, f"{rules.__name__}.")
    found = [g for m in modules for g in declared(vars(importlib.import_module(m.name)), Gradient)]
    for file in files:
        own = declared(run_file(Path(file)), Gradient)
        if not own:
            raise IrstepError(f'{file} declares no gradient: put @gradient("tf.Op") on a function')
        found += map(_stoppable, own)
    return {name: rule for rule in found for name in rule.ops}


def _stoppable(own: Gradient) -> Gradient:
    wrt = stoppable(lambda op: list(own.wrt(op)))
    unless = stoppable(own.unless) if own.unless else None
    return replace(own, derivative=stoppable(own.derivative), wrt=wrt, unless=unless)
