"""Goes through the parts of an input, so that a broken one does not lose the others."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.rewrites.run.document import Document, has_function


class EachPart:
    """`failed` tells afterwards whether a part could not be read; each such is reported."""

    def __init__(self, document: Document, part: int | None, function: str | None) -> None:
        self.document = document
        self.numbers = document.numbers(part)
        self.function = function
        self.failed = False

    def __iter__(self) -> Iterator[tuple[int, Module]]:
        found = False
        for number in self.numbers:
            try:
                module = self.document.parts[number - 1].load()
            except IrstepError as error:
                if len(self.numbers) == 1:
                    raise
                if self.document.parts[number - 1].may_define(self.function):
                    print(error.report(), file=sys.stderr)
                    self.failed = True
                continue
            if len(self.numbers) == 1 or has_function(module, self.function):
                found = True
                yield number, module
        if not found and not self.failed:
            raise IrstepError(f"no part of {self.document.name} has a function {self.function}")
