"""The pack `batch-norm`."""

import pytest

from tests.rewrites.packs.examples.batch_norm import EXAMPLES, batch_norm
from tests.rewrites.packs.shorthand import assert_fires_soundly, assert_refused


@pytest.mark.parametrize("text", EXAMPLES["batch-norm"])
def test_batch_norm_is_decomposed(text):
    assert_fires_soundly("batch-norm", "decompose_batch_norm", text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (batch_norm('is_training = false, data_format = "NCHW"', "2x4x3x3"), "is NCHW"),
        (batch_norm("is_training = true", returns="y, a"), "result 1 is used by func.return"),
        (batch_norm("is_training = false", "2x3x3x4xf16"), "x is f16"),
        (batch_norm("is_training = false", "2x3x3x5"), "x has 5, scale has 4"),
        (batch_norm("is_training = true", "*"), "x is unranked"),
    ],
)
def test_refusals(text, reason):
    assert_refused("batch-norm", "decompose_batch_norm", text, reason)
