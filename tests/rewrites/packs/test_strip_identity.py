"""The pack `strip-identity`."""

import pytest

from tests.rewrites.packs.examples.strip_identity import EXAMPLES
from tests.rewrites.packs.shorthand import assert_refused, checked_run, function, op_counts


@pytest.mark.parametrize("text", EXAMPLES["strip-identity"])
def test_identity_goes(text):
    module, steps = checked_run(text, "strip-identity")
    assert steps == [("strip_identity", "same")]
    assert not {"tf.Identity", "tf.IdentityN"} & op_counts(module).keys()


def test_reading_a_reference_stays():
    text = function("x: 3x!tf_type.f32ref", "y = tf.Identity(x) :: 3")
    assert_refused("strip-identity", "strip_identity", text, "but the result is tensor<3xf32>")


def test_a_change_of_type_stays_before_an_op_of_another_dialect():
    text = function("x: 3", "y = tf.Identity(x) :: *")
    assert_refused("strip-identity", "strip_identity", text, "func.return needs tensor<*xf32>")
