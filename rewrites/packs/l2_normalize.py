"""Fuses a written-out L2 norm into `tfl.l2_normalization`, as `tfl-optimize` does.

Like the real patterns, these accept axes that the fused op does not reduce over, and drop the
epsilon. Both can change the results.

The axes have to be an i32 constant that starts with the last axis or lists all of them, and ε one
constant under 0.001. `x` has to be the left operand and the square a `tfl.square`. With an
unranked `x`, only the axis -1 matches.
"""

from irstep.ir import I32, Value
from irstep.rewrites.rules.ops import tfl
from irstep.rewrites.rules.pattern import const, variables
from irstep.rewrites.rules.rule import Failure, Match, UnknownError, condition, rule

x, axes, epsilon = variables("x axes epsilon")


@condition("axes start at the last, or are all")
def reduces_last_axis(m: Match) -> bool | Failure:
    if m[axes].type.element != I32:
        return Failure(f"axes are {m[axes].type.element}, need to be i32")
    found, rank = m.array(axes).reshape(-1).tolist(), m[x].type.rank
    if found[:1] == [-1]:
        return True
    if rank is None:
        raise UnknownError("x is unranked")
    if found and (found[0] == rank - 1 or found == list(range(rank))):
        return True
    return Failure(f"axes are {found}, need to start with {rank - 1} or -1, or to be all axes")


@condition("epsilon is one number under 0.001")
def epsilon_is_small(m: Match) -> bool | Failure:
    if m[epsilon].type.size != 1:
        return Failure(f"epsilon has {m[epsilon].type.size} elements, needs 1")
    found = float(m.array(epsilon).item())
    return abs(found) < 1e-3 or Failure(f"epsilon is {found:.7g}, needs a size under 0.001")


SQUARES = tfl.sum(tfl.square(x), const(axes))
NORMS = {
    "": ("Σx²", SQUARES),
    "_add": ("Σx² + ε", tfl.add(SQUARES, const(epsilon), fused_activation_function="NONE")),
    "_max": ("max(Σx², ε)", tfl.maximum(SQUARES, const(epsilon))),
}

for outer, sign, root in (("mul", "·", "rsqrt"), ("div", "/", "sqrt")):
    for suffix, (text, norm) in NORMS.items():

        @rule(
            tfl[outer](x, tfl[root](norm), fused_activation_function="NONE"),
            where=[reduces_last_axis, *([epsilon_is_small] if suffix else [])],
            name=f"fuse_l2_{root}{suffix}",
            formula=f"x {sign} {root}({text}) → l2_normalization(x)",
        )
        def fuse(m: Match) -> Value:
            return tfl.l2_normalization(
                m[x], fused_activation_function="NONE", type=m.root.result.type
            )
