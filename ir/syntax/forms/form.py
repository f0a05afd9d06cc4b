"""What a custom form is: a way to read an op and to write it back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...core import Op, Region

if TYPE_CHECKING:
    from ..draft import Draft
    from ..parser import Parser
    from ..printer import Printer


@dataclass(frozen=True)
class Body:
    """A region within a statement. Without `header`, the form has shown the entry block's
    arguments itself; without `terminator`, the last op is implied."""

    region: Region
    header: bool = True
    terminator: bool = True


Piece = str | Body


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


def register(form: Form, *names: str) -> None:
    FORMS.update(dict.fromkeys(names, form))
