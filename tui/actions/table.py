"""Every action with its keys. The help and the palette come from this table."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from irstep.tui.session.areas import PANES, Area
from irstep.tui.session.dialogs import Dialog
from irstep.tui.session.rows import Command, padded, row, wrapped
from irstep.tui.session.snapshot import Errand
from irstep.tui.session.state import Session

from . import (
    arranging,
    asking_why,
    auditing,
    copying,
    damage,
    looking,
    moving,
    opening,
    running,
    saving,
    stepping,
)
from .leaving import quit_app


@dataclass(frozen=True)
class Action:
    """A key is a character, or Textual's name for a key that types none."""

    keys: tuple[str, ...]
    title: str
    command: Command

    @property
    def label(self) -> str:
        arrows = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
        return " ".join(arrows.get(key, key) for key in self.keys)


def show_help(session: Session) -> None:
    screen, width = session.screen, min(session.screen.size[0] - 8, 150)
    about = "+ added   − removed   ● matched   ~ changed   ↑ ↓ an edge that leaves the view"
    if screen.focus is not Area.GRAPH:
        about = PANES[screen.pane_in(screen.focus)].help
    verdicts = "= same   ≈ edge: differs only at extremes   ≠ differs   ✗ invalid   ? unknown"
    rows = [*wrapped(width, about), *wrapped(width, verdicts)]
    count = max(1, width // 48)
    for group, actions in GROUPS.items():
        rows += [row(), row((group, "title"))]
        listed = [action for action in actions if action.title]
        tall = -(-len(listed) // count)
        for index in range(tall):
            cells = [
                ((padded(a.label, 10), "key"), (padded(a.title, width // count - 10), "text"))
                for a in listed[index::tall]
            ]
            rows.append(row(*(piece for cell in cells for piece in cell)))
    session.dialog = Dialog("Keys · ctrl+p finds any action by name", rows)


def _action(keys: str, title: str, command: Command) -> Action:
    return Action(tuple(keys.split()), title, command)


def _pane(keys: str, title: str, pane: str) -> Action:
    return _action(keys, title, partial(arranging.show_pane, pane=pane))


GROUPS: dict[str, list[Action]] = {
    "Stepping": [
        _action("n", "next step", stepping.next_step),
        _action("p", "previous step", stepping.previous_step),
        _action("c", "continue to a breakpoint or the end", stepping.run_on),
        _action("C", "run back to a breakpoint or the start", stepping.run_back),
        _action("N", "to the end of the stage", stepping.stage_end),
        _action("P", "to the start of the stage", stepping.stage_start),
        _action("A", "show all of the pass, or one step", stepping.this_pass),
        _action(":", "go to a step by number", stepping.ask_step),
        _action("space", "show before, both or after", stepping.next_view),
        _action("(", "to the step that made the op", stepping.to_maker),
        _action(")", "to the step that erases the op", stepping.to_eraser),
        _action("x", "to the first step that differs", stepping.first_bad_verdict),
        _action("b", "set or clear a breakpoint", stepping.ask_breakpoint),
    ],
    "Rules": [
        _action("r", "run a pack or a rule file", running.ask_rules),
        _action("1", "run a listed pack (1 to 9)", partial(running.run_listed, index=0)),
        *(_action(str(n), "", partial(running.run_listed, index=n - 1)) for n in range(2, 10)),
        _action("g", "build a gradient", running.ask_gradient),
        _action("v", "between forward op and gradient", looking.counterpart),
        _action("w", "why not: rules for this op", asking_why.why_not),
        _action("R", "why not: places for a rule", asking_why.ask_rule),
        _action("y", "what if: skip, disable, benefit, fire", running.ask_what_if),
        _action("B", "branches, and comparing steps", running.ask_branch),
        _action("U", "audit the rule; again: go back", auditing.audit_rule),
        _action("E", "edit the rule in $EDITOR", saving.edit_rule),
    ],
    "Moving": [
        _action("up k", "up an edge", partial(moving.move, dx=0, dy=-1)),
        _action("down j", "down an edge", partial(moving.move, dx=0, dy=1)),
        _action("left h", "to the left", partial(moving.move, dx=-1, dy=0)),
        _action("right l", "to the right", partial(moving.move, dx=1, dy=0)),
        _action("pageup", "scroll up a page", partial(moving.page, pages=-1)),
        _action("pagedown", "scroll down a page", partial(moving.page, pages=1)),
        _action("home", "scroll to the top", partial(moving.to_edge, last=False)),
        _action("end", "scroll to the end", partial(moving.to_edge, last=True)),
        _action("K", "jump to a producer", moving.to_producer),
        _action("J", "jump to a user", moving.to_user),
        _action("enter", "into a region, callee or scope", moving.enter),
        _action("backspace", "back from a jump", moving.go_back),
        _action("/", "find", moving.ask_search),
        _action(".", "next found", partial(moving.next_match, direction=1)),
        _action(",", "previous found", partial(moving.next_match, direction=-1)),
        _action("X", "to the first op that makes a NaN", moving.first_nan),
        _action("s", "pick a function or a part", opening.ask_function),
    ],
    "Looking": [
        _action("a", "show the whole function", looking.whole),
        _action("f", "focus on the op's neighbourhood", looking.focus),
        _action(">", "a wider neighbourhood", partial(looking.widen, by=1)),
        _action("<", "a narrower neighbourhood", partial(looking.widen, by=-1)),
        _action("+ =", "more detail in each box", partial(looking.zoom, by=1)),
        _action("-", "less detail in each box", partial(looking.zoom, by=-1)),
        _action("u", "unfold or fold constants", looking.toggle_constants),
        _action("z", "fold the op's name scope", looking.fold_scope),
        _action("Z", "fold or unfold all layers", looking.fold_layers),
        _action("*", "show repeated layers once", looking.fold_repeats),
        _action("M", "show or hide the minimap", looking.toggle_minimap),
        _action("H", "heat by the next cost model", looking.next_heat),
    ],
    "Panes": [
        _action("tab", "focus the next pane", partial(arranging.next_focus, by=1)),
        _action("shift+tab", "focus the previous pane", partial(arranging.next_focus, by=-1)),
        _action("]", "next tab", partial(arranging.next_tab, by=1)),
        _action("[", "previous tab", partial(arranging.next_tab, by=-1)),
        _action("m", "maximise the focused pane", arranging.maximise),
        _action("}", "make the focused pane larger", partial(arranging.resize, by=1)),
        _action("{", "make the focused pane smaller", partial(arranging.resize, by=-1)),
        _action("\\", "hide the pane, or bring all back", arranging.hide),
        _action("escape", "stop, close or deselect", arranging.escape),
        _pane("i", "inspect the op", "op"),
        _pane("t", "the IR as text", "text"),
        _action(
            "o",
            "the outline of name scopes",
            partial(arranging.show_pane, pane="outline", focus=True),
        ),
        _action("d", "the diff; again: side by side", arranging.show_diff),
        _action("T", "costliest ops; again: next model", arranging.show_table),
        _action("D", "a pair's layers by their damage", damage.show_damage),
        _pane("$", "chart of cost over the steps", "chart"),
        _action("F", "filter the steps", stepping.ask_filter),
        _action("G", "group the steps by rule", stepping.group_by_rule),
    ],
    "Files and the app": [
        _action("e", "export a picture, IR or a test", saving.ask_export),
        _action("Y", "copy the op, the diff or the witness", copying.copy),
        _action("S", "save the run", saving.ask_save),
        _action("W", "save the step's witness", saving.ask_witness),
        _action("ctrl+t", "light or dark theme", lambda session: session.errand(Errand.THEME, "")),
        _action("?", "help", show_help),
        _action("q", "quit", quit_app),
    ],
}
ACTIONS = [action for actions in GROUPS.values() for action in actions]
BY_KEY = {key: action for action in ACTIONS for key in action.keys}
