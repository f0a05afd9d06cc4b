"""Builds a program from a pattern. Each op has to pass its type rule and to run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from irstep.ir.attributes import Attribute, FloatAttr, IntAttr, UnitAttr
from irstep.ir.build import AttributeLike, build, constant_op_of, inferred_types
from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.dialects import definitions
from irstep.ir.dialects.runtime import Datum, Variable
from irstep.ir.dialects.state.lists import TensorList
from irstep.ir.elements import Array, dtype_of, element_of, is_float
from irstep.ir.errors import IrstepError
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.module import Module, module_holding
from irstep.ir.traits import Trait
from irstep.ir.types import (
    F32,
    I1,
    I32,
    I64,
    NONE,
    FunctionType,
    HandleType,
    Type,
    shapes_compatible,
    tensor,
)
from irstep.rewrites.rules.pattern import Constant, Extracted, OpPattern, Pattern, Tested, Var
from irstep.rewrites.rules.signatures import listing_of

from . import shapes, values
from .choices import Choices
from .draft import FREE, Draft, Role, Sample, Wish, draw_element, passes
from .elements import ANY
from .hints import RuleHints, hints_in
from .recipes import recipe_for, recipes
from .shapes import Dims

_MEMORY = 1 << 17
_HUGE = 1e30
"""Some kernels clamp what would be inf."""
_HANDLES = {Role.VARIABLE: "tf_type.resource", Role.LIST: "tf_type.variant"}
_USERS = {"tf": "tf.Identity", "tfl": "tfl.expand_dims"}
_ON_SCALARS = ("arith", "math")
_ROOT = Var("the root")


@dataclass(frozen=True)
class Program:
    """`root` is where the pattern should match."""

    module: Module
    root: Op
    ops: Sequence[Op]
    is_dynamic: bool


class Drawing:
    """`ops` grows as far as the draw gets, and `program` raises IrstepError where it ends early."""

    def __init__(self, hints: RuleHints, choices: Choices) -> None:
        self.hints, self.choices = hints, choices
        self.seen: list[Dims] = []
        self.attributes: dict[Var, Attribute | None] = {}
        self.ops: list[Op] = []
        self._block, self._interpreter = Block(), Interpreter(memory_budget=_MEMORY)
        self._bound: dict[Var, Sample] = {}
        self._data: dict[Value, Datum] = {}
        self._arguments: list[Sample] = []
        self._inner: list[Value] = []
        self._dynamic = choices.pick("dynamic", (0, 0.4, 1), (7, 2, 1))
        self._scalars = False

    def program(self, pattern: OpPattern, with_users: bool = True) -> Program:
        choices = self.choices
        name = choices.pick("root", pattern.names or sorted(recipes()))
        dialect = name.partition(".")[0]
        self._scalars = dialect in _ON_SCALARS and not choices.chance("tensors", 0.25)
        with np.errstate(all="ignore"):
            wish = Wish(() if self._scalars else None)
            root, samples = self._op(name, pattern, wish, choices.within("op"))
            returned = list(root.results)
            if len(returned) > 1 and with_users and choices.chance("unused"):
                returned = returned[:1]
            users = [*self.hints.all.ops, *filter(None, [_USERS.get(dialect)])]
            if with_users and returned and users and choices.chance("used", 0.15):
                self._bound[_ROOT], user = samples[0], choices.pick("user", users)
                returned[:1] = self._user(user, samples[0]).results
        inner = [value for value in self._inner if value.op is not root and with_users]
        if inner and choices.chance("shared", 0.15):
            returned.append(choices.pick("extra", inner))
        return Program(self._module(returned), root, self.ops, self._is_dynamic)

    @property
    def _is_dynamic(self) -> bool:
        return not self._scalars and any(
            each.value.type.static_shape is None for each in self._arguments
        )

    def _user(self, name: str, used: Sample) -> Op:
        signature = listing_of(name)
        count = sum(not each.kind.is_attribute for each in signature.parameters) if signature else 1
        pattern = OpPattern((name,), (_ROOT, *[FREE] * (count - 1)))
        return self._op(name, pattern, Wish(used.shape, used.element), self.choices.within("user"))[
            0
        ]

    def _module(self, returned: Sequence[Value]) -> Module:
        for number, op in enumerate(self.ops):
            for result in op.results:
                result.name = f"%{number}#{result.index}" if len(op.results) > 1 else f"%{number}"
        self._block.append(build("func.return", returned, types=[]))
        taken = tuple(argument.type for argument in self._block.arguments)
        signature = FunctionType(taken, tuple(value.type for value in returned))
        attributes: dict[str, AttributeLike] = {"sym_name": "main", "function_type": signature}
        function = build("func.func", (), attributes, [], [Region([self._block])])
        function.properties = frozenset(attributes)
        return Module(module_holding([function]), implicit=True)

    def produce(self, pattern: Pattern, wish: Wish, choices: Choices, dialect: str) -> Sample:
        variable = _variable_of(pattern)
        if variable is not None and variable in self._bound:
            return self._bound[variable]
        if isinstance(pattern, OpPattern):
            name = choices.pick("name", pattern.names or sorted(recipes()))
            samples = self._op(name, pattern, wish, choices)[1]
            if pattern.result >= len(samples):
                raise IrstepError(f"{name} has no result {pattern.result}")
            sample = samples[pattern.result]
        elif isinstance(pattern, Constant):
            sample = self._constant(FREE, variable, wish, choices, dialect)
        elif isinstance(pattern, Extracted):
            sample = self._constant((*pattern.parts, FREE)[0], variable, wish, choices, dialect)
        else:
            leaf = pattern if isinstance(pattern, Tested) else Tested(variable)
            sample = self._leaf(leaf, wish, choices, dialect)
        if variable is not None:
            self._bound[variable] = sample
        self.seen.append(sample.shape)
        return sample

    def _leaf(self, leaf: Tested, wish: Wish, choices: Choices, dialect: str) -> Sample:
        """An argument, a constant, a value that is there already, or an op that a hint names."""
        hints, role = self.hints.of(leaf.binds), wish.role
        wish = _accepted(leaf, wish, choices)
        counts_elements = 0 in hints.numbers and any("NumElements" in x for x in hints.names)
        if counts_elements and wish.shape and role is Role.DATA and choices.chance("empty", 0.3):
            wish = replace(wish, shape=(0, *wish.shape[1:]))
        assert wish.shape is not None and wish.element is not None
        if role is Role.OPTIONAL and choices.chance("absent", 0.3):
            return self._run(build("tfl.no_value", (), {"value": UnitAttr()}, [NONE]))[0]
        twins = [each for each in self._bound.values() if each.element == wish.element]
        twins = [each for each in twins if each.shape == wish.shape or hints.names]
        is_plain = role not in _HANDLES
        weights = (
            0 if role is Role.FIXED else 8,
            is_plain * (8 if role in (Role.OPTIONAL, Role.FIXED) else 2 + 3 * bool(hints.numbers)),
            bool(twins) * (role is Role.DATA) * (2.5 if hints.names else 0.3),
            bool(hints.ops) * is_plain * 20,
        )
        kind = choices.pick(
            "leaf", [n for n, w in enumerate(weights) if w], [*filter(None, weights)]
        )
        if kind == 1:
            return self._constant(FREE, leaf.binds, wish, choices, dialect)
        if kind == 2:
            return choices.pick("twin", twins[::-1])
        if kind == 3:
            made_by = OpPattern(hints.ops)
            return self.produce(made_by, wish, choices.within("maker"), dialect)
        return self._argument(leaf, wish.shape, wish.element, wish, choices, dialect)

    def _argument(
        self, leaf: Tested, shape: Dims, element: Type, wish: Wish, choices: Choices, dialect: str
    ) -> Sample:
        if wish.values is not None:
            array = values.cast(wish.values, shape, element)
        else:
            array = values.argument(choices, shape, element, wish.role is Role.POSITIVE)
        hidden = self._dynamic if wish.role is not Role.LIST else 0
        dims = [None if hidden and choices.chance("hidden", hidden) else dim for dim in shape]
        is_unranked = hidden and dialect == "tf" and choices.chance("unranked", 0.1)
        type_ = element if self._scalars else tensor(None if is_unranked else dims, element)
        datum: Datum = array
        if wish.role is Role.VARIABLE:
            datum = Variable(f"arg{len(self._arguments)}", array)
        elif wish.role is Role.LIST:
            datum, type_ = (
                TensorList(tuple(map(np.asarray, array)), shape[1:]),
                tensor(shape[1:], element),
            )
        if wish.role in _HANDLES:
            type_ = tensor((), HandleType(_HANDLES[wish.role], (type_,)))
        index = len(self._arguments)
        is_word = (
            leaf.binds is not None and leaf.binds.name.isascii() and leaf.binds.name.isidentifier()
        )
        is_named = is_word and not str(leaf.binds).startswith("arg")
        value = Value(type_, self._block, index, f"%{leaf.binds}" if is_named else f"%arg{index}")
        self._block.arguments.append(value)
        self._arguments.append(Sample(value, array, element))
        self._data[value] = datum
        return self._arguments[-1]

    def _constant(
        self, held: Tested, variable: Var | None, wish: Wish, choices: Choices, maker: str
    ) -> Sample:
        """`maker` is the constant op, or a dialect that it is for."""
        shape = shapes.fresh(choices) if wish.shape is None else wish.shape
        element = wish.element or draw_element(choices, ANY)
        own = max(self.hints.of(held.binds), self.hints.of(variable), key=lambda h: len(h.names))
        if wish.values is not None and not (own.numbers and choices.chance("hinted", 0.1)):
            array = values.cast(wish.values, shape, element)
        else:
            is_positive = wish.role is Role.POSITIVE
            array = values.constant(choices, shape, element, own, self.hints.all, is_positive)
        attribute = self._stored(array, element)
        if not passes(held.test, attribute):
            attribute = self._nearest(held, array, element) or attribute
        if held.binds is not None:
            attribute = self.attributes.setdefault(held.binds, attribute) or attribute
        name = maker if "." in maker else constant_op_of(maker)
        return self._run(build(name, (), {"value": attribute}))[0]

    def _nearest(self, held: Tested, drawn: Array, element: Type) -> Attribute | None:
        """A constant that `held` takes, as it does not take the one that was drawn."""
        elements = [*dict.fromkeys((element, F32, I32, I1, I64))]

        def first(arrays: Iterable[Array]) -> Attribute | None:
            stored = (self._stored(each, element_of(each.dtype)) for each in arrays)
            return next((each for each in stored if passes(held.test, each)), None)

        if recast := first(values.cast(drawn.real, drawn.shape, each) for each in elements):
            return recast
        known, key = self.hints.constants, (held.needs, drawn.shape, element, self._scalars)
        if key not in known:
            known[key] = first(values.alternatives(drawn.shape, elements, hints_in(held.needs)))
        return known[key]

    def _stored(self, array: Array, element: Type) -> Attribute:
        if not self._scalars or array.ndim:
            return values.stored(array, element)
        if element.is_float:
            return FloatAttr(float(array), element)
        return IntAttr(int(array.real), element)

    def _op(
        self, name: str, pattern: OpPattern, wish: Wish, choices: Choices
    ) -> tuple[Op, list[Sample]]:
        if name in Trait.CONSTANT.ops:
            held = pattern.attributes.get("value")
            held = held if isinstance(held, Tested) else FREE
            sample = self._constant(held, _variable_of(pattern), wish, choices, name)
            return self.ops[-1], [sample]
        draft = Draft(name, pattern, wish, choices, self)
        try:
            recipe_for(name)(draft)
        except (LookupError, ValueError, ZeroDivisionError) as error:
            # A recipe unpacks the shapes that it wished for, and may have got others.
            raise IrstepError(f"no operands were found that fit {name}") from error
        draft.finish()
        operands = []
        for index in range(len(draft.operands)):
            while len(draft.made.get(index, ())) < draft.count(index):
                draft.tensor(index, () if choices.chance("scalar") else None)
            for sample in draft.made.get(index, ()):
                _check_element(name, sample.value.type, draft.elements.of_operand(index))
                operands.append(sample.value)
        op = build(name, operands, draft.attributes, [], draft.regions)
        types = inferred_types(op)
        types = self._stated(op, draft) if types is None else types
        op.results = tuple(Value(type_, op, index) for index, type_ in enumerate(types))
        for result in op.results:
            _check_element(name, result.type, draft.elements.of_result(result.index))
        self._inner += op.results[:1]
        return op, self._run(op)

    def _stated(self, op: Op, draft: Draft) -> list[Type]:
        """Result types that the op's type rule leaves open. A trial run gives the shapes."""
        signature, wishes = listing_of(op.name), draft.results
        wishes = wishes or [Wish()] * (len(signature.results) if signature else 1)
        elements = []
        for index, wish in enumerate(wishes):
            allowed = draft.elements.of_result(index)
            known = [each for each in (draft.element, draft.wish.element) if each in allowed]
            elements.append(wish.element or (known or [draw_element(draft.choices, allowed)])[0])
        if self._scalars:
            return elements
        first = op.operands[0].type.shape if op.operands else ()
        found = [first if wish.shape is None else wish.shape for wish in wishes]
        definition = definitions().get(op.name)
        if definition and not definition.elementwise and wishes and wishes[0].shape is None:
            op.results = tuple(Value(tensor(None, e), op, n) for n, e in enumerate(elements))
            self._interpreter.execute(op, self._data)
            ran = (np.shape(_content(self._data[result])) for result in op.results)
            found = [(None,) * len(shape) if self._is_dynamic else shape for shape in ran]
        return list(map(tensor, found, elements))

    def _run(self, op: Op) -> list[Sample]:
        """An op with no kernel is taken to give ones: a rule can still fire on it."""
        if op.name in definitions() and all(value in self._data for value in op.operands):
            self._interpreter.execute(op, self._data)
        else:
            for result in op.results:
                shape = [dim or 1 for dim in result.type.shape or ()]
                self._data[result] = np.ones(shape, dtype_of(result.type))
        samples = []
        for result in op.results:
            datum = self._data[result]
            array = _content(datum)
            if isinstance(datum, np.ndarray) and not shapes_compatible(
                array.shape, result.type.shape
            ):
                raise IrstepError(f"{op.name} gives another shape than its type states")
            if (
                op.operands
                and is_float(array.dtype)
                and not (abs(array.astype(float)) < _HUGE).all()
            ):
                raise IrstepError(f"{op.name} gives inf or NaN")
            element = result.type.element if datum is array else element_of(array.dtype)
            samples.append(Sample(result, array, element))
        self.ops.append(self._block.append(op))
        return samples


def _variable_of(pattern: Pattern) -> Var | None:
    if isinstance(pattern, OpPattern):
        return pattern.binds or pattern.binds_op
    if isinstance(pattern, Tested | Constant | Extracted):
        return pattern.binds
    return pattern if isinstance(pattern, Var) else None


def _content(datum: Datum) -> Array:
    held = datum.value if isinstance(datum, Variable) else datum
    return held if isinstance(held, np.ndarray) else np.zeros((), np.float32)


def _accepted(leaf: Tested, wish: Wish, choices: Choices) -> Wish:
    """`wish`, or the nearest one that meets the constraint on the leaf's type."""
    if leaf.test is None or wish.role in _HANDLES:
        return wish

    def fits(shape: Dims | None, element: Type | None) -> bool:
        return passes(leaf.test, Value(tensor(shape, element or F32), Block(), 0))

    if fits(wish.shape, wish.element):
        return wish
    for shape in (wish.shape, *((2,) * rank for rank in shapes.RANKS)):
        if elements := [each for each in wish.allowed if fits(shape, each)]:
            given = wish.values if shape == wish.shape else None
            return replace(wish, shape=shape, element=draw_element(choices, elements), values=given)
    return wish


def _check_element(name: str, type_: Type, allowed: Sequence[Type]) -> None:
    if type_.element in ANY and type_.element not in allowed:
        raise IrstepError(f"{name} does not work on {type_.element}")
