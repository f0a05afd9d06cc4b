"""The packs and the gradient rules pass their own audit, but for the faults that they copy."""

import re
from dataclasses import replace

import pytest

from irstep.ir import parse
from irstep.ir.types import tensor
from irstep.rewrites.audit.budget import Budget
from irstep.rewrites.audit.search import audit
from irstep.rewrites.audit.subjects import GRADIENTS, load_subjects
from irstep.rewrites.audit.workers import audit_all
from irstep.rewrites.planning.rule_sets import pack_names
from irstep.rewrites.rules.options import RuleOptions
from tests.rewrites.audit.confirming import CONVERTER, DECOMPOSE, TO_HLO, Case, unconfirmed

COPIED = {
    "canonicalize": ("canonicalize", "square_of_sub div_by_sqrt batch_matmul_to_matmul"),
    "decompose-resource": (
        DECOMPOSE,
        "decompose_scatter_add decompose_scatter_update decompose_adagrad decompose_ftrl_v2",
    ),
    "l2-normalize": (
        "tfl-optimize",
        " ".join(f"fuse_l2_{a}{b}" for a in ("rsqrt", "sqrt") for b in ("", "_add", "_max")),
    ),
    "legalize-hlo": (
        TO_HLO,
        "legalize_clip_by_value legalize_gather_nd legalize_left_shift legalize_right_shift "
        "legalize_max_pool_grad legalize_mean",
    ),
    "legalize-tfl": (CONVERTER, "tfl_floor_div tfl_gather_nd tfl_strided_slice"),
}
"""For each pack, the real pass and the rules that have its faults."""
SETS = [*pack_names(), GRADIENTS]
_NEVER_FIRE = re.compile(r"no gradient|carries a gradient|only the shape|Call @f|cast\(x\)\) → tf")
"""By their formulas, the rules that build no gradient, and those that need a callee or a user."""
_QUICK = Budget(draws=500, programs=1, checks=1, shrinks=0)


def copied(name):
    return set(COPIED.get(name, ("", ""))[1].split())


def subjects_of(name):
    subjects = enumerate(load_subjects(name, RuleOptions()))
    return {n: each for n, each in subjects if not _NEVER_FIRE.search(each.rule.formula)}


@pytest.mark.parametrize("name", SETS)
def test_a_quick_audit_fires_each_rule_and_finds_no_fault(name):
    """A gradient rule is tried on one of its ops."""
    rules = {each.rule: each for each in reversed(subjects_of(name).values())}.values()
    found = [audit(each, budget=_QUICK) for each in rules if each.name not in copied(name)]
    assert {each.name: each.reason for each in found if each.reproducer or not each.fired} == {}


def with_static_arguments(case):
    """XLA takes no dynamic size, and cannot refine all that the pass builds for one."""
    text = case.text
    for each in parse(text).function("main").body.arguments:
        static = tensor(case.inputs[f"arg{each.index}"].shape, each.type.element)
        text = text.replace(str(each.type), str(static))
    return replace(case, text=text)


@pytest.mark.oracle
@pytest.mark.parametrize("name", SETS)
def test_a_whole_audit_finds_only_faults_that_the_real_pass_has(name):
    found = list(audit_all(name, RuleOptions(), subjects_of(name)))
    print(name, {each.name: each.reason for each in found if each.word == "unknown"})
    cases = {each.name: Case.of(each.reproducer, each.name) for each in found if each.reproducer}
    assert set(cases) <= copied(name) and all(each.fired for each in found)
    if name == "legalize-hlo":
        cases = {rule: with_static_arguments(case) for rule, case in cases.items()}
    assert not cases or unconfirmed(cases, [COPIED[name][0]]) == {}
