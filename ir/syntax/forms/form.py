"""What a custom form is: a way to read an op and to write it back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irstep.ir.core import Op, Region

if TYPE_CHECKING:
    from irstep.ir.syntax.draft import Draft
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer


@dataclass(frozen=True)
class Body:
    """A region within a statement. Without `header`, the form has shown the entry block's
    arguments itself; without `terminator`, the last op is implied."""

    region: Region
    header: bool = True
    terminator: bool = True


@dataclass(frozen=True)
class Break:
    """The statement goes on in a new line, `indent` columns further in."""

    indent: int = 0


Piece = str | Body | Break


class Form(ABC):
    @property
    def opaque(self) -> bool:
        return False

    @abstractmethod
    def read(self, parser: Parser, draft: Draft) -> None:
        """Read what follows the op's name, into what the generic form would give."""

    @abstractmethod
    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        """The op from its name on; None if it no longer fits the form."""


FORMS: dict[str, Form] = {}
BORROWED: dict[str, Form] = {}
"""By the last word of an op's name, the form of func or builtin that any dialect may use."""


def register(form: Form, *names: str) -> None:
    FORMS.update(dict.fromkeys(names, form))


def named(dialect: str, words: str) -> list[str]:
    """The full names of the ops in `words`, which spaces separate."""
    return [f"{dialect}.{word}" for word in words.split()]


def register_all(dialect: str, forms: Mapping[str, Form]) -> None:
    """Each key holds the names of ops within `dialect`, which spaces separate."""
    for words, form in forms.items():
        register(form, *named(dialect, words))


def read_attributes(parser: Parser, draft: Draft, inherent: Collection[str] = ()) -> None:
    """Read an optional `{…}`. The names in `inherent` are the op's properties, and as in MLIR
    they replace what the form has read before."""
    for name, value in parser.dictionary().items():
        (draft.properties if name in inherent else draft.attributes)[name] = value


def read_keyword_attributes(parser: Parser, draft: Draft, inherent: Collection[str] = ()) -> None:
    """Read an optional `attributes {…}`."""
    if parser.accept("attributes"):
        if not parser.at("{"):
            raise parser.expected("'{'")
        read_attributes(parser, draft, inherent)
