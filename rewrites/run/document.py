"""A document: what an INPUT holds, as a list of parts that are each read when asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irstep.ir.errors import IrstepError, counted
from irstep.ir.module import Module
from irstep.rewrites.readers.part import Part
from irstep.rewrites.readers.registry import Input, read
from irstep.rewrites.replay.dumps.generic import OptTool


@dataclass(frozen=True)
class Document:
    path: str
    parts: Sequence[Part]

    @property
    def name(self) -> str:
        return "<stdin>" if self.path == "-" else Path(self.path).name or self.path

    def numbers(self, part: int | None) -> list[int]:
        """The parts that `--part` leaves, numbered from 1."""
        if part is None:
            return list(range(1, len(self.parts) + 1))
        if not 1 <= part <= len(self.parts):
            count = counted(len(self.parts), "part")
            raise IrstepError(f"--part {part}: {self.name} has {count}, counted from 1")
        return [part]

    def choose(self, part: int | None, function: str | None) -> tuple[int, Module]:
        """The one part that `--part` and `--func` leave, and its module."""
        numbers = self.numbers(part)
        numbers = [number for number in numbers if self.parts[number - 1].is_default] or numbers
        if len(numbers) == 1:
            return numbers[0], self.parts[numbers[0] - 1].load()
        found, errors = [], []
        for number in numbers:
            try:
                module = self.parts[number - 1].load()
            except IrstepError as error:
                if self.parts[number - 1].may_define(function):
                    errors.append(error)
                continue
            if has_function(module, function) if function else module.op.body.first:
                found.append((number, module))
        if len(found) == 1 and not errors:
            return found[0]
        if errors and (not found or (function and len(found) == 1)):
            raise errors[0]
        if not found:
            raise IrstepError(f"no part of {self.name} has a function {function or 'at all'}")
        listed = ", ".join(str(number) for number, _ in found[:12])
        if len(found) > 12:
            listed += ", …"
        has = f"has {function} in the parts {listed}" if function else f"has {len(numbers)} parts"
        raise IrstepError(f"{self.name} {has}: choose one with --part")


def has_function(module: Module, name: str | None) -> bool:
    return name is None or any(op.symbol == name.removeprefix("@") for op in module.functions)


def open_document(path: str, python: str | None = None, opt: str | None = None) -> Document:
    return Document(path, read(Input(path, python, None if opt is None else OptTool(opt))))
