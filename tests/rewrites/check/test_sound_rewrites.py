"""Right rewrites are never `differs` or `unknown`, and what excuses them hides no wrong one."""

import numpy as np
import pytest

from irstep.ir import parse
from irstep.rewrites.check.comparing.compare import Settings, compare
from tests.rewrites.check.sound_pairs import mixed, pair, sound_pairs
from tests.rewrites.packs.shorthand import function
from tests.tui.cli.running import cli, write

PAIRS = sound_pairs()
SAMPLE = [*mixed(), *(name for name in PAIRS if name.startswith("fold") and name.endswith("f16"))]
SAMPLE += [name for name in PAIRS if name not in SAMPLE][::9]


def outcome(sides, seed=0, inputs=None):
    return compare(*(parse(text).function() for text in sides), Settings(seed, inputs))


@pytest.mark.parametrize("name", SAMPLE)
def test_a_sound_rewrite_passes(name):
    found = outcome(PAIRS[name])
    assert found.verdict.value in ("same", "edge"), found.reason


@pytest.mark.parametrize(
    "name", ["unranked matmul", "dynamic inner size", "dynamic image", "dynamic reshape"]
)
def test_sizes_that_had_to_be_searched_for_show_a_fault(name):
    before, after = PAIRS[name]
    assert outcome((before, after.replace("tf.Neg", "tf.Abs"))).verdict.value == "differs"


def test_a_tie_between_computed_values_is_not_put_down_to_rounding():
    sides = (f"s = tf.AddV2(x, y); r = tf.{op}(s, y) :: 8xi1" for op in ("Greater", "GreaterEqual"))
    assert outcome(pair("x: 8xbf16, y: 8xbf16", *sides)).verdict.value == "differs"


def test_a_nan_that_rounding_alone_brings_is_no_finding():
    constants = "a = tf.Const 0.1 :: f32; b = tf.Const 0.7 :: f32"
    difference = "p = tf.Mul(x, a); q = tf.RealDiv(p, b); r = tf.Mul(q, b); d = tf.Sub(r, p)"
    after = f"{constants}; {difference}; s = tf.Sqrt(d); z = tf.ZerosLike(x); y = tf.Mul(s, z)"
    assert outcome(pair("x: 64", "y = tf.ZerosLike(x)", after)).verdict.value == "edge"


def test_a_lossy_rewrite_that_cannot_run_differs():
    sides = pair("x: 2x3, y: 4", "z = tf.Neg(x)", "z = tf.Mul(x, y)")
    found = compare(*(parse(text).function() for text in sides), Settings(bound=0.1))
    assert (found.verdict.value, found.reason[:20]) == ("differs", "the after side fails")


def test_a_program_past_the_budget_says_so_and_runs_nothing():
    weights = "x: 8192x8192", "w = tf.Const 0.5 :: 8192x8192"
    before = function(*weights, "y = tf.MatMul(x, w)", "z = tf.Neg(y)")
    found = outcome((before, function(*weights, "y = tf.Neg(x)", "z = tf.MatMul(y, w)")))
    assert (found.verdict.value, found.probes) == ("unknown", 0)
    assert found.reason.startswith("too large")


@pytest.mark.usefixtures("scratch")
def test_the_members_of_a_tuple_argument_have_keys_of_their_own():
    np.savez("in.npz", arg0_0=[-1.0, 2, -3, 4], arg0_1=[0, 0])
    path = write("f.mlir", PAIRS["tuple argument"][0])
    assert cli("eval", path, "--inputs", "in.npz", "-o", "out.npz").status == 0
    assert np.load("out.npz")["result0"].tolist() == [1, 2, 3, 4]


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
def test_a_gradients_constants_may_be_rounded_to_its_dtype(element):
    path = write("f.mlir", function(f"x: 8x{element}", "y = tf.Erf(x)"))
    assert {step["verdict"] for step in cli("grad", path, "--check", "--json").json["steps"]} == {
        "same"
    }
