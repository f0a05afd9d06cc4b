"""A snapshot: all that the screen shows at one moment. It is immutable and holds no IR."""

from __future__ import annotations

import enum
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from .rows import Text

Line = tuple[Text, ...]


@dataclass(frozen=True)
class Page:
    """A pane's rows by index: all `total` of them, or those near the ones in sight. Whenever
    `subject` changes, the cursor goes to `follow`. `Content` tells the rest."""

    lines: Mapping[int, Line]
    total: int
    follow: int | None
    subject: Hashable
    live: bool
    note: str
    quiet: bool
    heads: Line
    nesting: tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class Drawing:
    """The graph's rows in sight. They start at `corner` in a sheet of about `extent` cells."""

    title: Line
    note: str
    lines: tuple[Line, ...]
    corner: tuple[int, int]
    extent: tuple[int, int]
    minimap: tuple[Line, ...] | None


class Form(enum.Enum):
    """What a dialog wants of the user."""

    TYPE = "type"
    PATH = "path"
    PICK = "pick"
    READ = "read"


@dataclass(frozen=True)
class Question:
    """An open dialog. What was typed in dialogs of the same title is its history."""

    number: int
    form: Form
    title: str
    lines: tuple[Line, ...]
    text: str


@dataclass(frozen=True, eq=False)
class Notice:
    """Words to show once. The same words said again are another notice."""

    text: str
    ink: str


@dataclass(frozen=True)
class Snapshot:
    """Only the panes in `pages` show. `hints` holds the keys that apply now, and `served`
    counts the commands that have been carried out."""

    header: Line
    drawing: Drawing | None
    pages: Mapping[str, Page]
    focus: str
    maximised: bool
    hints: frozenset[str]
    question: Question | None
    notice: Notice | None
    problem: str | None
    progress: str | None
    served: int
    is_pair: bool = False


class Errand(enum.Enum):
    """What only the screen can do."""

    QUIT = "quit"
    THEME = "theme"
    EDIT = "edit"
    COPY = "copy"
    RESIZE = "resize"
