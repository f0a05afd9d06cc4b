"""Finds the rules that a name on the command line stands for: a pack or a file."""

from __future__ import annotations

import importlib
import pkgutil
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from irstep.ir.errors import IrstepError, suggestion
from irstep.rewrites import packs
from irstep.rewrites.rules.options import RuleOptions
from irstep.rewrites.rules.rule import Rule
from irstep.rewrites.rules.stopping import stoppable
from irstep.rewrites.rules.user_code import declared, run_file

PIPELINES: dict[str, tuple[str, ...]] = {
    "to-hlo": ("strip-identity", "decompose-resource", "canonicalize", "legalize-hlo"),
    "to-tflite": (
        *("strip-identity", "canonicalize", "batch-norm", "canonicalize"),
        *("legalize-tfl", "canonicalize", "l2-normalize", "fuse-tfl"),
    ),
    "to-int8": ("strip-identity", "quantize-lift", "quantize"),
}
"""Names for several stages in a row."""


def pack_names() -> list[str]:
    """Each module or folder of `packs` is a pack, named with hyphens, unless it starts with _."""
    names = (module.name for module in pkgutil.iter_modules(packs.__path__))
    return sorted(name.replace("_", "-") for name in names if not name.startswith("_"))


def pack_module(name: str) -> ModuleType:
    return importlib.import_module(f"{packs.__name__}.{name.replace('-', '_')}")


def load_rules(spec: str, options: RuleOptions | None = None) -> list[Rule]:
    """The rules of a pack, of a file, or of several between commas."""
    names = [spec] if Path(spec).is_file() else [name.strip() for name in spec.split(",")]
    # Each is run once, first, since it may supply the C++ helpers of a `.td` file beside it.
    scripts = {name: run_file(Path(name)) for name in names if _is_file(name, ".py")}
    for name, script in scripts.items():
        if not declared(script, Rule) and not any(_is_file(other, ".td") for other in names):
            raise IrstepError(f"{name} declares no rule: put @rule(pattern) on a function")
    found = (rule for name in names for rule in _load_one(name, options or RuleOptions(), scripts))
    own = {rule for script in scripts.values() for rule in declared(script, Rule)}
    return _named_apart(_stoppable(rule) if rule in own else rule for rule in dict.fromkeys(found))


def _is_file(name: str, suffix: str) -> bool:
    return name.lower().endswith(suffix) and name.partition("=")[0] not in pack_names()


def _load_one(
    name: str, options: RuleOptions, scripts: Mapping[str, Mapping[str, object]]
) -> list[Rule]:
    pack, _, argument = name.partition("=")
    if pack in pack_names():
        return _pack_rules(pack, replace(options, argument=argument or None))
    if name in PIPELINES:
        return [rule for stage in PIPELINES[name] for rule in load_rules(stage, options)]
    if name.lower().endswith(".td"):
        from irstep.rewrites.tablegen.loading import load_td

        return load_td(Path(name), options, scripts.values())
    if not name.lower().endswith(".py"):
        known = [*pack_names(), *PIPELINES]
        raise IrstepError(
            f"there is no rule set '{name}'{suggestion(name, known)}: "
            f"give a rule file or one of {', '.join(known)}"
        )
    return declared(scripts[name], Rule)


def _stoppable(rule: Rule) -> Rule:
    conditions = tuple(replace(each, test=stoppable(each.test)) for each in rule.conditions)
    return replace(rule, conditions=conditions, builder=stoppable(rule.builder))


def _pack_rules(name: str, options: RuleOptions) -> list[Rule]:
    """Those that a pack's modules declare; or, if it has `rules(options)`, what that gives."""
    pack = pack_module(name)
    if callable(make := vars(pack).get("rules")):
        return list(make(options))
    if options.argument is not None:
        raise IrstepError(f"the pack {name} takes no '={options.argument}'")
    inner = pkgutil.iter_modules(getattr(pack, "__path__", []), f"{pack.__name__}.")
    modules = [pack, *(importlib.import_module(module.name) for module in inner)]
    return [rule for module in modules for rule in declared(vars(module), Rule)]


def _named_apart(rules: Iterable[Rule]) -> list[Rule]:
    seen: Counter[str] = Counter()
    named = []
    for rule in rules:
        seen[rule.name] += 1
        count = seen[rule.name]
        named.append(rule if count == 1 else replace(rule, name=f"{rule.name}_{count}"))
    return named
