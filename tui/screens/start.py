"""`irstep` with no argument: picks a recent file, a demo or any file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import DirectoryTree, Footer, Static

from irstep.tui.remembering import RECENT, recall
from irstep.tui.session.rows import padded, plain, row
from irstep.tui.widgets.lines import rich_text
from irstep.tui.widgets.prompts import Completer, Picker

from .themed import Themed


class Files(DirectoryTree):
    ICON_NODE, ICON_NODE_EXPANDED, ICON_FILE = "▸ ", "▾ ", "  "

    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        return (path for path in paths if path.name[0] != "." and path.name.isprintable())


class Start(Themed[Sequence[str]]):
    """Ends with the words of a command line. `demos` holds each one's sentence and words, and
    `problem` tells why the last choice could not be opened."""

    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "focus_next", "list or files", priority=True),
        Binding("ctrl+o", "open_folder", "open the folder of dumps"),
        Binding("escape,ctrl+c", "quit", "quit", priority=True),
    ]

    def __init__(
        self,
        demos: Mapping[str, tuple[str, Sequence[str]]],
        problem: str | None,
        ascii_only: bool,
        theme: str,
    ) -> None:
        super().__init__(ascii_only, theme)
        self._problem = problem
        recent = [Path(name) for name in recall(RECENT) if os.access(name, os.R_OK)][:9]
        self._choices = [*([str(path)] for path in recent), *(words for _, words in demos.values())]
        self._lines = [
            row(("recent ", "key"), padded(path.name, 27), (f" {path.parent}", "dim")).texts
            for path in recent
        ] + [
            row(("demo   ", "scope"), padded(name, 19), (f" {about}", "dim")).texts
            for name, (about, _) in demos.items()
        ]

    def compose(self) -> ComposeResult:
        title = row((" irstep", "key"), (" · open a model, a pass dump or a saved run", "dim"))
        yield Static(rich_text(title.texts, self.pen), id="header")
        with Horizontal(id="start"):
            with Vertical(id="choices") as box:
                box.border_title = "Recent files and demos"
                picker = Picker(self._lines, self.pen, "filter, or type a path")
                picker.input.suggester = Completer((), is_path=True)
                yield picker
            files = Files(Path.cwd())
            files.border_title, files.guide_depth = "Files", 2
            yield files
        if self._problem:
            yield Static(plain(self._problem), markup=False, id="failure")
        yield Footer(compact=True)

    def on_picker_picked(self, event: Picker.Picked) -> None:
        if isinstance(event.choice, int):
            self.exit(self._choices[event.choice])
        elif event.choice.strip():
            self.exit([str(Path(event.choice.strip()).expanduser().absolute())])

    def on_directory_tree_file_selected(self, event: DirectoryTree.FileSelected) -> None:
        self.exit([str(event.path)])

    def action_open_folder(self) -> None:
        node = self.query_one(Files).cursor_node
        if node is not None and node.data is not None:
            self.exit([str(node.data.path)])
