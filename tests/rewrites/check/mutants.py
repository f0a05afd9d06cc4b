"""Breaks the built-in rules, one fault at a time, and asks the checker and the referee."""

import functools
import importlib
import random
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from irstep.ir import parse, to_text
from irstep.ir.core import Value
from irstep.ir.errors import IrstepError
from irstep.ir.verifier import verify
from irstep.rewrites import Timeline, gradient_stage, load_rules, rule_stage
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.check.comparing.compare import Settings
from irstep.rewrites.check.verdict import Outcome
from irstep.rewrites.driver.greedy import matches
from irstep.rewrites.driver.rewriter import apply, detached_ops
from irstep.rewrites.history.step import Reason, Stage, Stop
from irstep.rewrites.rules.matcher import match
from irstep.rewrites.rules.rule import Rule
from tests.rewrites.check.mutations import CONDITION, KINDS, mix_ups, mutations
from tests.rewrites.check.referee import Referee
from tests.rewrites.gradients import harness

_TESTS = Path(__file__).parents[1]
_pack = functools.cache(load_rules)
_RESPELLINGS = {
    "integers": (r"f32>", "i32>"),
    "f16": (r"f32>", "f16>"),
    "a dynamic first size": (r"tensor<[2-9]x", "tensor<?x"),
}
"""Changes to all types of an example, which can make a condition fail."""


@dataclass(frozen=True)
class Example:
    """`pack` is None for a gradient. `case` is then the use of an op, with shapes as in `blur`."""

    pack: str | None
    text: str = ""
    case: harness.Case | None = None
    blur: str = "static"


@dataclass(frozen=True)
class Site:
    """`rule` fires on `text` at op number `root`, in `function`."""

    rule: Rule
    text: str
    root: int
    function: str
    known: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Mutant:
    """`changes` is the referee's answer; None if it has none, or the IR is invalid."""

    rule: str
    kind: str
    what: str
    outcome: Outcome
    changes: bool | None
    text: str

    @property
    def caught(self):
        return self.outcome.verdict.is_finding()

    @property
    def survives(self):
        return bool(self.changes) and not self.caught

    def __str__(self):
        verdict = f"{self.outcome.verdict.value}, {self.outcome.reason}"
        return f"{self.rule}, {self.kind}: {self.what} -> {verdict}"


def examples():
    found = []
    for path in sorted(_TESTS.glob("packs/examples/*.py")):
        for pack, texts in importlib.import_module(
            f"tests.rewrites.packs.examples.{path.stem}"
        ).EXAMPLES.items():
            found += [Example(pack, text) for text in texts]
    for path in sorted(_TESTS.glob("gradients/cases_*.py")):
        cases = importlib.import_module(f"tests.rewrites.gradients.{path.stem}").CASES
        for blur in ("static", "batch"):
            found += [Example(None, "", case, blur) for case in cases if blur not in case.refused]
    return found


def sites(example):
    """The first place where each rule fires in `example`, also in `lower-gradients`."""
    known, text = {}, example.text
    if example.case is None:
        stages = [rule_stage(example.pack, _pack(example.pack))]
    else:
        text, arguments, wrt = harness.program(example.case, example.blur)
        dys = harness.random_dys(parse(text).function(), arguments)
        known = {f"arg{index}": values for index, values in enumerate([*arguments, *dys])}
        gradient = {example.case.op: harness.gradients()[example.case.op]}
        stages = [
            gradient_stage("main", ",".join(map(str, wrt)), gradient),
            rule_stage("lower-gradients", _pack("lower-gradients")),
        ]
    rules = {rule.name: rule for stage in stages for rule in stage.rules}
    timeline = Timeline(parse(text), stages)
    while step := timeline.forward():
        if rule := rules.pop(step.cause.rule, None):
            with timeline.before():
                root = list(timeline.module.walk()).index(step.matched[0])
                site = Site(rule, to_text(timeline.module), root, step.function.symbol, known)
            yield site


def mutants(site, each, seed=0):
    """Up to `each` mutants of each kind."""
    rng, listed = random.Random(f"{seed} {site.rule.name} {site.text}"), []
    right = _fired(site, _wrapped(site.rule, listed.extend)).module.function(site.function)
    before = parse(site.text).function(site.function)
    is_gradient = site.rule.pattern.names == ("grad.vjp",)
    referee = Referee([right] if is_gradient else [right, before], site.known, site.rule.bound)
    for kind in KINDS:
        numbers = [number for number, mutation in enumerate(listed) if mutation.kind == kind]
        for number in rng.sample(numbers, min(each, len(numbers))):
            broken = _wrapped(site.rule, lambda found, number=number: found[number].make())
            yield from _judged(site, broken, referee, kind, listed[number].what, seed)
    if not is_gradient:
        yield from _without_conditions(site, each, rng, seed)


def unbroken(site, seed=0):
    """The checker's outcome for the rule as it is."""
    return Checker(_fired(site, site.rule), Settings(seed), gradients=harness.gradients()).check()


def _wrapped(rule, visit):
    """`rule`, where `visit` gets the mutations of what its builder built."""

    def builder(m):
        made = rule.builder(m)
        results = [made] if isinstance(made, Value) else list(made or ())
        roots = [*m.emitted, *(value.op for value in results if value is not None)]
        built = [*detached_ops(roots), *m.editor.finish().added]
        ops = list(dict.fromkeys(inner for op in built for inner in op.walk()))
        bound = dict.fromkeys(v for v in m.bindings.values() if isinstance(v, Value))
        values = [value for value in bound if value.op is not m.root]
        visit([*mutations(ops, results), *mix_ups(ops, results, values)])
        return None if made is None else results

    return replace(rule, builder=builder)


def _fired(site, rule):
    """A timeline after the one step of `rule` at the site."""

    def run(module):
        yield apply(module, rule, match(rule, list(module.walk())[site.root]))
        return Stop(Reason.FIXPOINT)

    timeline = Timeline(parse(site.text), [Stage("mutant", run)])
    timeline.forward()
    return timeline


def _judged(site, rule, referee, kind, what, seed):
    timeline = _fired(site, rule)
    fault = timeline.current.fault
    if fault and (fault.raised or fault.message.endswith("it changed nothing")):
        return
    checker = Checker(timeline, Settings(seed), gradients=harness.gradients())
    changes = None if fault else referee.changes(timeline.module.function(site.function))
    yield Mutant(rule.name, kind, what, checker.check(), changes, to_text(timeline.module))


def _without_conditions(site, each, rng, seed):
    """The rule without a condition, on variants of the example where only that one fails."""
    rule = site.rule
    left = dict.fromkeys(range(len(rule.conditions)), each)
    for what, module in _near_misses(site.text, rng) if left else ():
        root = list(module.walk())[site.root]
        if matches(rule, root):
            continue
        for index in [index for index, count in left.items() if count]:
            rest = rule.conditions[:index] + rule.conditions[index + 1 :]
            if matches(lax := replace(rule, conditions=rest), root) and not verify(module):
                left[index] -= 1
                referee = Referee([module.function(site.function)], site.known, rule.bound)
                named = f"'{rule.conditions[index].name}', with {what}"
                varied = replace(site, text=to_text(module))
                yield from _judged(varied, lax, referee, CONDITION, named, seed)


def _near_misses(text, rng):
    def listed(module):
        return list(mutations([op for op in module.walk() if op.name != "func.func"], []))

    count = len(listed(parse(text)))
    for number in rng.sample(range(count), min(count, 30)):
        module = parse(text)
        mutation = listed(module)[number]
        mutation.make()
        yield mutation.what, module
    for what, (old, new) in _RESPELLINGS.items():
        try:
            module = parse(re.sub(old, new, text))
            for op in module.walk():
                getattr(op.attributes.get("value"), "array", str)()
        except IrstepError:
            continue
        yield what, module


def distinct_sites(chosen, per_rule):
    """The sites of the `chosen` examples: at most `per_rule` for a rule, a root op and a blur."""
    seen = {}
    for example in chosen:
        for site in sites(example):
            key = site.rule.name, list(parse(site.text).walk())[site.root].name, example.blur
            seen[key] = seen.get(key, 0) + 1
            if seen[key] <= per_rule:
                yield site
