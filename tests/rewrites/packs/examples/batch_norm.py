"""Functions on which `batch-norm` fires."""

from tests.rewrites.packs.shorthand import function


def batch_norm(attributes, x="2x3x3x4", returns="y"):
    return function(
        f"x: {x}, scale: 4, offset: 4, mean: 4, root: 4",
        "variance = tf.Square(root)",
        "y, a, b, c, d, e = tf.FusedBatchNormV3(x, scale, offset, mean, variance) "
        f"{{epsilon = 0.01 : f32, {attributes}}} :: {x}, 4, 4, 4, 4, *",
        returns=returns,
    )


EXAMPLES: dict[str, list[str]] = {
    "batch-norm": [
        batch_norm("is_training = false"),
        batch_norm("is_training = true"),
        batch_norm('is_training = false, data_format = "NDHWC"', "1x2x2x2x4"),
    ]
}
