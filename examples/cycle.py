"""Three rules that are each sound, and that together never end."""

from irstep.rewrites import Match, rule, tf, variables

x, y = variables("x y")


@rule(tf.Sub(x, y))
def subtract_as_add(m: Match):
    """x − y → x + (−y)"""
    return tf.AddV2(m[x], tf.Neg(m[y]))


@rule(tf.AddV2(x, tf.Neg(y)))
def negation_first(m: Match):
    """x + (−y) → (−y) + x"""
    return tf.AddV2(tf.Neg(m[y]), m[x])


@rule(tf.AddV2(tf.Neg(y), x))
def hoist_negation(m: Match):
    """(−y) + x → −(y − x)"""
    return tf.Neg(tf.Sub(m[y], m[x]))
