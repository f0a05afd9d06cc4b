"""The themes, and in each a style for each role that text can have."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property

from rich.color import Color, blend_rgb
from rich.style import Style
from textual.color import Color as ThemeColor
from textual.theme import Theme

from irstep.tui.draw.scene.glyphs import to_ascii
from irstep.tui.session.rows import Text


@dataclass(frozen=True)
class Palette:
    background: str
    bar: str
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
        *("#14171d", "#222834", "#2f3a52", "#d8dee9", "#8a94a6", "#4d5669"),
        *("#6cb6ff", "#6fd08c", "#f47f7a", "#e3b85c", "#c9a0f5", "#5fd0d0"),
    ),
    "light": Palette(
        *("#fcfcfa", "#e9ecf1", "#d3def2", "#22272e", "#626c7a", "#a9b1bd"),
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
    "blue bold reverse": ("focus",),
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
    cursors = ("block-cursor", "block-cursor-blurred")
    return Theme(
        f"irstep-{name}",
        primary=colours.blue,
        secondary=colours.purple,
        accent=colours.blue,
        success=colours.green,
        warning=colours.yellow,
        error=colours.red,
        foreground=colours.text,
        background=colours.background,
        surface=colours.background,
        panel=colours.bar,
        dark=name == "dark",
        variables={
            **{f"{cursor}-background": colours.raised for cursor in cursors},
            **{f"{cursor}-foreground": colours.text for cursor in cursors},
            **{f"{cursor}-text-style": "bold" for cursor in cursors},
        },
    )


_DERIVED: dict[str, Palette] = {f"irstep-{name}": colours for name, colours in PALETTES.items()}


def palette_of(theme: Theme) -> Palette:
    """For Textual's own themes, from their colours."""
    if theme.name not in _DERIVED:
        colours = theme.to_color_system().generate()
        back, text = (ThemeColor.parse(colours[name]) for name in ("background", "foreground"))
        roles = ("primary", "success", "error", "warning", "secondary", "accent")
        _DERIVED[theme.name] = Palette(
            back.hex6,
            ThemeColor.parse(colours["panel"]).hex6,
            *(back.blend(text, share).hex6 for share in (0.18, 1, 0.65, 0.3)),
            *(ThemeColor.parse(colours[f"text-{role}"]).hex6 for role in roles),
        )
    return _DERIVED[theme.name]


@dataclass(frozen=True, eq=False)
class Pen:
    """Without `colour`, the cursor's row is reversed, and all else that matters has a sign.
    `pen_for` gives the same pen each time, so that a look-up by pen is quick."""

    colours: Palette
    ascii_only: bool
    colour: bool

    @cached_property
    def on_bar(self) -> Pen:
        return replace(self, colours=replace(self.colours, background=self.colours.bar))

    def text(self, text: str) -> str:
        return to_ascii(text) if self.ascii_only else text

    def style(self, text: Text, at_cursor: bool = False) -> Style:
        heat = None if text.heat is None or not self.colour else round(text.heat, 2)
        return _style(self, text.ink, heat, at_cursor)

    def foreground(self, ink: str) -> Style:
        style = self.style(Text("", ink))
        return Style(color=style.color, bold=style.bold)


@cache
def pen_for(colours: Palette, ascii_only: bool, colour: bool) -> Pen:
    return Pen(colours, ascii_only, colour)


@cache
def _style(pen: Pen, ink: str, heat: float | None, at_cursor: bool) -> Style:
    colours = pen.colours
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
