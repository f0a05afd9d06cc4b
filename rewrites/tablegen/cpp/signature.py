"""An op's arguments in the order that DRR writes them, and building the op from such a list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir.attributes import (
    ArrayAttr,
    Attribute,
    BoolAttr,
    FloatAttr,
    IntAttr,
    TypeAttr,
    UnitAttr,
)
from irstep.ir.build import build, dense, inferred_types, to_attribute
from irstep.ir.core import Op, Value
from irstep.ir.dialects import definitions
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.shapes import stated_types
from irstep.ir.traits import Trait
from irstep.ir.types import I32, I64, NONE, HandleType, Type, tensor
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.rules.signatures import Listing, Parameter, ParameterKind

from .objects import describe, type_of

_BUILT_AS = {"tf.HashTableV2": tensor((), HandleType("tf_type.resource"))}
"""The result types that C++ builders give to ops for which irstep has no type rule."""


@dataclass(frozen=True)
class Signature(Listing):
    """A listing that can build its op, as the C++ builder does.

    `type_of_attribute` is the trait FirstAttrDerivedResultType. `type_sources` has, for each
    result, the number of the argument whose type it shares, or its only possible type.
    `unknown_defaults` names the attributes whose default is C++ that irstep cannot run.
    """

    type_of_attribute: bool = False
    type_sources: tuple[int | Type | None, ...] = ()
    unknown_defaults: frozenset[str] = frozenset()
    has_regions: bool = False

    @property
    def has_own_type(self) -> bool:
        """Whether a trait gives its type even where it replaces the root."""
        return self.same_type or self.type_of_attribute

    @property
    def infers_types(self) -> bool:
        if self.has_own_type or (self.type_sources and None not in self.type_sources):
            return True
        definition = definitions().get(self.name)
        has_rule = definition is not None and definition.infer is not stated_types
        return has_rule or self.name in _BUILT_AS or not self.results

    def make(self, arguments: Sequence[object], types: Sequence[Type] | None) -> Op:
        """A detached op. Raises UnknownError if there are no `types` and nothing gives them."""
        if len(arguments) > len(self.parameters):
            raise InvalidOpError(f"{self.name} takes {len(self.parameters)} arguments")
        if self.has_regions:
            raise UnknownError(f"only its C++ builds the region of {self.name}")
        groups: list[Sequence[Value]] = []
        attributes: dict[str, Attribute] = {}
        for parameter, argument in zip(self.parameters, arguments, strict=False):
            if not parameter.kind.is_attribute:
                groups.append(self._operands(parameter, argument))
            elif argument is not None and not parameter.is_implied(argument):
                attributes[parameter.name] = self._attribute(parameter, argument)
        if self.segmented:
            attributes["operandSegmentSizes"] = ArrayAttr(I32, tuple(map(len, groups)))
        op = build(self.name, [value for group in groups for value in group], attributes, ())
        if types is None or self.name in Trait.CONSTANT.ops:
            types = self._inferred(op, arguments) if types is None else inferred_types(op) or types
        op.results = tuple(Value(type_, op, index) for index, type_ in enumerate(types))
        return op

    def create(self, arguments: Sequence[object]) -> object:
        """`builder.create<Op>(…)`: the result types come first, if they are given."""
        rest, types = list(arguments), list[Type]()
        while rest and isinstance(rest[0], Type):
            types.append(rest[0])
            del rest[0]
        if self.name in Trait.ABSENT.ops:
            rest, types = [UnitAttr()], [NONE]
        elif self.name == "tf.Shape" and len(rest) == 2:
            rank, narrow = type_of(rest[0]).rank, rest.pop() in (True, BoolAttr(True))
            types = [tensor(None if rank is None else [rank], I32 if narrow else I64)]
        elif self.name.endswith("hlo.convert") and isinstance(element := rest[-1], Type):
            rest, types = rest[:1], [tensor(type_of(rest[0]).shape, element)]
        op = self.make(rest, types or None)
        return op.result if len(op.results) == 1 else op

    def _operands(self, parameter: Parameter, argument: object) -> Sequence[Value]:
        given = argument.results if isinstance(argument, Op) else argument
        group = given if isinstance(given, tuple | list) else () if given is None else (given,)
        values = [value for value in group if isinstance(value, Value)]
        if len(values) != len(group) or (
            parameter.kind is ParameterKind.OPERAND and len(values) != 1
        ):
            seen = describe(argument)
            raise InvalidOpError(f"{parameter.name} of {self.name} is {seen}, needs a value")
        return values

    def _attribute(self, parameter: Parameter, argument: object) -> Attribute:
        if not isinstance(argument, Attribute | bool | int | float | str | Type):
            seen = describe(argument)
            raise InvalidOpError(f"{parameter.name} of {self.name} is {seen}, needs an attribute")
        attribute = to_attribute(argument)
        wraps_scalars = self.name in Trait.CONSTANT.ops and self.name != "arith.constant"
        if wraps_scalars and isinstance(attribute, IntAttr | FloatAttr | BoolAttr):
            return dense(attribute.plain, type_of(attribute))
        return attribute

    def _inferred(self, op: Op, arguments: Sequence[object]) -> Sequence[Type]:
        if self.same_type and op.operands:
            return [op.operands[0].type] * len(self.results)
        if self.type_of_attribute and op.attributes:
            first = next(iter(op.attributes.values()))
            return [first.value if isinstance(first, TypeAttr) else type_of(first)]
        sources = [each for each in self.type_sources if each is not None]
        if sources and len(sources) == len(self.results):
            return [type_of(arguments[each] if isinstance(each, int) else each) for each in sources]
        if self.name in _BUILT_AS:
            return [_BUILT_AS[self.name]]
        types = inferred_types(op) if self.results else []
        if types is None:
            raise UnknownError(f"the result type of {self.name} is not known: add a (returnType …)")
        return types
