"""Fuses a written-out hard swish, if its constants are exactly 3 and 1/6."""

import numpy as np

from irstep.rewrites import Failure, Match, condition, const, rule, tfl, variables

x, shift, scale = variables("x shift scale")


def equals(variable, wanted, spelled):
    @condition(f"{variable} is {spelled}")
    def test(m: Match):
        values = m.array(variable)
        others = values[values != np.float32(wanted)]
        return not others.size or Failure(f"{variable} is {others[0]!s}, needs {spelled}")

    return test


gate = tfl.add(x, const(shift), fused_activation_function="RELU6")
gated = tfl.mul(x, gate, fused_activation_function="NONE")


@rule(
    tfl.mul(gated, const(scale), fused_activation_function="NONE"),
    where=[equals(shift, 3, "3"), equals(scale, 1 / 6, "0.16666667 (1/6)")],
)
def fuse_hard_swish(m: Match):
    """x · relu6(x + 3) · 1/6 → hard_swish(x)"""
    return tfl.hard_swish(m[x])
