"""The arguments and results that real ops take, from the table in `signatures.txt`."""

from __future__ import annotations

import enum
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from irstep.ir.attributes import Attribute, TextAttr
from irstep.ir.errors import Source
from irstep.ir.syntax.extent import Extents
from irstep.ir.syntax.terms import Terms
from irstep.ir.terms.written import Written


class ParameterKind(enum.Enum):
    """Each value is the mark after a name in the table of signatures."""

    OPERAND = ""
    VARIADIC = "*"
    OPTIONAL_OPERAND = "?"
    ATTRIBUTE = "@"
    OPTIONAL_ATTRIBUTE = "@?"

    @property
    def is_attribute(self) -> bool:
        return "@" in self.value


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: ParameterKind
    default: Attribute | None = None

    def is_implied(self, argument: object) -> bool:
        """MLIR does not print a dialect's own attribute where it has its default."""
        return isinstance(argument, TextAttr | Written) and argument == self.default


@dataclass(frozen=True)
class Listing:
    """`same_type` is the trait SameOperandsAndResultType, and `segmented` the trait
    AttrSizedOperandSegments."""

    name: str
    parameters: tuple[Parameter, ...]
    results: tuple[ParameterKind, ...]
    same_type: bool = False
    segmented: bool = False


TABLE_FILE = "signatures.txt"
_ENTRY = re.compile(r"(\w+)([*?]|@\??|)(?:=(.+))?")


@cache
def table() -> Mapping[str, str]:
    """Each op's line of the table, by its name in `.td` files."""
    text = files(__package__).joinpath(TABLE_FILE).read_text(encoding="utf-8")
    rows = (line.partition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: rest for name, _, rest in rows}


def listing(name: str) -> Listing | None:
    if name not in table():
        return None
    arguments, _, results = table()[name].partition(" ->")
    op_name, *entries = arguments.split()
    marks = results.split()
    return Listing(
        op_name,
        tuple(map(_listed_parameter, entries)),
        tuple(ParameterKind(mark[1:]) for mark in marks if mark.startswith("_")),
        "same" in marks,
        "segmented" in marks,
    )


@cache
def _table_names() -> dict[str, str]:
    return {line.split()[0]: name for name, line in table().items()}


@cache
def listing_of(op_name: str) -> Listing | None:
    """By the op's name in the IR."""
    return listing(_table_names().get(op_name, ""))


def _listed_parameter(entry: str) -> Parameter:
    found = _ENTRY.fullmatch(entry)
    assert found is not None
    default = None
    if text := (found[3] or "").replace("~", " "):
        default = Terms(Extents(Source(TABLE_FILE, text), len(text)), 0).attribute(0, len(text))
    return Parameter(found[1], ParameterKind(found[2]), default)
