"""The dialogs: a line to type, a list to filter and pick from, and a text to read."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from irstep.tui.draw.scene.glyphs import cell_width
from irstep.tui.remembering import recall, remember
from irstep.tui.session.dialogs import answer
from irstep.tui.session.rows import Text, plain, width_of
from irstep.tui.session.snapshot import Form, Question
from irstep.tui.widgets.inks import Pen
from irstep.tui.widgets.lines import Order, rich_text
from irstep.tui.widgets.prompts import Picker, Prompt


class Asking(ModalScreen[None], inherit_bindings=False):
    """It stays up until a snapshot comes without its question."""

    KEYS = "esc"

    def __init__(self, question: Question, pen: Pen) -> None:
        super().__init__()
        self.question, self.pen = question, pen

    def compose(self) -> ComposeResult:
        question = self.question
        widest = max(map(width_of, question.lines[:200]), default=0)
        with Vertical(classes="dialog") as box:
            box.styles.width = max(60, widest + 8, cell_width(question.title) + 8)
            box.border_title, box.border_subtitle = Content(plain(question.title)), self.KEYS
            yield from self.body()

    def body(self) -> ComposeResult:
        texts = (text for line in self.question.lines for text in (Text("\n"), *line))
        with VerticalScroll():
            yield Static(rich_text(tuple(texts)[1:], self.pen))

    def reply(self, reply: int | str | None) -> None:
        self.post_message(Order(partial(answer, number=self.question.number, reply=reply)))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.reply(None)


class Ask(Asking):
    KEYS = "↑↓ history · tab completes · enter · esc"

    def body(self) -> ComposeResult:
        question = self.question
        yield Prompt(question.text, recall(question.title), question.form is Form.PATH)
        for line in question.lines:
            yield Static(rich_text(line, self.pen))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        remember(self.question.title, event.value.strip())
        self.reply(event.value)


class Pick(Asking):
    KEYS = "type to filter · enter · esc"

    def body(self) -> ComposeResult:
        yield Picker(self.question.lines, self.pen)

    def on_picker_picked(self, event: Picker.Picked) -> None:
        self.reply(event.choice)


class Read(Asking):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,question_mark,enter", "close"),
        Binding("j,tab", "scroll(1)"),
        Binding("k,shift+tab", "scroll(-1)"),
    ]

    def action_close(self) -> None:
        self.reply(None)

    def action_scroll(self, by: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=by, animate=False)


def screen_for(question: Question, pen: Pen) -> Asking:
    return {Form.PICK: Pick, Form.READ: Read}.get(question.form, Ask)(question, pen)
