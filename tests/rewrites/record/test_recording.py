"""A recording of the TFLite converter, as steps, attempts and a saved run. No compiler is run."""

import json
import random
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from irstep.ir.errors import IrstepError
from irstep.ir.syntax.printer import to_text
from irstep.rewrites.record.weights import transposed, transposes
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.request import Request
from irstep.rewrites.saved.archive import Archive
from tests.support import ROOT
from tests.tui.cli.running import cli, write

pytestmark = pytest.mark.usefixtures("scratch")

FROZEN = ROOT / "tests/rewrites/saved/version-2.irstep"
WRONG = "L2NormalizePattern3TFL_MulOpTFL_RsqrtOp"


def events():
    return [json.loads(line) for line in ZipFile(FROZEN).read("1/events").splitlines()]


def with_events(changed, name="changed.irstep"):
    with ZipFile(FROZEN) as old, ZipFile(name, "w") as new:
        for member in old.namelist():
            lines = "".join(f"{json.dumps(event)}\n" for event in changed)
            new.writestr(member, lines if member == "1/events" else old.read(member))
    return name


def test_version_2_opens_whole_and_only_the_wrong_pattern_differs():
    result = cli("run", FROZEN, "--check", "--json")
    steps = result.json["steps"]
    assert result.status == 1 and result.json["unjudged"] == []
    (wrong,) = (step for step in steps if step["verdict"] == "differs")
    assert (wrong["rule"], wrong["stage"]) == (WRONG, "OptimizePass")
    assert (wrong["removed"], wrong["added"]) == (["tfl.mul"], ["tfl.l2_normalization"])
    assert {"(fold)", "(dead code)", "Inliner", "LegalizeRelu"} <= {step["rule"] for step in steps}
    assert "it starts in OptimizePass" in result.json["end_to_end"]["reason"]


def test_the_last_state_keeps_layer_names_and_every_step_can_be_undone():
    timeline = Request(str(FROZEN)).start(open_document(str(FROZEN)), 1).timeline
    first = to_text(timeline.module)
    timeline.run()
    ops = [op for op in timeline.module.walk() if op.dialect == "tfl" and op.operands]
    assert [op.name for op in ops] == ["tfl.fully_connected"] * 2 + ["tfl.l2_normalization"]
    assert "hidden" in ops[0].location.name
    timeline.seek(0)
    assert to_text(timeline.module) == first


def test_why_gives_the_compilers_reasons_or_says_that_it_never_tried():
    found = cli("why", FROZEN, "--rule", "L2NormalizePattern", "--json").json["attempts"]
    assert [one["rule"] for one in found if one["matched"]] == [WRONG]
    assert "castedOp1 is not ::mlir::TFL::AddOp type" in [one["reason"] for one in found]
    elsewhere = cli("why", FROZEN, "--rule", "LegalizeRelu", "--op", found[0]["op"]).out
    assert f"never tried LegalizeRelu at {found[0]['op']}, a tfl.mul" in elsewhere
    assert "LegalizeRelu" in cli("why", FROZEN, "--rule", "LegalizeRelx").out
    assert cli("why", FROZEN, "--op", "%9999").status == 2


def test_a_td_file_links_and_explains_but_does_not_run():
    name = WRONG.replace("3", "2")
    rules = write(
        "mine.td",
        f"def {name} : Pat<(TFL_MulOp $x, (TFL_RsqrtOp (TFL_SquareOp $y)), $f), (TFL_NegOp $x)>;\n"
        "def LegalizeRelu : Pat<(TFL_L2NormalizationOp $x, $f), (TFL_NegOp $x)>;\n",
    )
    steps = cli("run", FROZEN, "--rules", rules, "--json").json["steps"]
    assert [step["source"] for step in steps if step["source"]] == ["mine.td:2"]
    assert not any("tfl.neg" in step["added"] for step in steps)
    (one,) = cli("why", FROZEN, "--rules", rules, "--rule", name, "--json").json["attempts"]
    assert one["clauses"][0]["holds"] and "tfl.maximum" in one["clauses"][-1]["text"]


def test_a_source_folder_links_what_it_defines_once():
    Path("src").mkdir()
    write("src/a.td", "foreach P = [] in {\n  def L2NormalizePattern3#P[0] : Pat<(A), (B)>;\n}\n")
    write("src/a.cc", "\n\nstruct FuseFullyConnectedAndReluX : public OpRewritePattern<R> {};\n")
    for name in ("src/b.cc", "src/c.cc"):
        write(name, "class RemoveIdentity : public RewritePattern {};\n")
    steps = cli("run", FROZEN, "-I", "src", "--json").json["steps"]
    assert [step["source"] for step in steps if step["source"]] == ["src/a.td:2", "src/a.cc:3"]


def test_events_that_end_within_a_pattern_name_it_last():
    every = events()
    applied = [index for index, event in enumerate(every) if event == ["yes"]]
    cut = max(index for index in range(applied[-2]) if every[index][0] == "try")
    last = cli("run", with_events(every[: cut + 1]), "--json").json["steps"][-1]
    assert (last["rule"], last["formula"]) == (WRONG, "the compiler stopped here")


def test_a_pattern_that_is_taken_back_is_no_step():
    every = events()
    at = [index for index, event in enumerate(every) if event == ["yes"]][-2]
    change, rows = every[at - 1], {}
    for earlier in (event for event in every[: at - 1] if event[0] == "change"):
        rows |= {row[0]: row for row in earlier[3]}
    old = [
        rows[number] for number in (*change[4], *(row[0] for row in change[3])) if number in rows
    ]
    back = ["change", "pattern", 0, old, [row[0] for row in change[3] if row[0] not in rows]]
    path = with_events([*every[:at], back, ["no"], ["end"], ["done", False]])
    result = cli("run", path, "--json").json["steps"]
    assert not any("L2Normalize" in step["rule"] for step in result)
    assert (result[-1]["rule"], result[-1]["added"]) == ("OptimizePass", [])


def test_saving_again_keeps_attempts_place_and_breakpoints():
    assert cli("run", FROZEN, "--break", "op:tfl.mul", "--save", "again.irstep").status == 0
    run = Request("again.irstep").start(open_document("again.irstep"), 1)
    assert [str(point) for point in run.request.breakpoints] == ["op:tfl.mul"]
    assert run.place[1] == len(cli("run", FROZEN, "--json").json["steps"])
    assert "it was applied" in cli("why", "again.irstep", "--rule", WRONG).out


def test_a_pack_runs_after_a_recording_and_saves_with_it():
    flags = ("--rules", "canonicalize", "--save", "more.irstep", "--json")
    assert (
        cli("run", FROZEN, *flags).json["steps"]
        == cli("run", "more.irstep", "--json").json["steps"]
    )


def test_damage_is_an_error_that_names_the_file():
    shutil.copy(FROZEN, "cut.irstep")
    Path("cut.irstep").write_bytes(FROZEN.read_bytes()[:5000])
    assert "cut.irstep is a damaged saved run: it is cut short" in cli("info", "cut.irstep").err
    chance, refused = random.Random(0), 0
    for _ in range(12):
        every = events()
        row = chance.choice([row for event in every if event[0] == "change" for row in event[3]])
        row[chance.randrange(len(row))] = chance.choice([None, -5, 10**6, "x", [[]], row[0]])
        result = cli("run", with_events(every))
        assert result.status == 0 or "changed.irstep is a damaged" in result.err, result.err
        refused += result.status == 2
    assert refused


@pytest.mark.parametrize(("path", "name"), [("-", "<stdin>"), ("/dev/fd/63", "/dev/fd/63")])
def test_a_recording_from_a_pipe_goes_by_the_pipes_name(path, name):
    with pytest.raises(IrstepError, match=f"^{name} is a damaged saved run"):
        Archive(path, FROZEN.read_bytes()[:5000])


def test_weights_in_another_order_are_stored_once():
    kernel = np.random.default_rng(0).normal(size=(3, 1, 4, 5)).astype(np.float32)
    arrays = {"a": kernel, "b": kernel.transpose(3, 0, 1, 2), "c": kernel[::-1]}
    types = {}
    for name, values in arrays.items():
        Path(name).write_bytes(values.tobytes())
        types[name] = f"tensor<{'x'.join(map(str, values.shape))}xf32>"
    ((name, (source, shape, axes)),) = transposes(Path(), types).items()
    assert transposed(Path(source).read_bytes(), shape, axes) == arrays[name].tobytes()
    assert name == "b"
