"""How MLIR lays out ops, blocks and values in memory on x86-64. The probe tests all of it.

An op:     previous, next, block, location, order and counts (two words), name, attributes; then
           its operand storage, properties, successors and regions. Its results lie before it.
A block:   first use, previous, next, region, its list of ops (two words), its arguments (three).
A region:  its list of blocks (two words), its op.
A value:   first use, type and kind; for an argument then its block, index and location.
"""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Iterator
from typing import NamedTuple

_SPACE = 1 << 47
BYTES = memoryview((ctypes.c_char * _SPACE).from_address(0)).cast("B")
WORDS = BYTES.cast("Q")
"""All of this process's memory: the word at an address is `WORDS[address >> 3]`."""

_POINTER = ~7
_INLINE_RESULTS, _ARGUMENT = 6, 7
_THREE = struct.Struct("<3Q")

Argument = tuple[int, int, int]
"""A block argument's address, type and location."""
Regions = tuple[tuple[tuple[int, tuple[Argument, ...]], ...], ...]


class RawOp(NamedTuple):
    """All that an op says, as addresses. Types and attributes are unique, so equal means same."""

    name: int
    counts: tuple[int, int]
    previous: int
    next: int
    block: int
    location: int
    attributes: int
    properties: bytes
    operands: list[int]
    types: list[int]
    successors: list[int]
    regions: Regions


def word(address: int) -> int:
    return WORDS[address >> 3]


def results_of(op: int, count: int) -> list[int]:
    if count <= _INLINE_RESULTS:
        return list(range(op - 16, op - 16 - 16 * count, -16))
    last = op - 16 * _INLINE_RESULTS
    return [*range(op - 16, last - 16, -16), *range(last - 24, last - 24 * (count - 5), -24)]


def name_of(op: int) -> bytes:
    """A name holds a StringAttr, and that a StringRef after its kind and type."""
    text = word(word(op + 48) + 8)
    return BYTES[word(text + 16) : word(text + 16) + word(text + 24)].tobytes()


def users_of(value: int) -> Iterator[int]:
    """A use holds the next use, a link back, and its op."""
    use = word(value)
    while use:
        yield word(use + 16)
        use = word(use)


def result_count(op: int) -> int:
    return word(op + 32) >> 32


def owner_of(value: int) -> tuple[int, int, bool]:
    """The op or block that defines a value, the value's index there, and if it is an argument."""
    kind = word(value + 8) & 7
    if kind < _INLINE_RESULTS:
        return value + 16 * (kind + 1), kind, False
    if kind == _ARGUMENT:
        return word(value + 16), word(value + 24), True
    beyond = word(value + 16) & 0xFFFFFFFF
    return value + 24 * (beyond + 1) + 16 * _INLINE_RESULTS, beyond + _INLINE_RESULTS, False


def op_around(block: int) -> int:
    region = word(block + 24) & _POINTER if block else 0
    return region and word(region + 16)


def top_of(op: int) -> int:
    while parent := op_around(word(op + 16)):
        op = parent
    return op


def _linked(head: int) -> Iterator[int]:
    node = WORDS[(head >> 3) + 1]
    while node != head:
        yield node
        node = WORDS[(node >> 3) + 1]


class Layout:
    """Since LLVM 23 a block has a number before its list of ops, and a region a counter at its
    end. The first block of `top` tells which it is: a list's first op points back at the list."""

    def __init__(self, top: int) -> None:
        bits = word(top + 40)
        region = top + 64 + 16 * ((bits >> 55) & 1) + 8 * (bits >> 56) + 32 * (bits & 0xFFFFFFFF)
        blocks = list(_linked(region)) if (bits >> 32) & 0x7FFFFF else []
        is_older = not blocks or word(word(blocks[0] + 32)) & _POINTER == blocks[0] + 24
        self._more = 0 if is_older else 8

    def read_op(self, op: int) -> RawOp:
        at = op >> 3
        previous, following, block, location, order, bits, name, attributes = WORDS[at : at + 8]
        results, successors, regions = order >> 32, bits & 0xFFFFFFFF, (bits >> 32) & 0x7FFFFF
        at += 8
        operands = []
        if (bits >> 55) & 1:
            first = (WORDS[at + 1] >> 3) + 3
            operands = WORDS[first : first + 4 * (WORDS[at] >> 32) : 4].tolist()
            at += 2
        after = at + (bits >> 56)
        return RawOp(
            name,
            (results, regions),
            previous & _POINTER,
            following,
            block,
            location,
            attributes,
            WORDS[at:after].tobytes(),
            operands,
            [WORDS[(value >> 3) + 1] & _POINTER for value in results_of(op, results)],
            WORDS[after + 3 : after + 3 + 4 * successors : 4].tolist() if successors else [],
            self._read_regions((after + 4 * successors) << 3, regions) if regions else (),
        )

    def list_of(self, block: int) -> int:
        """What the first op of `block` has as its previous, and the last as its next."""
        return block + 32 + self._more

    def ops_in(self, block: int) -> Iterator[int]:
        return _linked(self.list_of(block))

    def arguments_of(self, block: int) -> list[int]:
        head = self.list_of(block)
        return WORDS[word(head + 16) >> 3 : word(head + 24) >> 3].tolist()

    def _read_regions(self, first: int, count: int) -> Regions:
        size = 24 + self._more
        return tuple(
            tuple((node - 8, self._read_arguments(node - 8)) for node in _linked(region))
            for region in range(first, first + size * count, size)
        )

    def _read_arguments(self, block: int) -> tuple[Argument, ...]:
        return tuple(
            (at, word(at + 8) & _POINTER, word(at + 32)) for at in self.arguments_of(block)
        )


class Wary:
    """Reads memory that may have been freed. Patterns erase ops without telling anybody, and the
    kernel answers with an error where a plain read would end the process."""

    def __init__(self) -> None:
        self._file = os.open("/proc/self/mem", os.O_RDONLY)

    def close(self) -> None:
        os.close(self._file)

    def words(self, address: int) -> tuple[int, ...]:
        """The three words at an address; zeros if it cannot be read."""
        try:
            return _THREE.unpack(os.pread(self._file, _THREE.size, address))
        except (OSError, OverflowError, struct.error):
            return 0, 0, 0

    def block_of(self, op: int) -> int:
        """The block that holds `op`; 0 if it is no op, or in none."""
        previous, following, block = self.words(op)
        is_linked = block and self.words(previous & _POINTER)[1] == op
        return block if is_linked and self.words(following)[0] & _POINTER == op else 0

    def op_around(self, block: int) -> int:
        previous, _, region = self.words(block + 8)
        is_linked = region & _POINTER and self.words(previous & _POINTER)[1] == block + 8
        return self.words(region & _POINTER)[2] if is_linked else 0
