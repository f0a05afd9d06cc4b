"""The geometry of layouts: properties of random scenes, stability, and awkward inputs."""

import shutil
import sys
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise

import pytest

from irstep.ir.errors import IrstepError
from irstep.tui.draw.layout.arrange import layout
from irstep.tui.draw.scene.glyphs import cell_width
from irstep.tui.draw.scene.model import Feed, Group, NodeInput, NodeOutput, Scene, View
from irstep.tui.draw.terminal.cells import paint
from tests.tui.draw.samples import batch_norm_step, op, random_scene, residual_chain

SEEDS = range(120)


@cache
def random_layout(seed):
    return layout(random_scene(seed), (56, 80, 120, 200)[seed % 4])


def cells_of(rect):
    columns, rows = range(rect.x, rect.x + rect.width), range(rect.y, rect.y + rect.height)
    return {(x, y) for x in columns for y in rows}


def walk(points):
    cells = [points[0]]
    for (x, y), (x2, y2) in pairwise(points):
        assert (x == x2) != (y == y2) and y <= y2
        while (x, y) != (x2, y2):
            x, y = x + (x2 > x) - (x2 < x), y + (y2 > y)
            cells.append((x, y))
    return cells


def check_boxes(result):
    covered = set()
    for box in result.boxes:
        rect, cells = box.rect, cells_of(box.rect)
        assert not covered & cells
        covered |= cells
        assert 0 <= rect.x <= result.width - rect.width
        assert 0 <= rect.y <= result.height - rect.height
        assert [port.index for port in box.inputs] == list(range(len(box.node.inputs)))
        assert [port.index for port in box.outputs] == sorted(port.index for port in box.outputs)
        for ports in (box.inputs, box.outputs):
            end = rect.x
            for port in ports:
                assert port.x > end
                end = port.x + (cell_width(port.label) or 1)
            assert end < rect.x + rect.width
    return covered


def check_wires(result, covered):
    boxes = {box.node.key: box for box in result.boxes}
    owners, bends, visitors = {}, set(), {}
    ends = {wire.points[-1]: wire for wire in result.wires}
    assert len(ends) == len(result.wires)
    for wire in result.wires:
        value, cells = (wire.input.source, wire.input.output), walk(wire.points)
        assert not covered.intersection(cells[1:-1]), "a wire crosses a box"
        assert all(0 <= x < result.width for x, _ in cells)
        for step in pairwise(cells):
            assert owners.setdefault(frozenset(step), value) == value, "a shared segment"
        bends.update(wire.points)
        for cell in cells:
            visitors.setdefault(cell, set()).add(value)
        source = boxes[wire.input.source]
        (port,) = (p for p in source.outputs if p.index == wire.input.output and not p.label)
        assert cells[0] == (port.x, source.rect.y + source.rect.height - 1)
    assert all(len(visitors[cell]) == 1 for cell in bends), "two values meet at a corner"
    for box in result.boxes:
        for port, operand in zip(box.inputs, box.node.inputs, strict=True):
            if not port.label:
                wire = ends[port.x, box.rect.y]
                assert (wire.input, wire.target) == (operand, box.node.key)
            elif operand.feed is Feed.WIRE:
                assert "↑" in port.label and port.targets == (operand.source,)
                stubs = boxes[operand.source].outputs
                assert any(p.index == operand.output and box.node.key in p.targets for p in stubs)


def check_frames(result):
    parents = {group.key: group.parent for group in result.scene.groups}

    def inside(key, group):
        return key is not None and (key == group or inside(parents[key], group))

    steps = {step for wire in result.wires for step in pairwise(walk(wire.points))}
    wired = {cell for step in steps for cell in step}
    used = {key for key in parents if any(inside(n.group, key) for n in result.scene.nodes)}
    assert sorted(frame.group.key for frame in result.frames) == sorted(used)
    for frame in result.frames:
        rect, cells = frame.rect, cells_of(frame.rect)
        assert 0 <= rect.x <= result.width - rect.width
        interior = cells_of(type(rect)(rect.x + 1, rect.y + 1, rect.width - 2, rect.height - 2))
        border = cells - interior
        assert not any(a in border and b in border for a, b in steps), "a wire runs along a frame"
        label = range(frame.label_x, frame.label_x + cell_width(frame.label))
        assert all((x, rect.y) in border - wired for x in label)
        others = [(box.node.group, box.rect) for box in result.boxes]
        others += [
            (other.group.key, other.rect)
            for other in result.frames
            if not inside(frame.group.key, other.group.key)
        ]
        for key, other in others:
            if inside(key, frame.group.key):
                assert cells_of(other) <= interior
            else:
                assert not cells_of(other) & cells


def check(result):
    assert tuple(box.node for box in result.boxes) == result.scene.nodes
    check_wires(result, check_boxes(result))
    check_frames(result)
    return result


@pytest.mark.parametrize("seed", SEEDS)
def test_random_scenes_have_a_sound_geometry(seed):
    check(random_layout(seed))


def test_random_scenes_fit():
    too_wide = [seed for seed in SEEDS if random_layout(seed).width > random_layout(seed).pane]
    assert too_wide == []


@pytest.mark.parametrize("seed", range(0, 120, 8))
def test_a_layout_that_follows_an_unrelated_one_is_sound(seed):
    check(layout(random_scene(seed + 1), 56, random_layout(seed)))


def test_a_tall_scene_is_ordered_in_slices():
    check(layout(random_scene(4, count=400), 120))


def test_keys_decide_nothing():
    one, other = (layout(random_scene(7, 40, base), 100) for base in (100, 987_654_321))
    assert [box.rect for box in one.boxes] == [box.rect for box in other.boxes]
    assert [wire.points for wire in one.wires] == [wire.points for wire in other.wires]


def chain(count):
    return [op(key, "Relu", "4" * (key % 5), *([key - 1] if key else [])) for key in range(count)]


def test_a_chain_is_straight_centred_and_has_no_spare_rows():
    result = layout(Scene(tuple(chain(6))), 80)
    assert result.height == 18
    assert {x for wire in result.wires for x, _ in wire.points} in ({39}, {40})


@pytest.mark.parametrize(("span", "is_wire"), [(12, True), (13, False)])
def test_an_edge_over_twelve_ranks_is_a_pair_of_stubs(span, is_wire):
    result = check(layout(Scene((*chain(span), op(99, "Add", "", 0, span - 1))), 80))
    assert result.boxes[-1].inputs[0].label == ("" if is_wire else "↑%0")


def test_a_cycle_is_a_pair_of_stubs():
    first, second = check(layout(Scene((op(1, "A", "", 2, 1), op(2, "B", "", 1))), 56)).boxes
    assert [port.label for port in first.inputs] == ["↑%2", "↑%1"]
    assert [(port.label, port.targets) for port in second.outputs] == [("↓%2", (1,))]


def test_wires_that_swap_places_take_a_detour():
    pair = op(1, "S", outputs=(NodeOutput("%a"), NodeOutput("%b")))
    swapped = op(2, "T", "", NodeInput("%b", Feed.WIRE, 1, 1), NodeInput("%a", Feed.WIRE, 1, 0))
    result = check(layout(Scene((pair, swapped)), 7))
    assert sorted(len(wire.points) for wire in result.wires) == [4, 6]


def test_a_wide_row_spills_to_fit():
    heads = [op(key, "BatchMatMulV2", "8x128x64", 0) for key in range(1, 9)]
    scene = Scene((op(0, "Split"), *heads, op(9, "ConcatV2", "", *range(1, 9))))
    assert check(layout(scene, 56)).width == 56
    assert layout(scene, 240).height < layout(scene, 56).height


def test_separate_trees_do_not_fill_the_pane_with_lanes():
    nodes = []
    for root in range(0, 600, 100):
        nodes.append(op(root, "neg"))
        for key in range(root + 2, root + 10, 2):
            nodes += [op(key - 1, "broadcast_in_dim", "768"), op(key, "add", "", key - 2, key - 1)]
    assert check(layout(Scene(tuple(nodes)), 80)).lanes == ()


@pytest.mark.parametrize("width", [1, 80])
def test_hundreds_of_operands_and_results(width):
    split = op(0, "Unpack", outputs=tuple(NodeOutput(f"%0#{n}") for n in range(200)))
    parts = [op(n + 1, "Neg", "", NodeInput("%0", Feed.WIRE, 0, n)) for n in range(200)]
    scene = Scene((split, *parts, op(999, "Pack", "", *range(200, 0, -1))))
    check(layout(scene, width))


def test_a_missing_source_an_empty_group_and_an_empty_scene():
    scene = Scene((replace(op(1, "Neg", "", 7), group=5),), (Group(3, "empty"),))
    result = layout(scene, 56)
    assert (result.boxes[0].inputs[0].label, result.frames) == ("↑%7", ())
    assert paint(layout(Scene(()), 56), View.BOTH) == []


def centres(result):
    return {b.node.key: (b.rect.x + b.rect.width // 2, b.rect.y) for b in result.boxes}


@pytest.mark.parametrize("width", [56, 100])
def test_survivors_keep_their_order_and_their_place(width):
    previous = layout(residual_chain(6), width)
    survivors = moved = 0
    for step in range(6):
        current = check(layout(residual_chain(6, step + 1, step), width, previous))
        old, new = centres(previous), centres(current)
        shared = [key for key in new if key in old]
        survivors += len(shared)
        moved += sum(abs(old[key][0] - new[key][0]) > 2 for key in shared)
        for a, b in combinations(shared, 2):
            if old[a][1] == old[b][1] and new[a][1] == new[b][1]:
                assert (old[a] < old[b]) == (new[a] < new[b])
        previous = current
    assert moved <= survivors // 10


@pytest.mark.parametrize("seed", range(0, 60, 6))
def test_the_same_scene_again_moves_no_box(seed):
    first = random_layout(seed)
    again = layout(first.scene, first.pane, first)
    assert [box.rect.x for box in again.boxes] == [box.rect.x for box in first.boxes]


def test_a_previous_layout_with_little_in_common_is_ignored():
    scene = batch_norm_step()
    assert layout(scene, 80, layout(batch_norm_step(base=9), 80)) == layout(scene, 80)


def test_without_pygraphviz_the_system_dot_is_used(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with monkeypatch.context() as bare:
        bare.setenv("PATH", str(tmp_path))
        with pytest.raises(IrstepError, match="needs Graphviz"):
            layout(batch_norm_step(), 80)
    if not shutil.which("dot"):
        pytest.skip("no dot on PATH")
    assert check(layout(batch_norm_step(), 80)).width == 80
