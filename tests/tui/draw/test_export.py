"""Exports: what each format holds, that names stay text, and that a failure changes nothing."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest
from PIL import Image

from irstep.ir.errors import IrstepError
from irstep.tui.draw.export import png
from irstep.tui.draw.export.files import export, export_steps
from irstep.tui.draw.export.pictures import Picture
from irstep.tui.draw.layout.arrange import layout
from irstep.tui.draw.scene import stitch
from irstep.tui.draw.scene.model import Feed, NodeInput, NodeOutput, Scene, View
from tests.tui.draw.samples import ODD_NAMES, batch_norm_step, odd_picture, op, random_scene

STEP = Picture((batch_norm_step(),), "step 3", "decompose: y = x · m", ("tfrt +201,096",))


def svg(tmp_path, picture):
    export(picture, tmp_path / "out.svg")
    return ElementTree.parse(tmp_path / "out.svg").getroot()


def parts(root, role):
    return [g for g in root.iterfind(".//{*}g") if role in g.get("class", "").split()]


def texts(*elements):
    return ["".join(text.itertext()) for one in elements for text in one.iterfind(".//{*}text")]


def test_an_svg_has_the_heading_the_marks_and_a_legend_of_just_those(tmp_path):
    root = svg(tmp_path, STEP)
    assert texts(*parts(root, "heading")) == ["step 3", "decompose: y = x · m", "tfrt +201,096"]
    assert {"+ Rsqrt 64", "− FusedBatchNormV3", "%eps", "↑%31", "↓%41"} <= set(texts(root))
    assert (len(parts(root, "node")), len(parts(root, "edge"))) == (10, 11)
    assert all(part.findtext("{*}title") for part in parts(root, "node") + parts(root, "edge"))
    assert all(any(one.get("stroke-dasharray") for one in g) for g in parts(root, "removed"))
    names = texts(*parts(root, "legend"))[1::2]
    assert names == ["added", "removed", "constant or argument", "wire to elsewhere"]


def test_a_view_hides_one_side_and_moves_nothing(tmp_path):
    def boxes(view):
        root = svg(tmp_path, replace(STEP, view=view))
        assert ("removed" in texts(root)) == (view is not View.AFTER)
        return {tuple(node.find("{*}rect").items()) for node in parts(root, "node")}

    before, both, after = map(boxes, View)
    assert (len(before), len(after)) == (3, 9) and before | after == both


def test_heat_has_a_legend(tmp_path):
    scene = Scene((op(1, "A", heat=0.0), op(2, "B", "", 1, heat=1.0)))
    root = svg(tmp_path, Picture((scene,), heat_legend=("flops", "1", "9M")))
    (legend,) = parts(root, "legend")
    ramp = [rect.get("fill") for rect in legend.iterfind("{*}rect")]
    assert texts(legend) == ["flops: 1", "9M"]
    assert [node.find("{*}rect").get("fill") for node in parts(root, "node")] == [ramp[0], ramp[-2]]


def two_bands():
    first = op(1, "A", outputs=(NodeOutput("%a"), NodeOutput("%b", (2, 77))))
    second = op(2, "B", "", NodeInput("%b", Feed.STUB, 1, 1))
    return Picture((Scene((first,)), Scene((second,))))


def test_bands_are_joined_by_wires(tmp_path):
    root = svg(tmp_path, two_bands())
    assert [edge.findtext("{*}title") for edge in parts(root, "edge")] == ["%b: A → B"]
    assert [stub.findtext("{*}title") for stub in parts(root, "stub")] == ["%b: 1 more user"]


def test_bands_too_large_to_join_are_linked(tmp_path, monkeypatch):
    monkeypatch.setattr(stitch, "_SHEET_NODES", 1)
    root = svg(tmp_path, two_bands())
    nodes = {f"#{node.get('id')}": texts(node)[0] for node in parts(root, "node")}
    links = {texts(link)[0]: nodes[link.get("href")] for link in root.iterfind(".//{*}a")}
    assert links == {"↓%b": "B", "↑%b": "A"}


@pytest.mark.parametrize("suffix", [".svg", ".dot", ".html", ".png"])
def test_the_same_picture_gives_the_same_bytes_whatever_its_keys(tmp_path, suffix):
    paths = [tmp_path / f"{base}{suffix}" for base in (100, 987_654_321)]
    for path in paths:
        export(Picture((random_scene(15, 14, int(path.stem)),), "random"), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_another_process_gives_the_same_bytes_with_light_imports(tmp_path):
    program = (
        "import sys, pathlib\n"
        "from irstep.tui.draw.export.files import Picture, export\n"
        "from tests.tui.draw.samples import random_scene\n"
        "export(Picture((random_scene(15, 60),)), pathlib.Path(sys.argv[1]))\n"
        "assert not {'PIL', 'textual', 'networkx'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "theirs.svg"]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    export(Picture((random_scene(15, 60),)), tmp_path / "ours.svg")
    assert (tmp_path / "ours.svg").read_bytes() == (tmp_path / "theirs.svg").read_bytes()


@pytest.mark.parametrize(("name", "shown"), ODD_NAMES.items())
def test_names_stay_text_in_svg_and_dot(tmp_path, name, shown):
    root = svg(tmp_path, odd_picture(name))
    assert texts(*parts(root, "node"))[0] == shown and texts(root).count(shown) == 7
    assert not root.findall(".//{*}script")
    export(odd_picture(name), tmp_path / "out.dot")
    drawn = pygraphviz.AGraph(str(tmp_path / "out.dot")).draw(format="svg", prog="dot")
    root = ElementTree.fromstring(drawn)
    assert texts(root).count(shown) == 7
    tooltip = root.find(".//{*}a").get("{http://www.w3.org/1999/xlink}title")
    assert tooltip == shown


def test_dot_holds_the_view(tmp_path):
    sizes = []
    for view in View:
        export(replace(STEP, view=view), tmp_path / "out.dot")
        graph = pygraphviz.AGraph(str(tmp_path / "out.dot"))
        sizes.append((len(graph.nodes()), len(graph.edges())))
    assert sizes == [(3, 2), (10, 11), (9, 9)]


def test_a_png_has_legible_text_with_no_system_font(tmp_path, monkeypatch):
    monkeypatch.setattr(png, "_FONT_FILES", {False: (), True: ()})
    monkeypatch.setattr(png, "_face", png._face.__wrapped__)

    def pixels(title):
        export(Picture((Scene((op(1, title),)),)), tmp_path / "out.png")
        with Image.open(tmp_path / "out.png") as image:
            return image.tobytes()

    # Empty boxes for missing glyphs would make all of these alike.
    assert len({pixels(title) for title in ("Add", "Mul", "●−↑", "↓√▸")}) == 4


def test_a_huge_png_shrinks_and_then_is_refused(tmp_path, monkeypatch):
    root = svg(tmp_path, STEP)
    width, height = int(root.get("width")), int(root.get("height"))
    monkeypatch.setattr(png, "_MOST_PIXELS", width * height)
    export(STEP, tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as image:
        assert image.size == (width, height)
    monkeypatch.setattr(png, "_MOST_PIXELS", 1000)
    with pytest.raises(IrstepError, match=r"too large.*\.svg"):
        export(STEP, tmp_path / "out.png")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_folder_holds_numbered_svgs_and_replaces_only_its_last_export(tmp_path):
    folder = tmp_path / "steps"
    export_steps([STEP] * 3, folder, "run")
    (folder / "notes.txt").write_text("mine")
    export_steps([STEP] * 2, folder, "run")
    names = ["index.html", "notes.txt", "step-001.svg", "step-002.svg"]
    assert sorted(path.name for path in folder.iterdir()) == names
    assert 'href="step-002.svg"' in (folder / "index.html").read_text()
    export(STEP, tmp_path / "one.svg")
    assert (folder / "step-001.svg").read_bytes() == (tmp_path / "one.svg").read_bytes()


@pytest.mark.parametrize("name", ["old", "new", "old.html", "new.html"])
def test_a_failure_halfway_changes_nothing(tmp_path, name):
    export_steps([STEP], tmp_path / "old", "run")
    export_steps([STEP], tmp_path / "old.html", "run")
    before = contents(tmp_path)

    def lay_out(scene, width):
        if len(scene.nodes) > 2:
            raise IrstepError("no layout")
        return layout(scene, width)

    with pytest.raises(IrstepError, match="no layout"):
        export_steps([two_bands(), STEP], tmp_path / name, "run", lay_out=lay_out)
    assert contents(tmp_path) == before


def test_a_failed_move_puts_the_old_folder_back(tmp_path, monkeypatch):
    export_steps([STEP], tmp_path, "run")
    before, move = contents(tmp_path), Path.replace

    def failing_move(source, target):
        if target.name == "step-002.svg":
            raise OSError(28, "No space left on device")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", failing_move)
    with pytest.raises(IrstepError, match="No space"):
        export_steps([two_bands()] * 2, tmp_path, "run")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "count", "message"),
    [
        ("site", 1, "irstep did not write it"),
        ("file", 1, "not a folder"),
        ("no/such", 1, "cannot write"),
        ("all.svg", 1, "name a folder"),
        ("empty", 0, "no steps"),
        ("out.pdf", None, "must end in"),
        ("no/such.svg", None, "cannot write"),
    ],
)
def test_a_bad_request_is_refused(tmp_path, name, count, message):
    (tmp_path / "site").mkdir()
    for path in (tmp_path / "site" / "index.html", tmp_path / "file"):
        path.write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(IrstepError, match=message):
        if count is None:
            export(STEP, tmp_path / name)
        else:
            export_steps([STEP] * count, tmp_path / name, "run")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("suffix", [".svg", ".dot", ".html", ".png"])
def test_an_empty_picture(tmp_path, suffix):
    export(Picture((), "nothing"), tmp_path / f"out{suffix}")
    assert (b"PNG" if suffix == ".png" else b"nothing") in (tmp_path / f"out{suffix}").read_bytes()
