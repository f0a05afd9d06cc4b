"""The two themes: a style for each role that text can have."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from rich.color import Color, blend_rgb
from rich.style import Style
from textual.theme import Theme

from irstep.tui.draw.scene.glyphs import to_ascii
from irstep.tui.session.rows import Text


@dataclass(frozen=True)
class Palette:
    background: str
    raised: str
    text: str
    dim: str
    line: str
    blue: str
    green: str
    red: str
    yellow: str
    purple: str
    cyan: str


PALETTES = {
    "dark": Palette(
        *("#14171d", "#2b3242", "#d8dee9", "#8a94a6", "#4d5669"),
        *("#6cb6ff", "#6fd08c", "#f47f7a", "#e3b85c", "#c9a0f5", "#5fd0d0"),
    ),
    "light": Palette(
        *("#fcfcfa", "#dfe6f2", "#22272e", "#626c7a", "#a9b1bd"),
        *("#0b62c4", "#16793a", "#c42b2b", "#8f6200", "#7a3fc2", "#0a7480"),
    ),
}
_ROLES = {
    "text": ("text", "blank"),
    "text bold": ("strong", "op"),
    "dim": ("dim", "detail", "wire", "border", "control_wire", "edge"),
    "line": ("frame",),
    "blue": ("value", "stub", "argument", "lit_wire"),
    "blue bold": ("key", "title", "selected"),
    "green": ("added", "less", "same"),
    "green bold reverse": ("put",),
    "red": ("removed",),
    "red bold": ("differs", "invalid"),
    "red bold reverse": ("cut",),
    "yellow": ("matched", "changed", "more", "notice", "unknown", "opaque", "string", "heat"),
    "purple": ("formula", "placeholder", "scope", "symbol", "frame_label"),
    "cyan": ("type", "folded", "number"),
}
_LOOKS = {ink: look.split() for look, inks in _ROLES.items() for ink in inks}
_HOTTEST = 0.45


def theme_for(name: str) -> Theme:
    colours = PALETTES[name]
    return Theme(
        f"irstep-{name}",
        primary=colours.blue,
        secondary=colours.line,
        accent=colours.blue,
        foreground=colours.text,
        background=colours.background,
        surface=colours.background,
        panel=colours.raised,
        dark=name == "dark",
    )


@dataclass(frozen=True)
class Pen:
    """Without `colour`, the cursor's row is reversed, and all else that matters has a sign."""

    theme: str
    ascii_only: bool
    colour: bool

    def text(self, text: str) -> str:
        return to_ascii(text) if self.ascii_only else text

    def style(self, text: Text, at_cursor: bool = False) -> Style:
        heat = None if text.heat is None or not self.colour else round(text.heat, 2)
        return _style(self, text.ink, heat, at_cursor)


@cache
def _style(pen: Pen, ink: str, heat: float | None, at_cursor: bool) -> Style:
    colours = PALETTES[pen.theme]
    colour, *effects = _LOOKS[ink]
    background = Color.parse(colours.raised if at_cursor else colours.background)
    if heat is not None:
        hot = Color.parse("#e8590c").get_truecolor()
        background = Color.from_triplet(blend_rgb(background.get_truecolor(), hot, _HOTTEST * heat))
        colour = "text" if colour == "dim" and heat > 0.4 else colour
    reverse = ("reverse" in effects) != (at_cursor and not pen.colour)
    return Style(
        color=getattr(colours, colour), bgcolor=background, bold="bold" in effects, reverse=reverse
    )
