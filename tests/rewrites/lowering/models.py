"""Small networks in tosa, with seeded weights."""

import numpy as np

from tests.ir.dialects.lowered.drawing import Value, listed, shaped


class Network:
    """Writes `@main`. A value knows its `shape`, in which `?` is a dynamic size."""

    def __init__(self, element="f32"):
        self.element, self.lines, self.takes = element, [], []
        self.rng = np.random.default_rng(0)

    def _value(self, name, shape, element=None):
        value = Value(name, shaped("tensor", shape, element or self.element))
        value.shape = list(shape)
        return value

    def input(self, *shape):
        self.takes.append(self._value(f"%arg{len(self.takes)}", shape))
        return self.takes[-1]

    def op(self, name, operands, shape=None, attributes="", element=None):
        result = self._value(f"%v{len(self.lines)}", shape or operands[0].shape, element)
        types = f"({listed(v.type for v in operands)}) -> {result.type}"
        self.lines.append(f"{result} = tosa.{name} {listed(operands)} {{{attributes}}} : {types}")
        return result

    def constant(self, values, element=None):
        result = self._value(f"%v{len(self.lines)}", np.shape(values), element)
        stated = f"values = dense<{np.asarray(values).tolist()}> : {result.type}"
        self.lines.append(f'{result} = "tosa.const"() <{{{stated}}}> : () -> {result.type}')
        return result

    def weights(self, *shape):
        return self.constant(self.rng.integers(-32, 33, shape) / 64)

    def sizes(self, numbers):
        result = Value(f"%v{len(self.lines)}", f"!tosa.shape<{len(numbers)}>")
        stated = f"values = dense<{numbers}> : tensor<{len(numbers)}xindex>"
        self.lines.append(f"{result} = tosa.const_shape {{{stated}}} : () -> {result.type}")
        return result

    def zero_points(self):
        return [self.constant([0.0])] * 2

    def reshape(self, x, *shape):
        return self.op("reshape", [x, self.sizes([-1 if n == "?" else n for n in shape])], shape)

    def transpose(self, x, *order):
        shape = [x.shape[axis] for axis in order]
        return self.op("transpose", [x], shape, f"perms = array<i32: {listed(order)}>")

    def mul(self, x, y):
        return self.op("mul", [x, y, self.constant([0], "i8")])

    def scaled(self, x, factor):
        return self.mul(x, self.constant(np.full([1] * len(x.shape), factor)))

    def reduce(self, kind, x, axis):
        shape = [1 if n == axis else size for n, size in enumerate(x.shape)]
        return self.op(f"reduce_{kind}", [x], shape, f"axis = {axis} : i32")

    def matmul(self, a, b):
        return self.op("matmul", [a, b, *self.zero_points()], [*a.shape[:2], b.shape[2]])

    def conv(self, x, channels, stride=1):
        batch, height, width, depth = x.shape
        operands = [x, self.weights(channels, 3, 3, depth), self.weights(channels)]
        window = (
            f"pad = array<i64: 1, {2 - stride}, 1, {2 - stride}>, dilation = array<i64: 1, 1>, "
            f"stride = array<i64: {stride}, {stride}>, acc_type = {self.element}"
        )
        shape = [batch, height // stride, width // stride, channels]
        return self.op("conv2d", [*operands, *self.zero_points()], shape, window)

    def pool(self, kind, x):
        batch, height, width, depth = x.shape
        window = (
            "kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>"
        )
        operands = [x, *self.zero_points()] if kind == "avg" else [x]
        window += f", acc_type = {self.element}" if kind == "avg" else ""
        return self.op(f"{kind}_pool2d", operands, [batch, height // 2, width // 2, depth], window)

    def relu6(self, x):
        limits = f"min_val = 0.0 : {self.element}, max_val = 6.0 : {self.element}"
        return self.op("clamp", [x], attributes=limits)

    def softmax(self, x):
        powers = self.op("exp", [self.op("sub", [x, self.reduce("max", x, 2)])])
        return self.mul(powers, self.op("reciprocal", [self.reduce("sum", powers, 2)]))

    def text(self, result):
        takes = listed(f"{value}: {value.type}" for value in self.takes)
        head = f"func.func @main({takes}) -> {result.type} {{"
        return "\n".join([head, *self.lines, f"return {result.typed}", "}"])


def cnn(batch=1, side=8):
    net = Network()
    x = net.pool("max", net.relu6(net.conv(net.input(batch, side, side, 3), 4)))
    x = net.pool("avg", net.op("tanh", [net.scaled(net.conv(x, 6), 0.375)]))
    features = (side // 4) ** 2 * 6
    x = net.matmul(net.reshape(x, 1, batch, features), net.weights(1, features, 5))
    return net.text(net.op("add", [x, net.weights(1, 1, 5)]))


def attention(tokens=6, width=8):
    """Two heads, with a residual."""
    net = Network()
    x = net.input(1, tokens, width)
    q, k, v = (
        net.reshape(net.matmul(x, net.weights(1, width, width)), tokens, 2, width // 2)
        for _ in "qkv"
    )
    scores = net.matmul(net.transpose(q, 1, 0, 2), net.transpose(k, 1, 2, 0))
    mixed = net.matmul(net.softmax(net.scaled(scores, 0.375)), net.transpose(v, 1, 0, 2))
    joined = net.reshape(net.transpose(mixed, 1, 0, 2), 1, tokens, width)
    return net.text(net.op("add", [net.matmul(joined, net.weights(1, width, width)), x]))
