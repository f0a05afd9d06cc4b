"""No built-in rule raises, or builds invalid IR, on an op that lacks a part."""

import importlib
import os
import random
from functools import cache
from pathlib import Path

import pytest

from irstep.ir import parse
from irstep.ir.errors import IrstepError
from irstep.rewrites import Timeline, load_rules
from irstep.rewrites.debug.why import explain
from irstep.rewrites.driver.stage import rule_stage
from irstep.rewrites.gradients.stage import gradient_stage
from tests.rewrites.gradients import harness
from tests.rewrites.packs.shorthand import function

TESTS = Path(__file__).parent.parent
SAMPLE = int(os.environ.get("IRSTEP_MUTANTS", 120))
"""How many mutants each test draws. A large number takes them all."""

rules_of = cache(load_rules)


def mutations(text):
    for index, op in enumerate(parse(text).walk()):
        if op.dialect not in ("builtin", "func"):
            yield from ((index, "attribute", name) for name in op.attributes)
            yield from ((index, "operands", count) for count in range(len(op.operands)))
            if op.operands:
                yield index, "operands", len(op.operands) + 1


def mutated(text, index, part, which):
    module = parse(text)
    op = list(module.walk())[index]
    if part == "attribute":
        op.attributes = {name: value for name, value in op.attributes.items() if name != which}
    else:
        op.unlink()
        op.operands = (op.operands * 2)[:which]
        op.link()
    return module, op


def faults(examples):
    """`examples` are texts, each with the stages to run on it."""
    chance, found = random.Random(0), {}
    examples = chance.sample(examples, min(SAMPLE, len(examples)))
    drawn = [(*example, one) for example in examples for one in mutations(example[0])]
    for text, stages, mutation in chance.sample(drawn, min(SAMPLE, len(drawn))):
        module, op = mutated(text, *mutation)
        timeline = Timeline(module, stages)
        timeline.total(0)
        try:
            timeline.run()
        except IrstepError as error:
            assert "malformed" in str(error)
        for step in timeline.steps:
            if step.fault:
                found[step.cause.rule, op.name, *mutation[1:]] = step.fault.message
    return found


def test_packs():
    files = sorted(TESTS.glob("packs/examples/*.py"))
    tables = [
        importlib.import_module(f"tests.rewrites.packs.examples.{path.stem}").EXAMPLES
        for path in files
    ]
    examples = [
        (text, [rule_stage(pack, rules_of(pack))])
        for table in tables
        for pack, texts in table.items()
        for text in texts
    ]
    assert faults(examples) == {}


def test_gradients():
    examples = []
    for path in sorted(TESTS.glob("gradients/cases_*.py")):
        for case in importlib.import_module(f"tests.rewrites.gradients.{path.stem}").CASES:
            text, _, wrt = harness.program(case, "static")
            stage = gradient_stage("main", ",".join(map(str, wrt)), harness.gradients())
            examples.append((text, [stage, rule_stage("lower", rules_of("lower-gradients"))]))
    assert faults(examples) == {}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("y = tf.Transpose(x)", "tf.Transpose is malformed: it has 1 operands"),
        ("y = tf.Conv2D(x, w)", "tf.Conv2D is malformed: it lacks the attribute strides"),
    ],
)
def test_why_names_the_flaw(line, reason):
    module = parse(function("x: 1x4x4x1, w: 1x1x1x1", line))
    assert any(reason in one.reason for one in explain(module.walk(), rules_of("legalize-tfl")))
