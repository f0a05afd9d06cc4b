"""Numbers the types, attributes and locations of a compilation. Each is printed once."""

from __future__ import annotations

import math
import re

from .layout import BYTES, WORDS, word
from .library import Library, Stream, scratch
from .spool import Events, Spool

_LARGE = 512
"""From this many bytes on, a constant is copied and not printed."""
_LONGEST_LOCATION = 400
_PLAIN_TENSOR = re.compile(r"tensor<((?:\d+x)*)(?:b?f|[su]?i)(8|16|32|64)>")
_RESOURCE = re.compile(r"dense_resource<(.*)> : (tensor<.*>)")
_LOCATION_PIECE = re.compile(r'("(?:[^"\\]|\\.)*")(:\d+:\d+)?')


class Terms:
    """The table in the events: a term's number is its place among them."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._numbers: dict[object, int] = {}

    def text(self, text: str) -> int:
        return self.number("text", text)

    def number(self, *event: object) -> int:
        if event not in self._numbers:
            self._numbers[event] = len(self._numbers)
            self._events.add(*event)
        return self._numbers[event]


class Printer:
    """Knows terms by their addresses, which holds for one run of a pipeline: after that the
    context may be gone, and another in its place."""

    def __init__(
        self, library: Library, stream: Stream, context: int, terms: Terms, spool: Spool
    ) -> None:
        self._library, self._stream, self._terms, self._spool = library, stream, terms, spool
        self._known: dict[int, int] = {}
        self._locations: dict[int, int] = {}
        self._memory, self._state = scratch(80)
        self._handle, self._result, flags = self._state + 64, self._state + 72, self._state + 128
        # Flags start from the tool's own command line, which may ask for elided constants.
        library.call("OpPrintingFlags", flags)
        library.call("OpPrintingFlags::enableDebugInfo", flags, True, False)
        library.call("OpPrintingFlags::elideLargeElementsAttrs", flags, 1 << 62)
        library.call("AsmState", self._state, context, flags)

    def close(self) -> None:
        self._library.call("~AsmState", self._state)

    def type(self, type_: int) -> int:
        if type_ not in self._known:
            self._known[type_] = self._terms.text(self._printed("Type::print", type_))
        return self._known[type_]

    def op_name(self, name: int) -> int:
        return self.attribute(word(name + 8))

    def location(self, location: int) -> int:
        if location not in self._locations:
            text = self._printed("Attribute::print", location)[len("loc(") : -1]
            self._locations[location] = self._terms.text(_brief(text))
        return self._locations[location]

    def properties(self, op: int, dictionary: int) -> int | None:
        """`dictionary` is any DictionaryAttr: an attribute's first word tells its kind."""
        found = self._library.call("Operation::getPropertiesAsAttribute", op)
        if not found:
            return None
        return self.dictionary(found) if word(found) == word(dictionary) else self.attribute(found)

    def dictionary(self, attribute: int) -> int:
        if -attribute not in self._known:
            start, length = self._library.span("DictionaryAttr::getValue", self._held(attribute))
            entries = WORDS[start >> 3 : (start >> 3) + 2 * length].tolist()
            self._known[-attribute] = self._terms.number("entries", *map(self.attribute, entries))
        return self._known[-attribute]

    def attribute(self, attribute: int) -> int:
        if attribute not in self._known:
            number = self._dense(attribute)
            self._known[attribute] = self._spelled(attribute) if number is None else number
        return self._known[attribute]

    def _dense(self, attribute: int) -> int | None:
        library = self._library
        if not library.holds("DenseElementsAttr::classof", attribute):
            return None
        type_ = library.call("DenseElementsAttr::getType", self._held(attribute))
        text = self._printed("Type::print", type_)
        if _size(text) < _LARGE:
            return None
        # A splat holds one element.
        return self._copied(
            text, *library.span("DenseElementsAttr::getRawData", self._held(attribute))
        )

    def _spelled(self, attribute: int) -> int:
        text = self._printed("Attribute::print", attribute)
        found, number = _RESOURCE.fullmatch(text), None
        if found and _size(found.group(2)):
            name = "DenseResourceElementsAttr::getRawHandle"
            self._library.call(name, self._result, self._held(attribute))
            # The handle leads to a key of two words, and then to the blob's start and length.
            entry = word(self._result)
            if found.group(1) != "__elided__":
                number = self._copied(found.group(2), word(entry + 16), word(entry + 24))
        return self._terms.text(text) if number is None else number

    def _copied(self, type_: str, start: int, length: int) -> int | None:
        if length != _size(type_):
            return None
        return self._terms.number("weights", type_, self._spool.keep(BYTES[start : start + length]))

    def _held(self, term: int) -> int:
        """The address of a C++ Attribute or Type, which is one word."""
        WORDS[self._handle >> 3] = term
        return self._handle

    def _printed(self, function: str, term: int) -> str:
        self._library.call(function, self._held(term), self._stream.address, self._state)
        return self._stream.take()


def _size(type_: str) -> int:
    """The bytes of a tensor that NumPy holds as MLIR does; 0 for any other type."""
    found = _PLAIN_TENSOR.fullmatch(type_)
    if found is None:
        return 0
    return math.prod(map(int, found.group(1).split("x")[:-1])) * int(found.group(2)) // 8


def _brief(location: str) -> str:
    """Fused call stacks grow exponentially. The op's name and innermost place are what is shown."""
    if len(location) <= _LONGEST_LOCATION:
        return location
    name = place = None
    for found in _LOCATION_PIECE.finditer(location):
        if found.group(2):
            place = place or found.group()
        # TensorFlow puts the op's type first, as "Conv2D:".
        elif found.group(1) != '""' and not found.group(1).endswith(':"'):
            name = name or found.group(1)
        if name and place:
            return f"{name}({place})"
    return name or place or "unknown"
