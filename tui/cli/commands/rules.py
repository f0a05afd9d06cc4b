"""`irstep rules`: packs and rule files, with each rule's formula."""

from __future__ import annotations

from argparse import Namespace
from inspect import getdoc

from irstep.ir.errors import counted
from irstep.rewrites.planning.rule_sets import PIPELINES, load_rules, pack_module, pack_names
from irstep.rewrites.rules.rule import formula_of
from irstep.tui.cli.flags import request_of
from irstep.tui.cli.output import say, say_json


def main(arguments: Namespace) -> int:
    options = request_of(arguments).plan.options
    sets = {spec: load_rules(spec, options) for spec in arguments.sets or pack_names()}
    if arguments.json:
        rules = [
            {
                "name": rule.name,
                "root": ",".join(rule.pattern.names) or "*",
                "roots": list(rule.pattern.names),
                "source": str(rule.origin),
                "runnable": not rule.missing,
                "missing": list(rule.missing),
                "set": spec,
                "benefit": rule.benefit,
                "formula": rule.formula,
            }
            for spec, found in sets.items()
            for rule in found
        ]
        say_json({"rules": rules, "pipelines": PIPELINES})
        return 0
    for spec, found in sets.items():
        lacking = sum(bool(rule.missing) for rule in found)
        about = f": {formula_of(pack_module(spec))}" if spec in pack_names() else ""
        count = counted(len(found), "rule")
        say(f"{spec} ({count}{f', {lacking} not runnable' if lacking else ''}){about}")
        for rule in found:
            say(f"  {rule.name:<32}  {rule.formula or rule.pattern}")
            if rule.missing:
                say(f"    at {rule.origin}, lacks {', '.join(rule.missing)}")
        say()
        if spec in pack_names() and arguments.sets:
            _say_limits(spec)
    for name, stages in PIPELINES.items() if not arguments.sets else ():
        say(f"{name}: {' → '.join(stages)}")
    return 0


def _say_limits(pack: str) -> None:
    """They follow the first line of the pack's docstring."""
    if limits := (getdoc(pack_module(pack)) or "").partition("\n\n")[2]:
        say(f"{limits}\n")
