"""Builds small functions of drawn shapes, with arguments for them."""

from functools import partial

import numpy as np

from irstep.ir.elements import dtype_of
from irstep.ir.types import ScalarType

CASES = {}
"""By name: `draw(program)`, which writes a function into `program`."""


def case(draw):
    CASES[draw.__name__] = draw


def cases(names):
    """One case for each of `names`, which `draw` is given too."""

    def register(draw):
        CASES.update({f"{draw.__name__} {name}": partial(draw, name=name) for name in names})

    return register


def shaped(kind, shape, element="f32"):
    return f"{kind}<{''.join(f'{dim}x' for dim in shape)}{element}>"


def listed(items):
    return ", ".join(map(str, items))


class Value:
    """Formats as its name; `typed` has its type too."""

    def __init__(self, name, type_):
        self.name, self.type = name, type_
        self.typed = f"{name} : {type_}"

    def __str__(self):
        return self.name


class Program:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.lines, self.takes, self.arguments, self.gives, self.beside = [], [], [], [], []

    def size(self, low=1, high=4):
        return int(self.rng.integers(low, high + 1))

    def shape(self, rank=None, low=1):
        return [self.size(low) for _ in range(self.size(1, 3) if rank is None else rank)]

    def choice(self, items):
        return items[self.size(0, len(items) - 1)]

    def order(self, count):
        return self.rng.permutation(count).tolist()

    def given(self, values, type_):
        self.takes.append(Value(f"%arg{len(self.takes)}", type_))
        self.arguments.append(values)
        return self.takes[-1]

    def numbers(self, shape, element, low=-4):
        if element == "i1":
            return self.rng.random(shape) < 0.6
        drawn = (
            self.rng.uniform(low, 4, shape) if "f" in element else self.rng.integers(low, 9, shape)
        )
        return np.asarray(drawn).astype(dtype_of(ScalarType(element)))

    def tensor(self, shape, element="f32", low=-4, dynamic=False):
        stated = ["?" if dynamic and self.size(0, 1) else dim for dim in shape]
        return self.given(self.numbers(shape, element, low), shaped("tensor", stated, element))

    def scalar(self, element="f32"):
        return self.given(self.numbers((), element), element)

    def index(self, number):
        return self.given(np.array(number), "index")

    def op(self, text, type_=None):
        """With `type_`, the op has one result, which is given back."""
        name = f"%v{len(self.lines)}"
        self.lines.append(text if type_ is None else f"{name} = {text}")
        return Value(name, type_)

    def constant(self, number):
        return self.op(f"arith.constant {number} : index", "index")

    def buffer(self, shape, element="f32"):
        source, type_ = self.tensor(shape, element), shaped("memref", shape, element)
        buffer = self.op(f"memref.alloc() : {type_}", type_)
        self.op(
            f"bufferization.materialize_in_destination {source} in writable {buffer}"
            f" : ({source.type}, {type_}) -> ()"
        )
        return buffer

    def vector(self, shape, element="f32"):
        type_ = shaped("vector", shape, element)
        return self.op(f"arith.constant dense<{self._literal(shape, element)}> : {type_}", type_)

    def _literal(self, shape, element):
        values = self.numbers(shape, element)
        return str((np.round(values * 8) / 8 if "f" in element else values).tolist()).lower()

    def give(self, *values):
        """Buffers and vectors are given as tensors."""
        for value in values:
            kind, _, rest = value.type.partition("<")
            type_ = f"tensor<{rest.split(',')[0].rstrip('>')}>"
            if kind == "memref":
                value = self.op(
                    f"bufferization.to_tensor {value} restrict : {value.type} to {type_}", type_
                )
            elif kind == "vector":
                value = self._as_tensor(value, type_)
            self.gives.append(value)

    def _as_tensor(self, vector, type_):
        *shape, element = type_[len("tensor<") : -1].split("x")
        places = [listed(place) for place in np.ndindex(*map(int, shape))]
        items = [
            self.op(f"vector.extract {vector}[{at}] : {element} from {vector.type}", element)
            for at in places
        ]
        return self.op(f"tensor.from_elements {listed(items)} : {type_}", type_)

    def result(self, text, type_):
        self.give(self.op(text, type_))

    @property
    def text(self):
        takes = listed(f"{value}: {value.type}" for value in self.takes)
        types = listed(value.type for value in self.gives)
        head = f"func.func @main({takes}) -> ({types}) {{"
        return "\n".join(
            [*self.beside, head, *self.lines, f"return {listed(self.gives)} : {types}", "}"]
        )
