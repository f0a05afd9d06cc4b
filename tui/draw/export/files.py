"""Writing pictures to files. The suffix picks the format, and a failure changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.files import is_compressed, suffix_of, write_atomically
from irstep.rewrites.history.timeline import Timeline
from irstep.tui.draw.layout.arrange import layout
from irstep.tui.draw.scene.model import View

from .composition import Composition, LayOut
from .folder import INDEX, step_file, write_folder
from .page import slide, to_page
from .pictures import Picture, step_picture
from .svg import to_svg


def _svg(picture: Picture, lay_out: LayOut) -> str:
    return to_svg(Composition(picture, lay_out).figure(picture.view), picture.view)


def _png(picture: Picture, lay_out: LayOut) -> bytes:
    from .png import to_png

    return to_png(Composition(picture, lay_out).figure(picture.view), picture.view)


def _dot(picture: Picture, lay_out: LayOut) -> str:
    from .dot_file import to_dot

    return to_dot(picture)


def _graphml(picture: Picture, lay_out: LayOut) -> bytes:
    from .graphml import to_graphml

    return to_graphml(picture)


def _html(picture: Picture, lay_out: LayOut) -> str:
    return to_page([slide(Composition(picture, lay_out))], picture.title)


FORMATS: dict[str, Callable[[Picture, LayOut], str | bytes]] = {
    ".svg": _svg,
    ".png": _png,
    ".dot": _dot,
    ".graphml": _graphml,
    ".html": _html,
}


def export(picture: Picture, path: Path, *, lay_out: LayOut = layout) -> None:
    """Write one picture in one of `FORMATS`."""
    render = FORMATS.get(suffix_of(path))
    if render is None:
        raise IrstepError(f"cannot export to {path}: the name must end in {', '.join(FORMATS)}")
    write_atomically(path, render(picture, lay_out))


def export_steps(
    pictures: Iterable[Picture], path: Path, title: str, *, lay_out: LayOut = layout
) -> None:
    """Write one `.html` page, or a folder of SVGs, numbered from 1, with that page as its index."""
    compositions = _compositions(pictures, lay_out)
    if suffix_of(path) == ".html":
        write_atomically(path, to_page([slide(one) for one in compositions], title))
    elif suffix_of(path) in FORMATS or is_compressed(path):
        raise IrstepError(f"cannot export several steps to {path}: name a folder or an .html file")
    else:
        write_folder(path, _files(compositions, title))


def _compositions(pictures: Iterable[Picture], lay_out: LayOut) -> Iterator[Composition]:
    picture = None
    for picture in pictures:
        yield Composition(picture, lay_out)
    if picture is None:
        raise IrstepError("there are no steps to export")


def _files(compositions: Iterable[Composition], title: str) -> Iterator[tuple[str, str]]:
    slides = []
    for number, one in enumerate(compositions, 1):
        yield step_file(number), to_svg(one.figure(one.picture.view), one.picture.view)
        slides.append(slide(one, step_file(number)))
    yield INDEX, to_page(slides, title)


def export_step(timeline: Timeline, path: str | Path, view: str = "both") -> None:
    """The suffix of `path` chooses the format. `view` is `before`, `both` or `after`."""
    views = [each.value for each in View]
    if view not in views:
        raise IrstepError(f"the view is one of {', '.join(views)}, not {view!r}")
    if timeline.current is None:
        raise IrstepError("step 0 is the input; take a step before exporting it")
    export(step_picture(timeline, View(view)), Path(path))
