"""Types. They are immutable, compare by value and print as MLIR prints them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

Dim = int | None
"""The size of one dimension; None is `?`."""
Shape = tuple[Dim, ...]

_INTEGER = re.compile(r"[su]?i(\d+)")
_FLOAT = re.compile(r"[bt]?f(\d+)(E\d+M\d+\w*)?")


class Type:
    """The base of all types. Any type answers `shape` and `element`, as a scalar would."""

    @property
    def shape(self) -> Shape | None:
        """The dimensions; None when unranked."""
        return ()

    @property
    def element(self) -> Type:
        return self

    @property
    def stored_as(self) -> Type:
        """The type itself, or a quantized type's integers."""
        return self

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @cached_property
    def static_shape(self) -> tuple[int, ...] | None:
        """The dimensions, if all are known."""
        if self.shape is None or None in self.shape:
            return None
        return tuple(dim for dim in self.shape if dim is not None)

    @cached_property
    def size(self) -> int | None:
        """The number of elements, if known."""
        shape = self.static_shape
        return None if shape is None else math.prod(shape)

    @cached_property
    def is_float(self) -> bool:
        """Whether the elements are real floating-point numbers."""
        element = self.element
        return isinstance(element, ScalarType) and _FLOAT.fullmatch(element.name) is not None

    @cached_property
    def is_quantized(self) -> bool:
        """Whether the elements are of any quantized type, so that their array holds storage."""
        element = self.element
        if isinstance(element, TextType):
            return element.text.startswith(("!quant.", "!tf_type.q"))
        return element is not self and element.is_quantized

    @cached_property
    def is_integer(self) -> bool:
        """Whether the elements are integers; i1 and index count."""
        element = self.element
        if not isinstance(element, ScalarType):
            return False
        return element.name == "index" or _INTEGER.fullmatch(element.name) is not None


@dataclass(frozen=True)
class ScalarType(Type):
    """A type that is one word: `f32`, `bf16`, `i1`, `ui8`, `index`, `none`."""

    name: str

    @cached_property
    def bits(self) -> int | None:
        found = _INTEGER.fullmatch(self.name) or _FLOAT.fullmatch(self.name)
        return int(found.group(1)) if found else 64 if self.name == "index" else None

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class ComplexType(Type):
    part: Type

    def __str__(self) -> str:
        return f"complex<{self.part}>"


@dataclass(frozen=True)
class TensorType(Type):
    dims: Shape | None
    of: Type
    encoding: str | None = None

    @property
    def shape(self) -> Shape | None:
        return self.dims

    @property
    def element(self) -> Type:
        return self.of

    @cached_property
    def _text(self) -> str:
        encoding = f", {self.encoding}" if self.encoding else ""
        return f"tensor<{dims_text(self.dims)}{self.of}{encoding}>"

    @cached_property
    def _hash(self) -> int:
        return hash((self.dims, self.of))

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class VectorType(Type):
    """The axes in `scalable` are a multiple of their `dims` that only the machine knows."""

    dims: tuple[int, ...]
    of: Type
    scalable: tuple[int, ...] = ()

    @cached_property
    def shape(self) -> Shape:
        return tuple(None if n in self.scalable else dim for n, dim in enumerate(self.dims))

    @property
    def element(self) -> Type:
        return self.of

    def __str__(self) -> str:
        dims = (f"[{d}]x" if n in self.scalable else f"{d}x" for n, d in enumerate(self.dims))
        return f"vector<{''.join(dims)}{self.of}>"


@dataclass(frozen=True)
class TosaShapeType(Type):
    """A list of `length` sizes."""

    length: int

    @property
    def shape(self) -> Shape:
        return (self.length,)

    @property
    def element(self) -> Type:
        return INDEX

    def __str__(self) -> str:
        return f"!tosa.shape<{self.length}>"


@dataclass(frozen=True)
class TupleType(Type):
    members: tuple[Type, ...]

    def __str__(self) -> str:
        return f"tuple<{join_types(self.members)}>"


@dataclass(frozen=True)
class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({join_types(self.inputs)}) -> {result_types_text(self.results)}"


@dataclass(frozen=True)
class HandleType(Type):
    """`!tf_type.resource` or `!tf_type.variant`, with the types of what it holds."""

    name: str
    subtypes: tuple[Type, ...] = ()

    def __str__(self) -> str:
        return f"!{self.name}<{join_types(self.subtypes)}>" if self.subtypes else f"!{self.name}"


@dataclass(frozen=True)
class TextType(Type):
    """A type kept as written: `!tf_type.string`, `!llvm.ptr`."""

    text: str

    def __str__(self) -> str:
        return self.text


F16, BF16, F32, F64 = (ScalarType(name) for name in ("f16", "bf16", "f32", "f64"))
I1, I8, I32, I64 = (ScalarType(name) for name in ("i1", "i8", "i32", "i64"))
INDEX, NONE = ScalarType("index"), ScalarType("none")
STRING = TextType("!tf_type.string")


def tensor(shape: Iterable[Dim] | None, element: Type) -> TensorType:
    """A tensor type; a shape of None is unranked."""
    dims = None if shape is None else tuple(None if d is None else int(d) for d in shape)
    return (_shared_tensor if isinstance(element, ScalarType) else TensorType)(dims, element)


_shared_tensor = lru_cache(maxsize=4096)(TensorType)
"""One object works out its text, hash and size once. It serves only elements of one word, as two
others may be equal and still be spelled apart."""


def dims_text(shape: Shape | None) -> str:
    """What stands before the element in a type: `4x?x`."""
    return "*x" if shape is None else "".join("?x" if d is None else f"{d}x" for d in shape)


def join_types(types: Iterable[Type]) -> str:
    return ", ".join(map(str, types))


def result_types_text(types: Sequence[Type]) -> str:
    """What follows `->`: one type stands bare, unless it is a function type."""
    if len(types) == 1 and not isinstance(types[0], FunctionType):
        return str(types[0])
    return f"({join_types(types)})"


def short_type(type_: Type) -> str:
    """A type as a label: `1x56x56x64xf32` without the `tensor<>`."""
    text = str(type_)
    return text[len("tensor<") : -1] if isinstance(type_, TensorType) else text


def shapes_compatible(a: Shape | None, b: Shape | None) -> bool:
    if a is None or b is None:
        return True
    return len(a) == len(b) and all(
        x is None or y is None or x == y for x, y in zip(a, b, strict=True)
    )


def compatible(a: Type, b: Type) -> bool:
    """Whether one value could have both types: they differ at most in what is unknown."""
    if isinstance(a, TensorType) and isinstance(b, TensorType):
        return shapes_compatible(a.dims, b.dims) and compatible(a.of, b.of)
    if isinstance(a, HandleType) and isinstance(b, HandleType) and a.name == b.name:
        return not a.subtypes or not b.subtypes or _all_compatible(a.subtypes, b.subtypes)
    if isinstance(a, TupleType) and isinstance(b, TupleType):
        return _all_compatible(a.members, b.members)
    return a == b


def _all_compatible(a: Sequence[Type], b: Sequence[Type]) -> bool:
    return len(a) == len(b) and all(map(compatible, a, b))


_TORCH = re.compile(r"!torch\.v?tensor<\[(?P<dims>(?:(?:\d{1,18}|\?),?\s*)*)\],\s*(?P<of>\w+)>")


def as_tensor(type_: Type) -> Type:
    """The tensor that has the shape and elements of a buffer, a vector or a torch tensor; any
    other type itself."""
    if isinstance(type_, TensorType):
        return type_
    if isinstance(type_.element, VectorType) and type_.shape is not None:
        return tensor([*type_.shape, *type_.element.shape], type_.element.of)
    if type_.element is not type_:
        return tensor(type_.shape, type_.element)
    found = _TORCH.match(type_.text) if isinstance(type_, TextType) else None
    if found is None:
        return type_
    dims = re.findall(r"\d+|\?", found["dims"])
    return tensor([None if dim == "?" else int(dim) for dim in dims], ScalarType(found["of"]))


def held_type(type_: Type) -> Type | None:
    """The type of what a resource or a list holds, if its own type says."""
    element = type_.element
    if isinstance(element, HandleType) and len(element.subtypes) == 1:
        return element.subtypes[0]
    return None
