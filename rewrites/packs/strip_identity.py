"""Removes `tf.Identity`, which TensorFlow's canonicalizer leaves.

Freezing a model leaves one behind each weight, where it would keep every rule that needs a
constant from matching. One stays if it reads a reference, or if it changes the stated shape for a
user outside the tf dialect. `device` is not looked at, so a copy to another device goes too.
"""

from irstep.ir import Value, compatible
from irstep.rewrites.rules.pattern import any_op
from irstep.rewrites.rules.rule import Failure, Match, condition, rule


@condition("the users can take the operand's type")
def passes_types_on(m: Match) -> bool | Failure:
    op = m.root
    if not op.results or len(op.operands) != len(op.results):
        return Failure(f"it has {len(op.operands)} operands and {len(op.results)} results")
    for given, result in zip(op.operands, op.results, strict=True):
        if not compatible(given.type, result.type):
            return Failure(f"{given.name} is {given.type}, but the result is {result.type}")
        strict = [user.name for user in result.users if user.dialect != "tf"]
        if strict and given.type != result.type:
            return Failure(f"{given.name} is {given.type}, but {strict[0]} needs {result.type}")
    return True


@rule(any_op("tf.Identity", "tf.IdentityN"), where=[passes_types_on])
def strip_identity(m: Match) -> tuple[Value, ...]:
    """Identity(x) → x"""
    return m.root.operands
