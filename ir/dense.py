"""Tensor constants. The text is kept as read, and decoded only when values are asked for."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from .attributes import Attribute
from .errors import ValuesUnknownError
from .hex_span import HexSpan
from .types import Type

if TYPE_CHECKING:
    from .elements import Array


class ElementsAttr(Attribute):
    """The base of `dense`, `dense_resource` and `sparse` constants."""

    type: Type

    @property
    def elided(self) -> bool:
        return False

    def array(self) -> Array:
        """The values, read-only. A splat is a broadcast view and takes no memory."""
        raise NotImplementedError

    @cached_property
    def splat(self) -> Array | None:
        """The one element, if all are the same to the bit."""
        from .elements import compact

        values = compact(self.array())
        return None if values.ndim else values

    def brief(self, limit: int = 60) -> str:
        """The attribute's text, with a long literal cut short."""
        return str(self)


class DenseAttr(ElementsAttr):
    """`dense<…> : type`, made from its literal, from an array, or from what gives the array."""

    def __init__(self, type_: Type, content: str | HexSpan | Array | Callable[[], Array]) -> None:
        self.type = type_
        self._content = content

    @cached_property
    def literal(self) -> str:
        return "".join(self.pieces())

    def pieces(self) -> Iterator[str]:
        """The literal, a little at a time."""
        if isinstance(self._content, str):
            return iter([self._content])
        if isinstance(self._content, HexSpan):
            return self._content.pieces()
        from .dense_text import encoded

        return encoded(self._array, self.type.element)

    @cached_property
    def literal_digest(self) -> bytes:
        """Equal for equal literals, which it does not decode."""
        digest = hashlib.blake2b()
        for piece in self.pieces():
            digest.update(piece.encode(errors="surrogatepass"))
        return digest.digest()

    @cached_property
    def _array(self) -> Array:
        if not isinstance(self._content, str | HexSpan):
            return self._content() if callable(self._content) else self._content
        from .dense_text import decode

        return decode(self._content, self.type)

    def array(self) -> Array:
        return self._array

    @cached_property
    def digest(self) -> bytes:
        """Equal for equal values, however they were spelled."""
        from .elements import bytes_of

        try:
            values = self.array() if self.splat is None else self.splat
        except ValuesUnknownError:
            return self.literal_digest
        data = repr(values.tolist()).encode() if values.dtype == object else bytes_of(values)
        return hashlib.blake2b(data).digest()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DenseAttr):
            return NotImplemented
        if self.type != other.type:
            return False
        as_text = all(isinstance(each._content, str | HexSpan) for each in (self, other))
        is_spelled_alike = as_text and self.literal_digest == other.literal_digest
        return is_spelled_alike or self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.type)

    def brief(self, limit: int = 60) -> str:
        literal = "".join(islice(self.pieces(), 2))
        return f"dense<{literal if len(literal) <= limit else literal[:limit] + '…'}> : {self.type}"

    def __str__(self) -> str:
        return f"dense<{self.literal}> : {self.type}"

    def __repr__(self) -> str:
        return self.brief()


@dataclass(frozen=True)
class ResourceAttr(ElementsAttr):
    """`dense_resource<name> : type`. `blobs` is the file's table of hex blobs."""

    name: str
    type: Type
    blobs: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def elided(self) -> bool:
        return self.name.strip('"') not in self.blobs

    def array(self) -> Array:
        if self.elided:
            raise ValuesUnknownError(f"the values of this {self.type} constant were elided")
        from .dense_text import decode

        # After "0x", a blob opens with four bytes that give its alignment.
        digits = self.blobs[self.name.strip('"')][10:]
        return decode(f'"0x{digits}"', self.type)

    def __str__(self) -> str:
        return f"dense_resource<{self.name}> : {self.type}"


@dataclass(frozen=True)
class SparseAttr(ElementsAttr):
    """`sparse<indices, values> : type`."""

    literal: str
    type: Type

    def array(self) -> Array:
        from .dense_text import decode_sparse

        return decode_sparse(self.literal, self.type)

    def __str__(self) -> str:
        return f"sparse<{self.literal}> : {self.type}"
