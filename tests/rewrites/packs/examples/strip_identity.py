"""Functions on which `strip-identity` fires."""

from tests.rewrites.packs.shorthand import function

EXAMPLES: dict[str, list[str]] = {
    "strip-identity": [
        function("x: 2x3", "y = tf.Identity(x)", "z = tf.Neg(y)"),
        function("x: 3, y: 3", "a, b = tf.IdentityN(x, y) :: 3, 3", "z = tf.Sub(a, b)"),
        function("x: 2x3", "y = tf.Identity(x) :: *", "z = tf.Neg(y)"),
    ]
}
