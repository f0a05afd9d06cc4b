"""A seeded sample of broken built-in rules; `python -m benchmarks mutants` runs them all."""

import random

import pytest

from irstep.ir import parse
from tests.rewrites.check.mutants import distinct_sites, examples, mutants, unbroken
from tests.rewrites.check.mutations import KINDS
from tests.rewrites.check.referee import Referee
from tests.rewrites.packs.shorthand import function

EXAMPLES = examples()


def test_a_sample_of_the_rules():
    chosen = [e for e in EXAMPLES if e.pack in ("batch-norm", "l2-normalize")][::2]
    chosen += random.Random(0).sample([e for e in EXAMPLES if e.pack == "legalize-hlo"], 12)
    chosen += [e for e in EXAMPLES if e.case and e.case.op == "tf.Pad"]
    sites = list(distinct_sites(chosen, 1))
    found = [mutant for site in sites for mutant in mutants(site, 1)]
    assert [str(mutant) for mutant in found if mutant.survives] == []
    assert {mutant.kind for mutant in found if mutant.changes} == set(KINDS)
    assert not any(unbroken(site).verdict.is_finding() for site in sites)


@pytest.mark.parametrize(
    "op",
    [
        "tf.Acosh",  # defined only above 1
        "tf.TensorScatterMax",  # shares a dy among ties
        "tf.SegmentMaxV2",  # needs sorted ids, and fills empty segments with the lowest float
        "tf.SoftmaxCrossEntropyWithLogits",  # needs labels that sum to 1
        "tf.UnsortedSegmentSum",  # drops negative ids
    ],
)
def test_gradients_that_plain_probes_do_not_reach(op):
    example = next(e for e in EXAMPLES if e.case and e.case.op == op)
    (site,) = distinct_sites([example], 1)
    found = list(mutants(site, 1))
    assert any(mutant.changes for mutant in found)
    assert [str(mutant) for mutant in found if mutant.survives] == []
    assert unbroken(site).verdict.value in ("same", "edge")


@pytest.mark.parametrize(
    "op",
    [
        *("tf.ClipByValue", "tf.TensorScatterUpdate", "tf.MaxPoolGradV2", "tf.MaxPool3D"),
        *("tf.MaxPool3DGradGrad", "tf.SparseSegmentMeanGrad", "tf.Xlogy", "tf.Asin"),
    ],
)
def test_probes_keep_to_what_a_gradient_assumes(op):
    found = distinct_sites([e for e in EXAMPLES if e.case and e.case.op == op], 2)
    verdicts = {unbroken(site).verdict.value for site in found}
    assert verdicts and verdicts <= {"same", "edge"}


def test_a_straight_through_rule_has_to_be_linear_in_dy():
    example = next(e for e in EXAMPLES if e.case and e.case.op == "tf.QuantizeAndDequantizeV2")
    (site,) = distinct_sites([example], 1)
    assert unbroken(site).verdict.value == "unknown"
    assert any("not linear in dy" in mutant.outcome.reason for mutant in mutants(site, 2))


@pytest.mark.parametrize(("op", "changes"), [("AddV2", False), ("Sub", True)])
def test_the_referee(op, changes):
    right, swapped = (
        parse(function("x: 3, y: 3", f"z = tf.{op}({operands})")).function()
        for operands in ("x, y", "y, x")
    )
    assert Referee([right]).changes(swapped) is changes
