"""One op while it is being drawn: what a recipe asks for its operands and attributes."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol, TypeVar

import numpy as np

from irstep.ir.attributes import Attribute
from irstep.ir.build import AttributeLike, build, inferred_types
from irstep.ir.core import Block, Region, Value
from irstep.ir.dialects import definitions
from irstep.ir.elements import Array
from irstep.ir.errors import IrstepError
from irstep.ir.frozen import frozen
from irstep.ir.types import F32, I32, Type, tensor
from irstep.rewrites.rules.pattern import Either, OpPattern, Pattern, Tested, Var, Variadic
from irstep.rewrites.rules.signatures import Parameter, ParameterKind, listing_of

from . import shapes
from .attributes import guesses, options_for, spelled
from .choices import Choices
from .elements import elements_of
from .hints import RuleHints, hints_in
from .shapes import RANKS, Dims

A = TypeVar("A", bound="AttributeLike | None")
FREE = Tested()


class Role(enum.Enum):
    """What an operand is for, which decides what may stand for it."""

    DATA = enum.auto()
    POSITIVE = enum.auto()
    OPTIONAL = enum.auto()
    """It may be of the type `none`."""
    INDICES = enum.auto()
    """An argument, or the wished values."""
    FIXED = enum.auto()
    """The wished values, such as axes or a shape."""
    VARIABLE = enum.auto()
    LIST = enum.auto()


@frozen
class Wish:
    """What a user would like of a value. It goes on from whatever it gets."""

    shape: Dims | None = None
    element: Type | None = None
    role: Role = Role.DATA
    values: Array | None = None
    allowed: Sequence[Type] = ()


@frozen
class Sample:
    """A value with what it held when the program was first run; for a handle, the content."""

    value: Value
    array: Array
    element: Type

    @property
    def shape(self) -> Dims:
        return self.array.shape

    @property
    def rank(self) -> int:
        return self.array.ndim


class Maker(Protocol):
    hints: RuleHints
    seen: list[Dims]
    attributes: dict[Var, Attribute | None]

    def produce(self, pattern: Pattern, wish: Wish, choices: Choices, dialect: str) -> Sample: ...


def passes(test: Callable[[object], object] | None, seen: object) -> bool:
    try:
        return test is None or bool(test(seen))
    except IrstepError:
        return False


def draw_element(choices: Choices, allowed: Sequence[Type]) -> Type:
    weights = [14 if each == F32 else 3 if each == I32 else 0.7 for each in allowed]
    return choices.pick("element", allowed, weights)


def _may_take(name: str, count: int) -> bool:
    """Whether the op's type rule has nothing against so many operands."""
    try:
        inferred_types(build(name, Block([tensor(None, F32)] * count).arguments, types=[]))
    except IrstepError as error:
        return not str(error).endswith((f"operand, not {count}", f"operands, not {count}"))
    return True


@cache
def _parameters(name: str, operands: int | None) -> tuple[Parameter, ...]:
    """With no signature, an op has as many operands as its pattern, or else as its kernel."""
    if (signature := listing_of(name)) is not None:
        return signature.parameters
    if operands is None and (definition := definitions().get(name)):
        taken = list(inspect.signature(definition.kernel).parameters.values())[1:]
        least = sum(each.default is each.empty for each in taken)
        operands = next((n for n in range(least, least + 5) if _may_take(name, n)), least)
    count = 1 if operands is None else operands
    return tuple(Parameter(f"operand{n}", ParameterKind.OPERAND) for n in range(count))


class Draft:
    """An operand is named by its number, or by the names that its spellings give it."""

    def __init__(
        self, name: str, pattern: OpPattern, wish: Wish, choices: Choices, maker: Maker
    ) -> None:
        self.name, self.pattern, self.wish, self.choices = name, pattern, wish, choices
        self.dialect, self.maker, self.elements = name.partition(".")[0], maker, elements_of(name)
        given = None if pattern.operands is None else self._unpaired(pattern.operands)
        parameters = _parameters(name, None if given is None else len(given))
        self.operands = [each for each in parameters if not each.kind.is_attribute]
        self._attributes = {each.name: each for each in parameters if each.kind.is_attribute}
        self._patterns = self._grouped(given)
        self.made: dict[int, list[Sample]] = {}
        self.attributes: dict[str, Attribute] = {}
        self.regions: list[Region] = []
        self.element: Type | None = None
        self._index: Type | None = None
        self.results: list[Wish] | None = None
        """For an op whose type rule leaves them open."""

    def _unpaired(self, patterns: Sequence[Pattern]) -> list[Pattern]:
        pairs = (p.members if isinstance(p, Either) else (p,) for p in patterns)
        return [each for pair in pairs for each in self.choices.shuffled("either", pair)]

    def _grouped(self, given: list[Pattern] | None) -> list[Sequence[Pattern]]:
        """The patterns for each operand, of which a variadic one has several."""
        kinds = [each.kind for each in self.operands]
        if given is None:
            given = [FREE if kind is ParameterKind.OPERAND else Variadic() for kind in kinds]
        if len(given) != len(kinds) and ParameterKind.VARIADIC in kinds:
            at, width = kinds.index(ParameterKind.VARIADIC), len(given) - len(kinds) + 1
            given[at : at + width] = [Variadic(None, tuple(given[at : at + width]))]
        return [(each,) for each in given] + [()] * (len(kinds) - len(given))

    def _at(self, at: int | str) -> int | None:
        if isinstance(at, int):
            return at if at < len(self.operands) else None
        names = at.split()
        return next((n for n, each in enumerate(self.operands) if each.name in names), None)

    def has(self, at: int | str) -> bool:
        """Whether the op has such an operand or attribute."""
        names = at.split() if isinstance(at, str) else ()
        return self._at(at) is not None or any(name in self._attributes for name in names)

    def count(self, at: int, usual: Sequence[int] = (2, 1, 3)) -> int:
        """Of a variadic operand's values."""
        match self._patterns[at]:
            case [Variadic(members=None, each=each)]:
                self._patterns[at] = [each] * self.choices.pick("count", usual)
            case [Variadic(members=tuple(members))]:
                self._patterns[at] = self._unpaired(members)
        return len(self._patterns[at])

    def shape(self, ranks: Sequence[int] = RANKS) -> Dims:
        """The one that is wished of the result, if it has one of these ranks."""
        wished = self.wish.shape
        if wished is not None and len(wished) in ranks:
            return wished
        return shapes.fresh(self.choices, ranks)

    def size(self, label: str = "size") -> int:
        return shapes.size(self.choices, label)

    def axis(self, rank: int, negative: bool = True) -> int:
        """Mostly the last."""
        axis = rank - 1 - self.choices.below("axis", rank, [3, *[1] * (rank - 1)])
        is_relative = negative and self.dialect in ("tf", "tfl")
        return (
            axis - rank if is_relative and self.choices.chance("negative", 0.25) else max(axis, 0)
        )

    def tensor(
        self,
        at: int | str,
        shape: Sequence[int] | None = None,
        element: Type | None = None,
        role: Role = Role.DATA,
        values: Array | None = None,
    ) -> Sample:
        """The next value of an operand. The first one decides the element of the others."""
        index = self._at(at)
        if index is None or len(self.made.setdefault(index, [])) >= self.count(index):
            raise IrstepError(f"{self.name} has other operands than the pattern gives it")
        made, allowed = self.made[index], self.elements.of_operand(index)
        choices = self.choices.within(f"{index}.{len(made)}")
        leads = element is None and self.element is None
        if element is None:
            gives = self.elements.of_result(0)
            handed_on = self.wish.element if len(gives) > 2 or gives == allowed else None
            element = self.element or handed_on
            element = element if element in allowed else draw_element(choices, allowed)
        dims = self.shape() if shape is None else tuple(map(int, shape))
        wish = Wish(dims, element, role, values, allowed)
        made.append(
            self.maker.produce(self._patterns[index][len(made)], wish, choices, self.dialect)
        )
        if leads:
            self.element = made[-1].element
        return made[-1]

    def ints(
        self, at: int | str, values: object, role: Role = Role.FIXED, element: Type | None = None
    ) -> Array:
        """Integers, as the operand or the attribute that the op has for them, if any. Gives
        those that it got."""
        array, index = np.array(values, np.int64), self._at(at)
        if index is None:
            for name in self._attributes.keys() & str(at).split():
                wanted = self.pattern.attributes.get(name)
                others = [[], [0] * array.size, [*range(array.size)]] if wanted else []
                found = self._attribute(name, [array.tolist()], others)
                return np.array(array if found is None else found, np.int64)
            return array
        allowed = [each for each in self.elements.of_operand(index) if str(each) in ("i32", "i64")]
        if element is None:
            # Most ops want one type for all their indices.
            if self._index not in allowed:
                self._index = self.choices.pick("index", allowed or [I32], (5, 1)[: len(allowed)])
            element = self._index
        got = self.tensor(index, array.shape, element, role, array).array
        if got.dtype.kind not in "iu":
            raise IrstepError(f"{self.name} needs integers where the pattern has other values")
        return got

    def attr(self, name: str, *options: A) -> A:
        """One of `options` that the pattern accepts; the first, if the op has no such attribute."""
        if name not in self._attributes and listing_of(self.name) is not None:
            return options[0]
        found = self._attribute(name, options)
        return next((option for option in options if option == found), options[0])

    def flag(self, name: str) -> bool:
        return self.attr(name, False, True)

    def gives(
        self, shape: Sequence[int] | None, element: Type | None = None, count: int = 1
    ) -> None:
        self.results = [Wish(None if shape is None else tuple(shape), element)] * count

    def finish(self) -> None:
        """Draw the attributes that the recipe left."""
        for name in dict.fromkeys((*self._attributes, *self.pattern.attributes)):
            if name not in self.attributes:
                stated = self._attributes.get(name)
                parameter = stated or Parameter(name, ParameterKind.OPTIONAL_ATTRIBUTE)
                options = options_for(name, self.dialect, parameter.default)
                if options or parameter.kind is ParameterKind.ATTRIBUTE:
                    self._attribute(name, options or [0])
                elif name in self.pattern.attributes:
                    self._attribute(name, [parameter.default])

    def _attribute(
        self,
        name: str,
        options: Sequence[AttributeLike | None],
        others: Sequence[AttributeLike] = (),
    ) -> object:
        """Sets it, and gives it as Python data. `others` are tried where no option will do."""
        stated = wanted = self.pattern.attributes.get(name, FREE)
        if not isinstance(wanted, Var | Tested):
            options, wanted = [wanted], FREE
        tested = wanted if isinstance(wanted, Tested) else Tested(wanted)
        bound = self.maker.attributes
        if options and isinstance(options[0], float):
            options = [*options, *filter(np.isfinite, self.maker.hints.of(tested.binds).numbers)]

        def accepted(values: Sequence[AttributeLike | None]) -> list[Attribute | None]:
            known, key = self.maker.hints.accepted, (stated, self.dialect, name, repr(values))
            if key not in known:
                made = (None if each is None else spelled(each, self.dialect) for each in values)
                known[key] = [each for each in made if passes(tested.test, each)]
            return known[key]

        fitting = [bound[tested.binds]] if tested.binds in bound else accepted(options)
        fitting = (
            fitting or accepted(others) or accepted(guesses(hints_in(tested.needs + tested.code)))
        )
        if not fitting:
            raise IrstepError(f"no {name} of {self.name} was found that is {tested.needs}")
        chosen = self.choices.pick(name, fitting, [2, *[1] * (len(fitting) - 1)])
        if tested.binds is not None:
            bound[tested.binds] = chosen
        if chosen is None:
            return None
        self.attributes[name] = chosen
        array = getattr(chosen, "array", None)
        plain = array().tolist() if array else chosen.plain
        return list(plain) if isinstance(plain, tuple) else plain
