"""Text as terminal cells: its width, cutting it to fit, and its ASCII stand-in."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from rich.cells import get_character_cell_size as char_width

from irstep.ir.errors import printable

_SIGNS = {
    "-": "−–—",
    "*": "●•★◆■✱",
    ".": "·…⋯⋅╌┄▁▂░",
    ":": "╎┆⋮▃▄▒",
    ",": "┈┉",
    ";": "┊┋",
    "=": "━═▅▆≡",
    "#": "┃║▇█▓≠",
    "|": "▏▎▍▌▋▊▉▐▕‖∥",
    "^": "↑▲△▴⇧⌃",
    "v": "↓▼▽▾✓✔√∨",
    ">": "→▶▷▸►›»⟩≥↳⇒⭘",
    "<": "←◀◁◂◄‹«⟨≤↵⏎",
    "x": "×✗✘✕",
    "~": "≈∼╍",
    "o": "○◌◇◯□°",
    "_": "␣",
    "S": "Σ∑",
    "d": "∂",
    "D": "Δ",
    "e": "ε",
    "u": "µμ",
    "2": "²",
    "!": "⚠╏",
    "'": "‘’′",
    '"': "“”",
    "+": "±⊞",
    " ": "\u00a0▔▀",
}
_STAND_INS = {sign: plain for plain, signs in _SIGNS.items() for sign in signs}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def cell_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(char_width, text))


def legible(text: str) -> str:
    """`text` with the characters that a terminal obeys, or that XML forbids, spelled out."""
    if text.isprintable():
        return text
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def cut(text: str, width: int) -> str:
    """`text` in at most `width` cells, ending in `…` if some of it is missing."""
    if cell_width(text) <= width:
        return text
    used = 0
    for end, char in enumerate(text):
        used += char_width(char)
        if used >= width:
            return text[:end] + "…" if width > 0 else ""
    return ""


@lru_cache(maxsize=4096)
def _stand_in(char: str) -> str:
    if char in _STAND_INS:
        return _STAND_INS[char]
    words = set(unicodedata.name(char, "").split())
    if "DRAWINGS" in words:
        upright = words & {"UP", "DOWN", "VERTICAL"}
        level = words & {"LEFT", "RIGHT", "HORIZONTAL"}
        return "+" if upright and level else "|" if upright else "-"
    if words & {"BLOCK", "QUADRANT"}:
        return "#"
    base = unicodedata.normalize("NFKD", char)[0]
    return (base if base.isascii() and base.isprintable() else "?") * char_width(char)


def to_ascii(text: str) -> str:
    """`text` in ASCII, with the same width in cells."""
    return text if text.isascii() else _NOT_ASCII.sub(lambda found: _stand_in(found[0]), text)
