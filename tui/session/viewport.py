"""A window onto a sheet: scrolls through its bands, laying each out when it comes into sight."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from irstep.tui.draw.layout.geometry import Box, Layout
from irstep.tui.draw.layout.visibility import Showing
from irstep.tui.draw.scene.model import Mark, Scene, View
from irstep.tui.draw.scene.sheets import Sheet
from irstep.tui.draw.terminal.cells import paint

from .rows import Text
from .snapshot import Line

LayOut = Callable[[Scene, int, Layout | None], Layout]
_KEPT_LAYOUTS = 24
_BAND_ROWS = 200


class Viewport:
    """The top of the window is `row` rows into the band `band`."""

    def __init__(
        self, sheet: Sheet, lay_out: LayOut, size: tuple[int, int], previous: Viewport | None = None
    ) -> None:
        self.sheet = sheet
        self.width, self.height = size
        self.band = self.row = self.column = 0
        self._lay_out = lay_out
        self._layouts: dict[int, Layout] = {}
        self._painted: dict[tuple[int, View, int | None], list[Line]] = {}
        self._previous = previous._layouts.get(previous.band) if previous else None

    def layout(self, band: int) -> Layout:
        if band not in self._layouts:
            if len(self._layouts) > _KEPT_LAYOUTS:
                del self._layouts[max(self._layouts, key=lambda other: abs(other - band))]
            self._layouts[band] = self._lay_out(self.sheet.scene(band), self.width, self._previous)
        return self._layouts[band]

    def in_sight(self) -> Iterator[tuple[int, int]]:
        """Each band that shows, and the window's row at which it starts."""
        band, top = self.band, -self.row
        while top < self.height and band < len(self.sheet.bands):
            yield band, top
            top += self._height(band)
            band += 1

    def band_ahead(self) -> int | None:
        """The band below those in sight, if it is not laid out yet."""
        *_, (band, _) = [(self.band, 0), *self.in_sight()]
        is_due = band + 1 < len(self.sheet.bands) and band + 1 not in self._layouts
        return band + 1 if is_due else None

    def lines(self, view: View, selected: int | None) -> tuple[Line, ...]:
        lines: list[Line] = []
        for band, top in self.in_sight():
            lines += [()] * (top - len(lines))
            lines += self._paint(band, view, selected)[max(0, -top) : self.height - top]
        return tuple(lines)

    def scroll(self, rows: int, columns: int = 0) -> None:
        self.row += rows
        last = len(self.sheet.bands) - 1
        while self.band < last and self.row >= self._height(self.band):
            self.row -= self._height(self.band)
            self.band += 1
        *_, (band, top) = [(self.band, -self.row), *self.in_sight()]
        if band == last:
            self.row -= max(0, self.height - top - self.layout(band).height)
        while self.row < 0 and self.band > 0:
            self.band -= 1
            self.row += self._height(self.band)
        self.row = max(self.row, 0)
        widest = max(self.layout(band).width for band, _ in self.in_sight())
        self.column = max(0, min(self.column + columns, widest - self.width))

    def jump(self, band: int) -> None:
        self.band, self.row = band, 0
        self.scroll(0)

    def find(self, key: int) -> tuple[int, Box] | None:
        band = self.sheet.band_of(key)
        boxes = self.layout(band).boxes if band is not None else ()
        box = next((box for box in boxes if box.node.key == key), None)
        return None if band is None or box is None else (band, box)

    def reveal(self, key: int) -> None:
        """Scroll as little as shows the box; centre it if it was far away."""
        found = self.find(key)
        if found is None:
            return
        band, rect = found[0], found[1].rect
        tops = dict(self.in_sight())
        margin = min(3, max(0, (self.height - rect.height) // 2))
        if band in tops and -self.height < (y := tops[band] + rect.y) < 2 * self.height:
            below = y + rect.height + margin - self.height
            self.row += y - margin if y < margin else max(0, below)
        else:
            self.band, self.row = band, rect.y - (self.height - rect.height) // 2
        self.column = min(max(self.column, rect.x + rect.width - self.width), rect.x)
        self.scroll(0)

    def frame_change(self, keep_row: int | None) -> None:
        """Show the marked boxes: all if they fit, else those around the sheet's focus."""
        found = self.find(self.sheet.focus[0]) if self.sheet.focus else None
        self.band = found[0] if found else 0
        boxes = self.layout(self.band).boxes
        changed = [box.rect for box in boxes if box.node.mark not in (Mark.NONE, Mark.MATCHED)]
        if not changed:
            return self.scroll(0)
        top, bottom = min(r.y for r in changed), max(r.y + r.height for r in changed)
        if keep_row is not None and keep_row <= top and bottom <= keep_row + self.height:
            self.row = keep_row
        elif bottom - top <= self.height:
            self.row = (top + bottom - self.height) // 2
        elif found is not None:
            centred = found[1].rect.y + 1 - self.height // 2
            self.row = max(top, min(centred, bottom - self.height))
        self.scroll(
            0, (min(r.x for r in changed) + max(r.x + r.width for r in changed) - self.width) // 2
        )

    def hit(self, x: int, y: int, view: View) -> int | None:
        """The key of the box at a cell of the window, or of where the stub there leads."""
        x += self.column
        for band, top in self.in_sight():
            for box in Showing(self.layout(band), view).boxes():
                if box.rect.contains(x, y - top):
                    edge = {box.rect.y: box.inputs, box.rect.y + box.rect.height - 1: box.outputs}
                    for port in edge.get(y - top, ()):
                        if port.targets and port.x <= x < port.x + len(port.label):
                            return port.targets[0]
                    return box.node.key
        return None

    def first_in_sight(self, view: View) -> int | None:
        for band, top in self.in_sight():
            boxes = Showing(self.layout(band), view).boxes()
            if shown := [box for box in boxes if 0 <= top + box.rect.y < self.height]:
                return min(shown, key=lambda box: (box.rect.y, box.rect.x)).node.key
        return None

    def keys_in_sight(self) -> Iterator[int]:
        for band, top in self.in_sight():
            boxes = self.layout(band).boxes
            yield from (box.node.key for box in boxes if -2 <= top + box.rect.y < self.height)

    def shows(self, key: int) -> bool:
        tops, band = dict(self.in_sight()), self.sheet.band_of(key)
        found = self.find(key) if band in tops else None
        return found is not None and -2 <= tops[found[0]] + found[1].rect.y < self.height

    def neighbour(self, key: int, dx: int, dy: int, view: View) -> int | None:
        """Up and down follow an edge if there is one; otherwise the nearest box that way."""
        found = self.find(key)
        if found is None:
            return None
        band, box = found
        showing = Showing(self.layout(band), view)
        others = {other.node.key: other.rect for other in showing.boxes() if other is not box}
        centre = box.rect.x + box.rect.width // 2

        def offset(other: int) -> tuple[int, int]:
            rect = others[other]
            return rect.x + rect.width // 2 - centre, rect.y - box.rect.y

        def distance(other: int) -> int:
            x, y = offset(other) if other in others else (0, 10_000)
            return abs(x) + (12 if dx else 4) * abs(y)

        linked = self.linked(key, view, upwards=dy < 0) if dy else []
        beside = [k for k in others if offset(k)[0] * dx > 0 or offset(k)[1] * dy > 0]
        if not linked and not beside and dy and 0 <= band + dy < len(self.sheet.bands):
            boxes = Showing(self.layout(band + dy), view).boxes()
            return boxes[0 if dy > 0 else -1].node.key if boxes else None
        return min(linked or beside, key=distance, default=None)

    def linked(self, key: int, view: View, upwards: bool) -> list[int]:
        """The keys of a box's producers or users, by wire or by stub."""
        found = self.find(key)
        if found is None:
            return []
        showing, node = Showing(self.layout(found[0]), view), found[1].node
        if upwards:
            keys = [one.source for one in node.inputs if showing.shows_input(one)]
        else:
            keys = [
                box.node.key
                for box in showing.boxes()
                if any(one.source == key and showing.shows_input(one) for one in box.node.inputs)
            ]
            keys += [user for output in node.outputs for user in output.elsewhere]
        return [other for other in dict.fromkeys(keys) if other is not None]

    def reach(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The window's corner and the sheet's size, for scrollbars. Among several bands, whose
        heights are not all known, each counts as `_BAND_ROWS`."""
        layout, count = self.layout(self.band), len(self.sheet.bands)
        # The widest so far, so that the scrollbar does not come and go.
        width = max(known.width for known in self._layouts.values())
        if count == 1:
            return (self.column, self.row), (width, layout.height)
        passed = self.band + self.row / self._height(self.band)
        top = count * _BAND_ROWS if self._is_at_end() else round(passed * _BAND_ROWS)
        return (self.column, top), (width, count * _BAND_ROWS + self.height)

    def scroll_to(self, top: int) -> None:
        """`top` is as `reach` counts."""
        count = len(self.sheet.bands)
        self.band = max(0, min(count - 1, top // _BAND_ROWS))
        share = top / _BAND_ROWS - self.band
        self.row = top if count == 1 else round(share * self._height(self.band))
        self.scroll(0)

    def position(self) -> str:
        """Where the window is in the sheet; nothing if all of it shows."""
        sizes = list(map(len, self.sheet.bands))
        at_end, above = self._is_at_end(), self.band or self.row
        if at_end and not above:
            return ""
        passed = sum(sizes[: self.band]) + sizes[self.band] * self.row / self._height(self.band)
        share = "end" if at_end else f"{passed / sum(sizes):.0%}" if above else "top"
        return f"{share} of {sum(sizes):,} boxes"

    def _is_at_end(self) -> bool:
        *_, (band, top) = [(0, 0), *self.in_sight()]
        return band == len(self.sheet.bands) - 1 and top + self.layout(band).height <= self.height

    def _height(self, band: int) -> int:
        return self.layout(band).height + 1

    def _paint(self, band: int, view: View, selected: int | None) -> list[Line]:
        key = band, view, selected
        if key not in self._painted:
            if len(self._painted) > _KEPT_LAYOUTS:
                self._painted.clear()
            self._painted[key] = [
                tuple(Text(span.text, span.ink.name.lower(), span.heat) for span in row)
                for row in paint(self.layout(band), view, selected)
            ]
        return self._painted[key]
