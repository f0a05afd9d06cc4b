"""Ops, values, blocks and regions.

Anything may read these. Once an op is in a module, only `edits` changes it.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Protocol, TypeAlias

from .attributes import Attribute, Plain, SymbolAttr
from .location import Location
from .traits import FUNCTION_DIALECTS, Trait
from .types import FunctionType, Type

if TYPE_CHECKING:
    from .build import Operand

Attributes: TypeAlias = Mapping[str, Attribute]

NO_ATTRIBUTES: Attributes = MappingProxyType({})
WHOLE_PROPERTIES = "(properties)"
"""The name under which an op keeps properties that are not a dictionary."""
DISCARDABLE = " (discardable)"
"""What ends the name of a plain attribute, where the op has a property of that name too."""
_NO_NAMES: frozenset[str] = frozenset()
_FUNCTIONS = Trait.FUNCTION.ops
_ORDER_GAP = 1 << 20
_FEW_OPERANDS = 16
_MANY_OPERANDS = 256
_ids = itertools.count()
by_id = attrgetter("id")


class Value:
    """An op's result or a block's argument. `name` is as printed: `%12`, `%y`, `%18#2`.

    `+ - * /` build ops; see `build.arithmetic`.
    """

    __slots__ = ("_users", "index", "location", "name", "owner", "type")
    # Makes `array * value` call __rmul__ once, not once for each element.
    __array_ufunc__ = None

    def __init__(self, type_: Type, owner: Op | Block, index: int, name: str = "") -> None:
        self.type = type_
        self.owner = owner
        self.index = index
        self.name = name
        self.location: Location | None = None
        self._users: dict[Op, set[int] | None] = {}
        """For a user with many operands, its places among them."""

    @property
    def op(self) -> Op | None:
        """The op that gives this value; None for a block's argument."""
        return self.owner if isinstance(self.owner, Op) else None

    @property
    def block(self) -> Block | None:
        return self.owner.block if isinstance(self.owner, Op) else self.owner

    @property
    def users(self) -> list[Op]:
        """The ops that use this value, oldest first.

        The order depends on nothing but who the users are, so undoing an edit restores it.
        """
        return sorted(self._users, key=by_id) if len(self._users) > 1 else list(self._users)

    @property
    def uses(self) -> list[tuple[Op, int]]:
        """Each user with the operand number at which it takes this value."""
        return [(user, index) for user in self.users for index in self.places_in(user)]

    def places_in(self, user: Op) -> list[int]:
        """The operand numbers at which `user` takes this value."""
        if places := self._users.get(user):
            return sorted(places)
        return [index for index, operand in enumerate(user.operands) if operand is self]

    @property
    def user_count(self) -> int:
        return len(self._users)

    @property
    def has_one_use(self) -> bool:
        return len(self._users) == 1 and len(self.places_in(next(iter(self._users)))) == 1

    def is_used_by(self, op: Op) -> bool:
        return op in self._users

    def __repr__(self) -> str:
        return f"{self.name or '%new'}: {self.type}"

    def __add__(self, other: Operand) -> Value:
        return _arithmetic("+", self, other)

    def __radd__(self, other: Operand) -> Value:
        return _arithmetic("+", other, self)

    def __sub__(self, other: Operand) -> Value:
        return _arithmetic("-", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return _arithmetic("-", other, self)

    def __mul__(self, other: Operand) -> Value:
        return _arithmetic("*", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return _arithmetic("*", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return _arithmetic("/", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return _arithmetic("/", other, self)

    def __neg__(self) -> Value:
        return _arithmetic("neg", self)


def _arithmetic(sign: str, *operands: Operand) -> Value:
    # Imported late: building needs the op definitions and NumPy, which reading does not.
    from .build import arithmetic

    return arithmetic(sign, *operands)


class Spelling(Protocol):
    """How an op was written, when not in the generic form. The printer knows each kind."""

    @property
    def opaque(self) -> bool:
        """Whether the syntax was not understood, so that the op is kept as text."""


class _UsualSpelling:
    opaque = False


USUAL_SPELLING: Spelling = _UsualSpelling()
"""For a new op: the printer takes the custom form that is registered for its name."""


class Op:
    """One operation. `id` is unique and grows with age.

    `attributes` holds properties and plain attributes alike, and is shared between ops, so it
    is replaced and never changed. `properties` names those that print inside `<{…}>`.
    `offset` is where the op stands in its module's source; None for an op made later.
    """

    __slots__ = (
        "_order",
        "attributes",
        "block",
        "id",
        "location",
        "name",
        "next",
        "offset",
        "operands",
        "previous",
        "properties",
        "regions",
        "results",
        "spelling",
        "successors",
    )

    def __init__(
        self,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        attributes: Attributes = NO_ATTRIBUTES,
        *,
        properties: frozenset[str] = _NO_NAMES,
        regions: Iterable[Region] = (),
        successors: Iterable[Block] = (),
        location: Location | None = None,
        spelling: Spelling | None = None,
    ) -> None:
        self.id = next(_ids)
        self.name = name
        self.operands = tuple(operands)
        self.results: tuple[Value, ...] = ()
        if result_types:
            self.results = tuple([Value(t, self, n) for n, t in enumerate(result_types)])
        self.attributes = attributes
        self.properties = properties
        self.regions = tuple(regions)
        self.successors = tuple(successors)
        self.location = location
        self.spelling = spelling
        self.offset: int | None = None
        self.block: Block | None = None
        self.previous: Op | None = None
        self.next: Op | None = None
        self._order = 0
        for region in self.regions:
            region.op = self

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0]

    @property
    def role(self) -> str:
        """The op's name or, if it is another dialect's module, function, call or return by its
        shape, the name of MLIR's own."""
        name = self.name
        if self.regions:
            if len(self.regions) > 1 or self.operands or self.results:
                return name
            if "sym_name" in self.attributes and isinstance(
                self.attr("function_type"), FunctionType
            ):
                return name if name in Trait.DATAFLOW.ops else "func.func"
            is_module = name.endswith(".module") and self.has_body and not self.body.arguments
            return "builtin.module" if is_module else name
        if "callee" in self.attributes and name.lower().endswith("call"):
            return "func.call" if isinstance(self.attributes["callee"], SymbolAttr) else name
        is_end = self.next is None and not (self.results or self.successors or self.opaque)
        return "func.return" if is_end and self._returns() else name

    def _returns(self) -> bool:
        function = self.parent
        if function is None or function.dialect != self.dialect or function.role != "func.func":
            return False
        is_named = "return" in self.name.lower()
        if self.dialect in FUNCTION_DIALECTS:
            return is_named
        signature, types = function.attr("function_type"), tuple(v.type for v in self.operands)
        fits = isinstance(signature, FunctionType) and signature.results == types
        return fits and (is_named or bool(types))

    @property
    def opaque(self) -> bool:
        return self.spelling is not None and self.spelling.opaque

    @property
    def result(self) -> Value:
        """The first result."""
        return self.results[0]

    @property
    def parent(self) -> Op | None:
        region = self.block.region if self.block else None
        return region.op if region else None

    @property
    def top(self) -> Op:
        """The outermost op around this one: the module's, unless this one is detached."""
        op = self
        while op.block and op.block.region and op.block.region.op:
            op = op.block.region.op
        return op

    @property
    def function(self) -> Op | None:
        """The function that this op is or is in."""
        op: Op | None = self
        while op is not None and not (
            op.regions and (op.name in _FUNCTIONS or op.role in _FUNCTIONS)
        ):
            op = op.parent
        return op

    @property
    def symbol(self) -> str | None:
        """The name that `@name` refers to this op by."""
        name = self.attr("sym_name")
        return name if isinstance(name, str) else None

    @property
    def value_key(self) -> str:
        """The name of the attribute in which a constant holds its value."""
        if self.name in Trait.GLOBAL_BUFFER.ops:
            return "initial_value"
        return "values" if "values" in self.attributes and self.dialect == "tosa" else "value"

    @property
    def has_body(self) -> bool:
        return bool(self.regions and self.regions[0].blocks)

    @property
    def body(self) -> Block:
        """The first block of the first region."""
        return self.regions[0].blocks[0]

    def attr(self, name: str, default: Plain | None = None) -> Plain | None:
        """An attribute as Python data."""
        attribute = self.attributes.get(name)
        return default if attribute is None else attribute.plain

    def walk(self) -> Iterator[Op]:
        """This op and all within it, in the order of the text."""
        yield self
        stack = [self.children()] if self.regions else []
        while stack:
            for op in stack[-1]:
                yield op
                if op.regions:
                    stack.append(op.children())
                    break
            else:
                stack.pop()

    def children(self) -> Iterator[Op]:
        """The ops directly inside this one."""
        return (op for region in self.regions for block in region.blocks for op in block)

    def is_before(self, other: Op) -> bool:
        """Whether this op comes before `other`, which is in the same block."""
        return self._order < other._order

    @property
    def place(self) -> tuple[int, ...]:
        """A key that sorts the ops of a module in the order of the text."""
        key: list[int] = []
        op: Op | None = self
        while op is not None and op.block is not None:
            region = op.block.region
            key.append(op._order)
            if region is not None and region.op is not None:
                key += [region.blocks.index(op.block), region.op.regions.index(region)]
            op = op.parent
        return tuple(reversed(key))

    def link(self) -> None:
        """Enter this op in its operands' use lists."""
        if len(self.operands) <= _FEW_OPERANDS:
            for operand in self.operands:
                operand._users[self] = None
            return
        places: dict[Value, set[int]] = {}
        for index, operand in enumerate(self.operands):
            places.setdefault(operand, set()).add(index)
        for operand, found in places.items():
            operand._users[self] = found

    def unlink(self) -> None:
        for operand in self.operands:
            operand._users.pop(self, None)

    def swap_operands(self, places: Sequence[int], values: Sequence[Value]) -> None:
        """It takes no longer for an op with many operands."""
        stored = _stored_operands(self)
        operands = stored if isinstance(stored, list) else list(stored)
        for place, new in zip(places, values, strict=True):
            old, operands[place] = operands[place], new
            if self not in old._users:
                continue
            held = old._users[self]
            if held is not None:
                held.discard(place)
            if not held and (held is not None or old not in operands):
                del old._users[self]
            if (taken := new._users.setdefault(self, None if held is None else set())) is not None:
                taken.add(place)
        if len(operands) > _MANY_OPERANDS:
            self.__class__ = _WideOp
            _store_operands(self, operands)
        else:
            self.operands = tuple(operands)
        self.note_change()

    @property
    def is_wide(self) -> bool:
        """Whether it has so many operands that a step must not look at them all."""
        return len(_stored_operands(self)) > _MANY_OPERANDS

    def note_change(self) -> None:
        if self.block is not None and self.block.watcher is not None:
            self.block.watcher.changed[self] = None

    def __repr__(self) -> str:
        results = ", ".join(result.name or "%new" for result in self.results)
        return f"<{results}{' = ' if results else ''}{self.name}>"


_stored_operands: Callable[[Op], tuple[Value, ...] | list[Value]] = vars(Op)["operands"].__get__
_store_operands: Callable[[Op, Sequence[Value]], None] = vars(Op)["operands"].__set__


class _WideOp(Op):
    """What a wide op becomes when it is edited. Its operands stay a list until they are next read.
    Other ops keep the plain slot, which is several times as quick to read."""

    __slots__ = ()

    @property
    def operands(self) -> tuple[Value, ...]:
        operands = _stored_operands(self)
        if isinstance(operands, list):
            self.operands = operands = tuple(operands)
        return operands

    @operands.setter
    def operands(self, operands: tuple[Value, ...]) -> None:
        _store_operands(self, operands)


class Watcher(Protocol):
    """What is kept about a block's ops. `changed` gets those that come, go or are edited."""

    changed: dict[Op, None]


class Block:
    """Arguments and a linked list of ops, so that an edit costs the same in any block."""

    __slots__ = ("arguments", "first", "label", "last", "region", "watcher")

    def __init__(self, argument_types: Iterable[Type] = (), label: str = "") -> None:
        self.arguments = [Value(t, self, index) for index, t in enumerate(argument_types)]
        self.label = label
        self.region: Region | None = None
        self.first: Op | None = None
        self.last: Op | None = None
        self.watcher: Watcher | None = None

    @property
    def parent(self) -> Op | None:
        return self.region.op if self.region else None

    def __iter__(self) -> Iterator[Op]:
        op = self.first
        while op is not None:
            yield op
            op = op.next

    def append(self, op: Op) -> Op:
        """Add `op` at the end, while building a block that is not in a module yet."""
        last = self.last
        op.block, op.previous, op.next, self.last = self, last, None, op
        if last is None:
            self.first, op._order = op, 0
        else:
            last.next, op._order = op, last._order + _ORDER_GAP
        op.link()
        if self.watcher is not None:
            op.note_change()
        return op

    def insert(self, op: Op, before: Op | None) -> None:
        if before is None:
            self.append(op)
            return
        previous = before.previous
        op.block, op.previous, op.next, before.previous = self, previous, before, op
        if previous is None:
            self.first, op._order = op, before._order - _ORDER_GAP
        else:
            previous.next = op
            _number_after(previous)
        op.link()
        op.note_change()

    def remove(self, op: Op) -> None:
        op.note_change()
        if op.previous is None:
            self.first = op.next
        else:
            op.previous.next = op.next
        if op.next is None:
            self.last = op.previous
        else:
            op.next.previous = op.previous
        op.block = op.previous = op.next = None
        op.unlink()


def _number_after(start: Op) -> None:
    """Give the op after `start` an order number, renumbering as few others as will do.

    This is Dietz and Sleator's list labelling: widen until n ops have a span of n² to share.
    """
    assert start.next is not None
    crowd, end = [start.next], start.next.next
    if end is not None and end._order - start._order > 4:
        start.next._order = (start._order + end._order) // 2
        return
    while end is not None and end._order - start._order <= (len(crowd) + 1) ** 2:
        crowd.append(end)
        end = end.next
    gap = _ORDER_GAP if end is None else (end._order - start._order) // (len(crowd) + 1)
    for index, op in enumerate(crowd, 1):
        op._order = start._order + index * gap


class Region:
    __slots__ = ("blocks", "op")

    def __init__(self, blocks: Sequence[Block] = ()) -> None:
        self.blocks = list(blocks)
        self.op: Op | None = None
        for block in self.blocks:
            block.region = self


def defined_values(op: Op) -> Iterator[Value]:
    """Every value that `op` and the ops within it define."""
    for inner in op.walk():
        yield from inner.results
        for region in inner.regions:
            for block in region.blocks:
                yield from block.arguments


def gives_value(op: Op, name: str) -> bool:
    """Whether `name` is a result of `op`, as `%3#1`, or its group of results, as `%3`."""
    return any(name in (result.name, result.name.partition("#")[0]) for result in op.results)


def captured_values(op: Op) -> list[Value]:
    """The values from outside that `op` uses: its operands, then those of ops within it."""
    if not op.regions:
        return list(dict.fromkeys(op.operands))
    inside = set(defined_values(op))
    used = (value for inner in op.walk() for value in inner.operands if value not in inside)
    return list(dict.fromkeys(used))


def clone(op: Op, mapping: dict[Value, Value]) -> Op:
    """A detached copy of `op` with the same names. `mapping` gives new operands for old, and
    learns the copy's values."""
    copy = _clone_shell(op, mapping, {})
    # Operands are set last, since in a graph region a use may come before its definition.
    for old, new in zip(op.walk(), copy.walk(), strict=True):
        new.operands = tuple(mapping.get(value, value) for value in old.operands)
        if new is not copy:
            new.link()
    return copy


def _clone_shell(op: Op, mapping: dict[Value, Value], blocks: dict[Block, Block]) -> Op:
    regions = []
    for region in op.regions:
        for block in region.blocks:
            blocks[block] = Block([argument.type for argument in block.arguments], block.label)
            _adopt_names(block.arguments, blocks[block].arguments, mapping)
        for block in region.blocks:
            for inner in block:
                blocks[block].append(_clone_shell(inner, mapping, blocks))
        regions.append(Region([blocks[block] for block in region.blocks]))
    copy = Op(
        op.name,
        (),
        [result.type for result in op.results],
        op.attributes,
        properties=op.properties,
        regions=regions,
        successors=[blocks.get(block, block) for block in op.successors],
        location=op.location,
        spelling=op.spelling,
    )
    _adopt_names(op.results, copy.results, mapping)
    return copy


def _adopt_names(old: Sequence[Value], new: Sequence[Value], mapping: dict[Value, Value]) -> None:
    for original, copy in zip(old, new, strict=True):
        copy.name, copy.location = original.name, original.location
        mapping[original] = copy
