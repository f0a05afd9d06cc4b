"""Stages as JSON. A stage of irstep's own rules gets them back; no other rule is ever loaded."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.rewrites.driver.stage import rule_stage
from irstep.rewrites.gradients.loading import load_gradients
from irstep.rewrites.gradients.lowering import lowering_rules
from irstep.rewrites.history.step import Reason, Stage, Steps, Stop
from irstep.rewrites.planning.rule_sets import PIPELINES, load_rules, pack_names
from irstep.rewrites.rules.rule import Rule

from .fields import Record, each, record, words

_GRADIENT = "gradient"
# An argument with a dot or a slash could name a file.
_PACK = re.compile(r"([a-z0-9-]+)(?:=[\w+-]*)?")


def stage_json(stage: Stage) -> Record:
    """A pack that was given a file, such as a library, has other rules than its name gives."""
    ours = set(map(_outline, _built_in(stage.name))) if stage.rules else set()
    if ours and ours.issuperset(map(_outline, stage.rules)):
        return {"name": stage.name, "rules": [rule.name for rule in stage.rules]}
    return {"name": stage.name}


class StageReader:
    """`function` is the only one that the rules ran on, if there was one."""

    def __init__(self, function: str | None) -> None:
        self._function = function
        self._loaded: dict[str, Sequence[Rule]] = {}

    def read(self, data: object) -> Stage:
        name = words(record(data).get("name"))
        wanted = set(each(words, record(data).get("rules")))
        if wanted and name not in self._loaded:
            self._loaded[name] = _built_in(name)
        rules = [rule for rule in self._loaded.get(name, ()) if rule.name in wanted]
        if rules and name != _GRADIENT:
            return rule_stage(name, rules, self._function)

        def cannot_run(_: Module) -> Steps:
            yield from ()
            return Stop(Reason.END, (f"{name} was not run: a saved run does not hold its rules",))

        return Stage(name, cannot_run, rules)


def _outline(rule: Rule) -> object:
    return rule.name, rule.origin, rule.benefit, tuple(each.name for each in rule.conditions)


def _names_packs(spec: str) -> bool:
    found = [_PACK.fullmatch(name.strip()) for name in spec.split(",")]
    known = {*pack_names(), *PIPELINES}
    return all(one and one.group(1) in known for one in found)


def _built_in(spec: str) -> Sequence[Rule]:
    if spec == _GRADIENT:
        return lowering_rules(load_gradients())
    with suppress(IrstepError):
        return load_rules(spec) if _names_packs(spec) else ()
    return ()
