"""Rules for the audit to find fault with. Each `wrong_` one is right but for one freedom."""

import numpy as np

from irstep.rewrites import Dialect, condition, const, gradient, rule, tf, variables

x, y, c, inner = variables("x y c inner")


def static(*names):
    return condition("the shapes are static")(
        lambda m: all(m[name].type.static_shape is not None for name in names)
    )


is_f32 = condition("x is f32")(lambda m: str(m[x].type.element) == "f32")
gives_i32 = condition("it gives i32")(lambda m: str(m.root.result.type.element) == "i32")
is_matrix = condition("x is a matrix")(lambda m: m[x].type.rank == 2)


@rule(tf.Neg(tf.Neg(x)))
def right_negation(m):
    return m[x]


@rule(tf.Softmax(x), [is_f32, static(x), condition("x has rows")(lambda m: m[x].type.rank > 1)])
def wrong_for_higher_ranks(m):
    top = tf.Exp(m[x] - tf.Max(m[x], np.int32([1]), keep_dims=True))
    return top / tf.Sum(top, np.int32([1]), keep_dims=True)


@rule(tf.Squeeze(tf.ExpandDims(x, const(c)), squeeze_dims=()), [static(x)])
def wrong_for_ones(m):
    return m[x]


@rule(tf.Size(x), [is_matrix, gives_i32])
def wrong_for_dynamic_sizes(m):
    rows, columns = (size or 1 for size in m[x].type.shape)
    return tf.Const(value=np.array(rows * columns, np.int32))


@rule(tf.Maximum(tf.Minimum(x, y), x), [is_f32, static(x, y)])
def wrong_for_broadcasts(m):
    return m[x]


@rule(
    tf.Mul(tf.Div(x, const(c)), const(c)), [condition("c is 2")(lambda m: m.array(c).tolist() == 2)]
)
def wrong_for_integers(m):
    return m[x]


@rule(tf.Relu(tf.Mul(x, const(c))), [is_f32])
def wrong_for_negative_constants(m):
    return tf.Relu(m[x]) * m[c]


@rule(tf.MatMul(tf.Neg(x), y, transpose_a=False), [is_f32])
def wrong_for_an_attribute(m):
    return tf.Neg(tf.MatMul(m[x], m[y]))


@rule(tf.Abs(tf.Neg(x).named(inner)), [is_f32])
def wrong_for_a_second_user(m):
    m.editor.replace_uses(m[inner], m[x])


@rule(tf.Sign(x), [is_f32, condition("x is a string")(lambda m: m[x].type.element.name == "str")])
def never_fires(m):
    return m[x]


@rule(Dialect("my").twice(x))
def has_no_kernel(m):
    return m[x] + m[x]


@rule(tf.Floor(x))
def raises(m):
    return m[y]


@gradient("tf.Square")
def square(op, dy):
    return [dy * op.operands[0]]
