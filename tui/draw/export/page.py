"""The HTML page that steps through pictures. It is one file and loads nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

from irstep.tui.draw.scene.model import View

from .composition import Composition
from .svg import MONOSPACE, SIGNATURE, escape, to_svg

_DIFF_CLASSES = {"+": "added", "-": "removed"}


@dataclass(frozen=True, slots=True)
class PageSlide:
    """The HTML of one picture: its entry in the list, and what the entry shows."""

    entry: str
    body: str
    view: View


def slide(composition: Composition, file_name: str = "") -> PageSlide:
    """`file_name` is an SVG beside the page, to link to."""
    picture = composition.picture
    title = escape(picture.title)
    first_note = "".join(f"<small>{escape(note)}</small>" for note in picture.notes[:1])
    notes = "".join(f"<li>{escape(note)}</li>" for note in picture.notes)
    notes += f'<li><a href="{file_name}">{file_name}</a></li>' if file_name else ""
    diff = "".join(
        f'<div class="{_DIFF_CLASSES.get(line[:1], "kept")}">{escape(line)}</div>'
        for line in picture.diff
    )
    first_note += "".join(f"<small>{escape(line)}</small>" for line in picture.finding[:1])
    finding = "\n".join(map(escape, picture.finding))
    finding = f'<pre class="finding">{finding}</pre>' if finding else ""
    body = (
        f"<header><h2>{title}</h2><p>{escape(picture.subtitle)}</p><ul>{notes}</ul>"
        f"{finding}</header>\n"
        f"<figure>{to_svg(composition.figure(View.BOTH, heading=False), None)}</figure>\n"
    )
    body += f'<section class="diff" aria-label="Diff">{diff}</section>' if diff else ""
    return PageSlide(f"<li><button>{title}{first_note}</button></li>", body, picture.view)


def to_page(slides: Sequence[PageSlide], title: str) -> str:
    template = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
    return template.substitute(
        signature=SIGNATURE,
        title=escape(title),
        monospace=MONOSPACE,
        view=slides[0].view.value,
        entries="\n".join(one.entry for one in slides),
        slides="\n".join(f"<template>{one.body}</template>" for one in slides),
    )
