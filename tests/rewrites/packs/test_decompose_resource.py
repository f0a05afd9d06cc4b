"""decompose-resource: each rule under the checker, what it leaves, and the real pass beside it."""

from collections import Counter

import numpy as np
import pytest

from irstep.ir import parse
from irstep.ir.dialects.access import constant_of
from irstep.rewrites import load_rules
from irstep.rewrites.check.comparing.compare import compare
from tests.oracles.batch import run_batch
from tests.rewrites.packs.bridge import (
    beside_real_pass,
    findings,
    one_op,
    op_names,
    refusal,
    rewritten,
    roots,
)
from tests.rewrites.packs.examples.decompose_resource import EXAMPLES, VAR, update
from tests.support import ROOT, SHARED, needs_shared, oracle_python

PACK = "decompose-resource"
REAL_PASS = "func.func(tf-device-decompose-resource-ops)"


def test_every_rule_fires_and_keeps_the_updates():
    fired = set()
    for text in EXAMPLES[PACK]:
        module, steps = rewritten(text, PACK, check=True)
        assert findings(steps) == [], text
        assert not roots(PACK) & set(op_names(module)), text
        fired |= {rule for rule, _ in steps}
    assert fired == {rule.name for rule in load_rules(PACK)}


def test_gather_runs_along_batch_dims_and_keeps_one_attribute():
    attributes = 'batch_dims = 1, _xla_outside_compilation = "0", _other = 1, device = "CPU"'
    module, _ = rewritten(one_op("ResourceGather", f"{VAR} 4x3xi64", "4x3xf32", attributes), PACK)
    gather = module.function().body.last.previous
    assert (gather.name, gather.operands[0].op.name) == ("tf.GatherV2", "tf.ReadVariableOp")
    assert set(gather.attributes) == {"batch_dims", "_xla_outside_compilation"}
    axis = constant_of(gather.operands[2])
    assert (axis, axis.dtype) == (1, np.int64)


def test_a_handle_without_a_held_type_is_read_unranked():
    module, _ = rewritten(one_op("AssignAddVariableOp", "!tf_type.resource 2xi32", ""), PACK)
    assert str(module.function().body.first.result.type) == "tensor<*xi32>"


@pytest.mark.parametrize(("l1", "power"), [(-0.25, -2.0), (0.25, -0.5)])
def test_ftrl_differs_under_a_negative_l1_or_accumulator_as_the_real_pattern_does(l1, power):
    text = update("ResourceApplyFtrlV2", f"v v v g 0.5 {l1} 0.5 0.5 {power}")
    _, steps = rewritten(text, PACK, check=True)
    assert [finding[:2] for finding in findings(steps)] == [("decompose_ftrl_v2", "differs")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (update("ResourceApplyAdagradV2", "v v s s g", "update_slots = false"), "update_slots is"),
        (one_op("VariableShape", "!tf_type.resource", "2xi32"), "the handle is tensor<!tf_type"),
        (one_op("AssignAddVariableOp", f"{VAR} 3xf32", ""), "4x2 and 3 do not broadcast"),
        (one_op("AssignAddVariableOp", f"{VAR} 4x2xi32", ""), "the elements are f32 and i32"),
        (one_op("ResourceGather", f"{VAR} 5x3xi32", "5x3xf32", "batch_dims = 1"), "4 and 5 differ"),
    ],
)
def test_says_why_it_does_not_fire(text, reason):
    assert reason in refusal(text, PACK)


def test_the_demo_ends_in_reads_and_assignments():
    text = (ROOT / "examples" / f"{PACK}.mlir").read_text()
    module, steps = rewritten(text, PACK, check=True)
    assert findings(steps) == []
    assert op_names(module).count("tf.AssignVariableOp") == 2


@needs_shared
def test_the_adagrad_step_keeps_its_updates():
    text = (SHARED / "models" / "adagrad_train_step.tf.mlir").read_text()
    module, steps = rewritten(text, PACK, check=True)
    assert findings(steps) == []
    assert not [name for name in op_names(module) if name.startswith("tf.Resource")]
    assert op_names(module).count("tf.AssignVariableOp") == 10
    assert compare(parse(text).function(), module.function()).verdict.value in ("same", "edge")


@needs_shared
@pytest.mark.oracle
def test_agrees_with_the_real_pass_on_the_corpus():
    path = "tensorflow/tests/decompose_resource_ops.mlir"
    pairs = beside_real_pass(path, PACK, REAL_PASS, roots(PACK).intersection)

    def arithmetic(module):
        return Counter(name for name in op_names(module) if name != "tf.Const")

    def verdict(pair):
        return compare(pair.real.function(pair.name), pair.ours.function(pair.name)).verdict.value

    assert len(pairs) == 36
    assert {p.name for p in pairs if arithmetic(p.ours) != arithmetic(p.real)} == {
        "testResourceApplyFtrl",
        "testResourceApplyFtrlV2",
        "decompose_resource_apply_adagrad",
        "decompose_resource_gather_op_subtype",
    }
    assert Counter(map(verdict, pairs)) == {"same": 30, "unknown": 6}


@pytest.mark.oracle
def test_computes_what_the_real_pass_does_on_any_input():
    """With every operand an argument, so that Ftrl gets a negative l1 too."""
    texts = [*EXAMPLES[PACK], update("ResourceApplyFtrlV2", "v v v g s s s s s")]
    answers = run_batch(oracle_python(), "bridge_tensorflow", [(t, REAL_PASS) for t in texts])
    for text, (real,) in zip(texts, answers, strict=True):
        outcome = compare(parse(real).function(), rewritten(text, PACK)[0].function())
        assert outcome.verdict.value in ("same", "edge"), text
