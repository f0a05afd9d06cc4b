"""Cases for the gradients of elementwise arithmetic."""

from tests.gradients.harness import Case, uniform

CASES = [Case(op, [uniform(2, 1, 3), uniform(4, 1)]) for op in ("tf.Add", "tf.AddV2", "tf.Mul")]
CASES += [Case("tf.Exp", [uniform(2, 3)])]
