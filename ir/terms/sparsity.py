"""Where the stored elements of one of LiteRT's sparse constants lie."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.ir.attributes import Attribute

from .written import Written


@dataclass(frozen=True)
class Level:
    """One axis, in the order of storage. A dense one holds all of its `size` places. In another,
    entry i of the level above holds the places `indices[segments[i] : segments[i + 1]]`."""

    is_dense: bool
    size: int
    segments: tuple[int, ...]
    indices: tuple[int, ...]

    def __str__(self) -> str:
        return (
            f"<format = {'DENSE' if self.is_dense else 'SPARSE_CSR'}, dense_size = {self.size}, "
            f"segments = {list(self.segments)}, indices = {list(self.indices)}>"
        )


@dataclass(frozen=True)
class Sparsity(Written, Attribute):
    """`order` gives each level's axis. Axis `rank + i` counts within the blocks into which axis
    `blocked[i]` is cut."""

    order: tuple[int, ...]
    blocked: tuple[int, ...]
    levels: tuple[Level, ...]

    def spell(self) -> str:
        return (
            f"#tfl.sparsity_parameter<traversal_order = {list(self.order)}, "
            f"block_map = {list(self.blocked)}, dim_metadata = {', '.join(map(str, self.levels))}>"
        )
