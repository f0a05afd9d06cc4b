"""Rows of styled text. A style is named by its role, and text is never read as markup."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from irstep.tui.draw.scene.glyphs import cell_width, cut, legible

if TYPE_CHECKING:
    from .state import Session

Job: TypeAlias = Iterator[str | None]
"""Long work, in slices between which keys are served. It yields words on its progress."""
Command: TypeAlias = "Callable[[Session], Job | None]"

_WORDS = re.compile(r"\S+\s*|\s+")


class Announcement(str):
    """Progress to show at once, as the next slice of the job may be a long one."""


class Progress(str):
    """Progress of which the share that is `done` is known."""

    done: float

    def __new__(cls, words: str, done: float) -> Progress:
        progress = super().__new__(cls, words)
        progress.done = done
        return progress


class Text(NamedTuple):
    text: str
    ink: str = "text"
    heat: float | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """`command` runs on enter or a click."""

    texts: tuple[Text, ...] = ()
    command: Command | None = None


@dataclass(frozen=True)
class LazyRows:
    """Many rows, each of which is made when it comes into sight."""

    count: int
    make: Callable[[int], Row]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Row:
        return self.make(index)


@dataclass(frozen=True)
class Content:
    """What a pane holds. `follow` is the row to keep in sight, and a new `subject` takes the
    cursor back there. In a `live` pane, moving the cursor runs the row's command at once. A
    `quiet` one has nothing to say. A table has `heads`, and a tree has `nesting`: each row's
    depth, and whether it is folded."""

    rows: Sequence[Row] | LazyRows
    follow: int | None = None
    live: bool = False
    note: str = ""
    subject: Hashable = None
    quiet: bool = False
    heads: tuple[Text, ...] = ()
    nesting: tuple[tuple[int, bool], ...] = ()


Piece = str | Text | tuple[str, str]


def row(*pieces: Piece, command: Command | None = None) -> Row:
    texts = (Text(piece) if isinstance(piece, str) else Text(*piece) for piece in pieces)
    safe = (t if t.text.isprintable() else t._replace(text=plain(t.text)) for t in texts if t.text)
    return Row(tuple(safe), command)


def plain(text: str) -> str:
    return legible(text.replace("\n", " ").replace("\t", " "))


def padded(text: str, width: int, right: bool = False) -> str:
    text = cut(plain(text), max(width, 0))
    fill = " " * (width - cell_width(text))
    return fill + text if right else text + fill


def wrapped(width: int, *pieces: Piece, hang: int = 0, command: Command | None = None) -> list[Row]:
    """The pieces, broken at spaces; rows after the first are indented by `hang`."""
    hang = min(hang, width // 2)
    rows: list[list[Text]] = [[]]
    used = 0
    for text in row(*pieces).texts:
        for word in _WORDS.findall(text.text[:2000]):
            while word:
                size = cell_width(word.rstrip())
                if (
                    used + size > width
                    and used > hang
                    and (size <= width - hang or used >= width - 4)
                ):
                    rows.append([Text(" " * hang)])
                    used = hang
                head = (
                    word
                    if used + size <= width
                    else word[: max(1, (width - used) * len(word) // cell_width(word))]
                )
                word = word[len(head) :]
                head = head.rstrip() if used + cell_width(head) > width else head
                rows[-1].append(text._replace(text=head))
                used += cell_width(head)
    return [Row(tuple(texts), None if index else command) for index, texts in enumerate(rows)]


def width_of(texts: Iterable[Text]) -> int:
    return sum(cell_width(text.text) for text in texts)
