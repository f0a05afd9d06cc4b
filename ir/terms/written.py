"""The base of types and attributes that have several spellings."""

from __future__ import annotations

from functools import cached_property
from typing import Self


class Written:
    """Compares by value, and prints as it was read. One that is built, also by
    `dataclasses.replace`, prints as MLIR would."""

    def spell(self) -> str:
        raise NotImplementedError

    @cached_property
    def text(self) -> str:
        return self.spell()

    def written_as(self, text: str) -> Self:
        vars(self)["text"] = text
        return self

    def __str__(self) -> str:
        return self.text
