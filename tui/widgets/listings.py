"""The two panes that are Textual's own widgets: the outline's tree and the table of ops."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

from rich.text import Text as RichText
from textual.binding import Binding, BindingType
from textual.widgets import DataTable, Tree
from textual.widgets.tree import TreeNode

from irstep.tui.actions.looking import sort_by
from irstep.tui.panes import choose
from irstep.tui.session.snapshot import Page

from .inks import Pen
from .lines import Order, rich_text


class OutlineView(Tree[int]):
    """A node holds its row's index. It is closed while its scope is folded in the graph."""

    ICON_NODE, ICON_NODE_EXPANDED = "▸ ", "▾ "
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("home", "scroll_home", show=False),
        Binding("end", "scroll_end", show=False),
    ]

    def __init__(self, pane: str) -> None:
        super().__init__("", name=pane)
        self.pane = pane
        self.show_root = self.auto_expand = False
        self.guide_depth = 2
        self._shown: tuple[Page, Pen] | None = None

    def show(self, page: Page, pen: Pen, focused: bool) -> None:
        old, self._shown = self._shown, (page, pen)
        cursor = self.cursor_line
        if old is None or (old[0].lines, old[0].nesting, old[1]) != (page.lines, page.nesting, pen):
            self.clear()
            parents: list[TreeNode[int]] = [self.root]
            with self.prevent(Tree.NodeExpanded, Tree.NodeCollapsed):
                for index, line in page.lines.items():
                    depth, folded = page.nesting[index] if page.nesting else (0, False)
                    label, opens = rich_text(line, pen), bool(page.nesting)
                    node = parents[depth].add(label, index, expand=not folded, allow_expand=opens)
                    parents[depth + 1 :] = [node]
        if old is None or old[0].subject != page.subject:
            cursor = page.follow or 0
        if cursor != self.cursor_line or old is None:
            self.move_cursor_to_line(max(0, min(cursor, page.total - 1)))

    def on_tree_node_selected(self, event: Tree.NodeSelected[int]) -> None:
        self._choose(event.node)

    def on_tree_node_collapsed(self, event: Tree.NodeCollapsed[int]) -> None:
        self._choose(event.node)

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[int]) -> None:
        self._choose(event.node)

    def _choose(self, node: TreeNode[int]) -> None:
        if node.data is not None:
            self.post_message(Order(partial(choose, pane=self.pane, index=node.data)))


class TableView(DataTable[RichText]):
    """Each piece of a row is a cell."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("home", "scroll_top", show=False),
        Binding("end", "scroll_bottom", show=False),
    ]

    def __init__(self, pane: str) -> None:
        super().__init__(name=pane, cursor_type="row", cursor_foreground_priority="renderable")
        self.pane = pane
        self._shown: tuple[Page, Pen] | None = None

    def show(self, page: Page, pen: Pen, focused: bool) -> None:
        if self._shown != (page, pen):
            self._shown = page, pen
            self.clear(columns=True)
            for head in page.heads:
                self.add_column(rich_text((head,), pen), key=head.text.strip(" ▾"))
            self.add_rows([rich_text((t,), pen) for t in line] for line in page.lines.values())

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        self.post_message(Order(partial(choose, pane=self.pane, index=event.cursor_row)))

    def on_data_table_header_selected(self, event: DataTable.HeaderSelected) -> None:
        self.post_message(Order(partial(sort_by, model=str(event.column_key.value))))
