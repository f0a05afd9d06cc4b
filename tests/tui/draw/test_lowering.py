"""Structured ops, loops and buffers, as the graph shows them."""

import pytest

from irstep.ir import parse
from irstep.ir.diff.structure import diff_ops
from irstep.tui.draw.scene.folding import Look
from irstep.tui.draw.scene.loops import loop_lines
from irstep.tui.draw.scene.model import Feed, Mark
from irstep.tui.draw.scene.sheets import function_sheet, neighbourhood_sheet, step_sheet
from tests.rewrites.replay.harness import pair_timeline, play

M = "memref<4x4xf32>"
FILL = f"linalg.fill ins(%zero : f32) outs(%m : {M})"
PRODUCT = f"""linalg.generic {{indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
    affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]}}
    ins(%a, %a : {M}, {M}) outs(%m : {M}) {{
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  }}"""
STORE = f"memref.store %zero, %m[%n, %n] : {M}"
LOAD = f"%v = memref.load %m[%n, %n] : {M}"


def function(*lines):
    head = f"""func.func @f(%a: {M}, %n: index, %flag: i1) {{
      %zero = arith.constant 0.0 : f32
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %m = memref.alloc() : {M}"""
    return "\n".join([head, *lines, "return", "}"])


def nest(dialect):
    bounds = "0 to 4" if dialect == "affine" else "%c0 to %n step %c2"
    home = "affine" if dialect == "affine" else "memref"
    return f"""{dialect}.for %i = {bounds} {{ {dialect}.for %j = {bounds} {{
      %v = {home}.load %a[%i, %j] : {M}
      %w = arith.negf %v : f32
      {home}.store %w, %m[%i, %j] : {M}
    }} }}"""


def drawn(*lines, fold=True):
    return function_sheet(parse(function(*lines)).function(), Look(fold=fold)).scene(0)


def flows(scene):
    titles = {node.key: node.title.partition(".")[2] for node in scene.nodes}
    inputs = ((node, one) for node in scene.nodes for one in node.inputs)
    return [f"{titles[one.source]} → {titles[node.key]}" for node, one in inputs if one.tag]


def step_scene(before, after):
    timeline = pair_timeline(before, after)
    (step,) = play(timeline, parse(after))
    return step.cause.formula, step_sheet(timeline, Look()).scene(0)


def test_a_generic_is_one_box_until_it_is_unfolded():
    boxes = {node.title: node.lines for node in drawn(PRODUCT).nodes}
    assert boxes["linalg.generic"] == ("mul, add · ∥∥Σ",) and "arith.mulf" not in boxes
    unfolded = drawn(PRODUCT, fold=False)
    assert [group.label for group in unfolded.groups] == ["linalg.generic mul, add · ∥∥Σ"]


@pytest.mark.parametrize(
    ("loop", "lines"),
    [
        ("scf.for %i = %c0 to %n step %c2 {}", ["%i = 0 to %n step 2"]),
        ("affine.for %i = 1 to min affine_map<()[s] -> (8, s)>()[%n] {}", ["%i = 1 to min(8, %n)"]),
        ("scf.forall (%i, %j) in (3, %n) {}", ["%i = 0 to 3", "%j = 0 to %n"]),
        ("affine.parallel (%i) = (0) to (8) step (4) {}", ["%i = 0 to 8 step 4"]),
        (
            "scf.parallel (%i, %j) = (%c0, %c2) to (%n, %n) step (%c2, %n) {}",
            ["%i = 0 to %n step 2", "%j = 2 to %n step %n"],
        ),
        ('"scf.for"() ({}) : () -> ()', []),
        ('"affine.for"() ({ ^bb0(%i: index): "affine.yield"() : () -> () }) : () -> ()', []),
        ('"linalg.generic"() ({}) : () -> ()', []),
    ],
)
def test_bounds(loop, lines):
    op = parse(function(loop)).function().body.last.previous
    assert list(loop_lines(op)) == lines
    assert op.name in [node.title for node in drawn(loop).nodes]


def test_a_loop_with_no_wires_is_only_a_frame_until_it_is_looked_at():
    scene = drawn(nest("affine"))
    assert [g.label for g in scene.groups] == [f"affine.for %{x} = 0 to 4" for x in "ij"]
    assert not {"affine.for", "affine.yield"} & {node.title for node in scene.nodes}
    loop = parse(function(nest("affine"))).function().body.last.previous
    near = neighbourhood_sheet(loop, 1, Look()).scene(0)
    assert [node.title for node in near.nodes] == ["affine.store", "affine.for"]


@pytest.mark.parametrize(
    ("lines", "edges"),
    [
        ((FILL, PRODUCT, LOAD), ["fill → generic", "generic → load"]),
        ((STORE, FILL, LOAD), ["fill → load"]),
        ((FILL, STORE, LOAD), ["fill → load", "store → load"]),
        ((LOAD, FILL), []),
        ((f"scf.if %flag {{ {FILL} }} else {{ {LOAD} }}",), []),
        ((STORE, f"scf.if %flag {{ {FILL} }}", LOAD), ["store → load", "fill → load"]),
        ((f"memref.copy %a, %m : {M} to {M}", LOAD), ["copy → load"]),
        ((FILL, f"memref.dealloc %m : {M}"), []),
        (
            (
                FILL,
                f"%flat = memref.collapse_shape %m [[0, 1]] : {M} into memref<16xf32>",
                "%v = memref.load %flat[%n] : memref<16xf32>",
            ),
            ["fill → load"],
        ),
    ],
)
def test_a_read_is_joined_to_the_writes_that_it_may_see(lines, edges):
    assert flows(drawn(*lines)) == edges


def test_a_written_buffer_has_no_more_wires_from_its_allocation():
    _, *later = (node for node in drawn(FILL, STORE, LOAD).nodes if node.inputs)
    assert not [
        one for node in later for one in node.inputs if one.feed is Feed.WIRE and not one.tag
    ]


def test_a_write_and_the_loops_in_its_place_are_one_step():
    loops = f"affine.for %i = 0 to 4 {{ affine.store %zero, %m[%i, %i] : {M} }}"
    words, scene = step_scene(function(FILL), function(loops))
    assert words.endswith("linalg.fill → affine.for, affine.store")
    marked = {node.title: node.mark for node in scene.nodes if node.mark is not Mark.NONE}
    assert marked == {"linalg.fill": Mark.REMOVED, "affine.store": Mark.ADDED}


def test_the_old_nest_and_the_new_are_each_drawn_in_one_piece():
    _, scene = step_scene(function(nest("affine")), function(nest("scf")))
    titles = [node.title for node in scene.nodes if node.group is not None]
    assert titles == ["affine.load", "affine.store", "memref.load", "arith.negf", "memref.store"]


def test_a_function_that_becomes_llvm_is_drawn_and_diffed():
    text = """{0}.func @f(%x: f32, %p: !llvm.ptr) -> f32 {{
      llvm.store %x, %p : f32, !llvm.ptr
      %v = llvm.load %p : !llvm.ptr -> f32
      {0}.return %v : f32
    }}"""
    before, after = text.format("func"), text.format("llvm")
    words, scene = step_scene(before, after)
    assert words.endswith("func.func @f → llvm.func @f")
    assert flows(scene) == ["store → load"] * 2
    diff = diff_ops(parse(before).op, parse(after).op)
    assert [op.name for op in (*diff.removed, *diff.added)] == ["func.return", "llvm.return"]
    assert [change.aspects[0] for change in diff.changed] == ["now llvm.func"]
