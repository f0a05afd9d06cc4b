"""Painted cells: every edge can be followed by eye, and no mark needs colour."""

from dataclasses import replace
from unicodedata import normalize

import pytest
from rich.cells import get_character_cell_size as char_width

from irstep.tui.draw.layout.arrange import layout
from irstep.tui.draw.scene.glyphs import cell_width, cut, to_ascii
from irstep.tui.draw.scene.model import Feed, Mark, NodeInput, NodeKind, Scene, View
from irstep.tui.draw.terminal.cells import Ink, paint
from tests.tui.draw.samples import batch_norm_step, op, random_scene

UPRIGHT, LEVEL = "│┃╎╏┊┋", "─━╌╍┈┉"
JOINTS = {
    "UR": "╰┕┖┗",
    "UL": "╯┙┚┛",
    "DR": "╭┍┎┏",
    "DL": "╮┑┒┓",
    "UDR": "├┝┞┟┠┡┢┣",
    "UDL": "┤┥┦┧┨┩┪┫",
    "DLR": "┬┭┮┯┰┱┲┳",
    "ULR": "┴┵┶┷┸┹┺┻",
    "UDLR": "┼┽┾┿╀╁╂╃╄╅╆╇╈╉╊╋",
}
SIDES = {char: sides for sides, chars in JOINTS.items() for char in chars}
MOVES = {"D": (0, 1, "U"), "L": (-1, 0, "R"), "R": (1, 0, "L")}


def lines(*args, **options):
    return ["".join(span.text for span in row) for row in paint(*args, **options)]


def grid(*args):
    rows = (normalize("NFC", line) for line in lines(*args))
    return [[cell for char in row for cell in [char, ""][: char_width(char)]] for row in rows]


def follow(cells, x, y):
    """The arrowheads that a reader reaches from the port at x, y, going by the glyphs alone."""
    heads, pending = set(), [(x, y, "D")]
    while pending:
        x, y, heading = pending.pop()
        dx, dy, entry = MOVES[heading]
        x, y = x + dx, y + dy
        char = cells[y][x]
        if char in "▼▽":
            heads.add((x, y))
        elif char in UPRIGHT or (char in LEVEL and heading != "D"):
            pending.append((x, y, heading))
        else:
            assert entry in SIDES[char], f"the wire breaks at {x}, {y}"
            pending += [(x, y, side) for side in SIDES[char] if side not in (entry, "U")]
    return heads


@pytest.mark.parametrize("seed", range(200, 260))
def test_every_edge_can_be_traced_in_every_view(seed):
    scene = random_scene(seed)
    result = layout(scene, (56, 100, 160)[seed % 3])
    selected = scene.nodes[seed % len(scene.nodes)].key
    both = grid(result, View.BOTH, selected)
    for view in View:
        cells = grid(result, view, selected)
        assert [len(row) for row in cells] == [result.width] * result.height
        shown = [box for box in result.boxes if box.node.mark.shown_in(view)]
        for box in result.boxes:
            rect = box.rect
            text, unmoved = (g[rect.y + 1][rect.x : rect.x + rect.width] for g in (cells, both))
            assert text == (unmoved if box in shown else [" "] * rect.width)
            assert normalize("NFC", box.node.title) in "".join(unmoved)
        for box in shown:
            bottom = box.rect.y + box.rect.height - 1
            for port in (port for port in box.outputs if not port.label):
                expected = {
                    (into.x, user.rect.y)
                    for user in shown
                    for into, operand in zip(user.inputs, user.node.inputs, strict=True)
                    if (operand.source, operand.output) == (box.node.key, port.index)
                    and operand.mark.shown_in(view)
                    and not into.label
                }
                is_port = cells[bottom][port.x] in JOINTS["DLR"] + "╤"
                assert (follow(cells, port.x, bottom) if is_port else set()) == expected
    plain = lines(result, View.BOTH, selected, ascii_only=True)
    assert all(line.isascii() and len(line) == result.width for line in plain)


def test_a_step_shows_its_marks_and_a_view_hides_one_side():
    result = layout(batch_norm_step(), 56)
    before, both, after = ("\n".join(lines(result, view)) for view in View)
    assert "− FusedBatchNormV3" in before and "+ Rsqrt" not in before and "%eps" not in before
    assert "+ Rsqrt 64" in after and not set(after) & set("−╌╎")
    assert {"╌", "╎", "+", "−"} <= set(both) and "↑%31" in both and "↓%41" in both


def test_the_selection_and_its_wires_are_heavy():
    scene = Scene((op(1, "A"), op(2, "B", "", 1), op(3, "C", "", 2), op(4, "D", "", 3)))
    result = layout(scene, 5)
    assert lines(result, View.BOTH, 2)[2:9] == [
        *("└─┰─┘", "┏━▼━┓", "┃ B ┃", "┗━┳━┛", "┌─▼─┐", "│ C │", "└─┬─┘")
    ]
    heads = [s.ink for row in paint(result, View.BOTH, 2) for s in row if s.text == "▼"]
    assert heads == [Ink.LIT_WIRE, Ink.LIT_WIRE, Ink.WIRE]
    assert "┃" not in "".join(lines(result, View.BOTH))


def test_control_heat_opaque_and_swapped_inputs_show_without_colour():
    swapped = (NodeInput(f"%{m.name[0]}", Feed.FOLDED, mark=m) for m in (Mark.REMOVED, Mark.ADDED))
    nodes = (
        op(1, "odd", kind=NodeKind.OPAQUE, heat=1.0),
        op(2, "B", "", 1, *swapped, heat=0.0),
        op(3, "C", "", NodeInput("^", Feed.WIRE, 1, control=True), 2),
    )
    result = layout(Scene(nodes), 56)
    text = "\n".join(lines(result, View.BOTH))
    assert all(sign in text for sign in ("? odd █", "B ▁", "┊", "▽", "−%R", "+%A"))
    assert "%R" not in "\n".join(lines(result, View.AFTER))
    assert {s.heat for row in paint(result, View.BOTH) for s in row} == {None, 0.0, 1.0}


def test_text_wider_than_the_pane_is_cut():
    node = replace(op(1, "卷" * 40, "x" * 40, "%" + "n" * 90), lines=("y" * 99,))
    rows = lines(layout(Scene((node,)), 56), View.BOTH)
    assert [cell_width(row) for row in rows] == [56] * 4
    assert all("…" in row for row in rows[:3])
    assert (cut("卷积核", 4), cut("abc", 3), cut("abc", 1), cut("abc", 0)) == (
        "卷…",
        "abc",
        "…",
        "",
    )


def test_to_ascii_keeps_widths():
    assert to_ascii("╭─┬▼│ ≈ ✓ → é 卷 …") == "+-+v| ~ v > e ?? ."
    everything = "".join(map(chr, range(0xA0, 0x3100)))
    assert to_ascii(everything).isascii() and len(to_ascii(everything)) == cell_width(everything)
