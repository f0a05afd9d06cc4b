"""A saved run opens as the run that was saved."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path
from textwrap import indent

import numpy as np
import pytest

from irstep.ir import BF16, F32, I32, parse, tensor, to_text
from irstep.ir import attributes as attrs
from irstep.ir.build import dense
from irstep.ir.editor import Editor
from irstep.rewrites import Timeline
from irstep.rewrites.debug.breakpoints import Breakpoint
from irstep.rewrites.debug.what_if import fork
from irstep.rewrites.debug.why import explain
from irstep.rewrites.history.control import Choice, WhatIf
from irstep.rewrites.history.step import Cause, Reason, Stage, Step
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.request import Request
from irstep.rewrites.saved.run import SavedRun, save_run
from irstep.tui.cli import main
from tests.ir.random_edits import TEXT, RandomEdits
from tests.rewrites.programs import history, program
from tests.support import ROOT, SHARED, irstep, needs_shared

EXAMPLES = ROOT / "examples"
TOUR = EXAMPLES / "tour.mlir"
FIXTURE = Path(__file__).with_name("version-1.irstep")
DUMP = "\n".join(
    f"// -----// IR Dump {banner} //----- //\nmodule {{\n"
    f"{indent(program(*lines, returns=['p', 'q']), '  ')}\n}}\n"
    for banner, lines in {
        "Before Tidy (tidy)": ["n = Neg a", "p = Neg n", "q = Mul b b"],
        "After Tidy (tidy)": ["p = Identity a", "q = Square b"],
        "After Break (break)": ["p = Abs a", "q = Exp b"],
    }.items()
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.irstep"


@pytest.fixture(autouse=True)
def short_sections(monkeypatch):
    monkeypatch.setattr("irstep.rewrites.saved.run._SECTION_STEPS", 2)


def start(source, part=1, **plan):
    request = Request(str(source), plan=Plan(**plan))
    return request.start(open_document(request.input), part)


def assert_reopens(run, path, check=True):
    run.save(path)
    again = start(path)
    assert again.timeline.position == 0
    again.timeline.seek(again.timeline.branch.saved_steps)
    run.timeline.seek(0)
    expected = history(run.timeline, checker=run.checker() if check else None)
    assert history(again.timeline, checker=again.checker() if check else None) == expected
    return again


def edited(text, edit, count=1):
    def run(module):
        for _ in range(count):
            editor = Editor(module)
            edit(editor)
            yield Step(Cause("by hand"), editor.finish(), None)

    timeline = Timeline(parse(text), [Stage("edits", run)])
    timeline.run()
    return timeline


def reopened(timeline, path):
    save_run(path, timeline)
    return SavedRun(str(path)).restore()[0]


@pytest.mark.parametrize("seed", range(5))
def test_edits_of_every_kind(seed, path):
    chance = random.Random(seed)
    timeline = edited(TEXT, lambda e: [RandomEdits(e, chance).make() for _ in range(3)], 15)
    timeline.seek(seed)
    assert history(reopened(timeline, path)) == history(timeline)


@pytest.mark.parametrize("limit", [4, 100])
def test_a_long_run_is_read_as_it_is_taken_and_saved_whole(path, limit):
    run = start(TOUR, rules=("batch-norm", "canonicalize", "to-tflite"), max_steps=limit)
    stop = run.timeline.run()
    run.save(path)
    lazy = start(path, max_steps=1)
    assert lazy.place[1] == len(run.timeline.steps) > len(lazy.timeline.steps) == 0
    lazy.timeline.seek(1)
    lazy.save(path)
    assert lazy.timeline.position == 1
    again = start(path).timeline
    assert again.run() == stop
    assert history(again) == history(run.timeline)


def test_every_form_of_op(path):
    samples = sorted((ROOT / "tests/ir/syntax/samples").glob("*.mlir"))
    parts = [part for sample in samples for part in open_document(str(sample)).parts]
    assert len(parts) > 3
    for part in parts:
        timeline = Timeline(part.load())
        assert history(reopened(timeline, path)) == history(timeline)


def test_attributes_that_only_a_rule_can_make(path):
    odd = {
        "nan": attrs.FloatAttr(-float("nan")),
        "floats": attrs.ArrayAttr(F32, (float("inf"), -0.0, 1.0)),
        "bytes": attrs.StringAttr("\udcff\x1b é"),
        "unreadable": attrs.TextAttr("<<"),
        "wide": attrs.IntAttr(1 << 80),
        "weights": dense(np.random.default_rng(0).normal(size=(5, 30)), F32),
        "halves": dense(np.array([0.1, np.inf, 3e-39]), BF16),
        "empty": attrs.TypeAttr(tensor([0, None], I32)),
    }

    def edit(editor):
        for name, value in odd.items():
            editor.set_attribute(editor.module.function().body.first, name, value)

    timeline = edited(program("n = Neg a"), edit)
    again = reopened(timeline, path)
    again.run()
    assert again.module.function().body.first.attributes == odd
    assert to_text(again.module) == to_text(timeline.module)


def test_packs_and_a_gradient_with_their_verdicts_and_branches(path):
    before = ("batch-norm", "l2-normalize")
    run = start(TOUR, before_grad=before, grad=True, function="decay", lower=True)
    run.timeline.run()
    fork(run.timeline, Choice(3, WhatIf.DISABLE, "grad_Exp"))
    assert run.timeline.run().reason is Reason.INCOMPLETE
    again = assert_reopens(run, path).timeline
    assert [b.stop for b in again.branches] == [b.stop for b in run.timeline.branches]
    assert again.branch.overrides.disabled == {"grad_Exp"}
    assert [len(s.rules) for s in again.stages] == [len(s.rules) for s in run.timeline.stages]


def test_a_straight_through_gradient_stays_one(tmp_path, path):
    (tmp_path / "in.mlir").write_text(program("r = Round a"))
    (tmp_path / "mine.py").write_text(
        "from irstep.rewrites import gradient\n"
        '@gradient("tf.Round", straight_through=True)\ndef through(op, dy): return [dy]\n'
    )
    run = start(tmp_path / "in.mlir", grad=True, gradient_files=(str(tmp_path / "mine.py"),))
    run.timeline.run()
    again = assert_reopens(run, path)
    checker = again.checker()
    again.timeline.seek(2)
    assert "straight-through" in checker.check().reason


@pytest.mark.parametrize("steps", [1, 2, 99])
def test_a_replayed_dump_even_in_the_middle_of_a_pass(tmp_path, path, steps):
    (tmp_path / "dump.log").write_text(DUMP)
    run = start(tmp_path / "dump.log")
    run.timeline.seek(steps)
    assert len(run.timeline.steps) == min(steps, 4)
    assert_reopens(run, path)


@needs_shared
def test_a_real_model(path):
    run = start(SHARED / "models/small_cnn.tf.mlir", rules=("to-tflite",))
    run.timeline.run()
    run.save(path)
    again = start(path).timeline
    assert again.run() == run.timeline.stop
    assert to_text(again.module) == to_text(run.timeline.module)
    assert again.total(again.position) == run.timeline.total(run.timeline.position)


def test_the_place_and_the_breakpoints(path):
    run = start(TOUR, rules=("batch-norm", "l2-normalize"))
    run.timeline.run()
    fork(run.timeline, Choice(1, WhatIf.DISABLE, "fuse_l2_sqrt"))
    run.timeline.seek(2)
    points, text = (
        tuple(map(Breakpoint.parse, ["%unit@embed", "cost:flops"])),
        to_text(run.timeline.module),
    )
    run.save(path, points)
    assert (run.timeline.position, to_text(run.timeline.module)) == (2, text)
    again = start(path)
    assert again.place == (again.timeline.branches[1], 2)
    assert (again.timeline.branch, again.request.breakpoints) == (again.place[0], points)


def test_an_unfinished_run_says_so_and_further_rules_run_after_it(path):
    run = start(TOUR, rules=("batch-norm", "canonicalize"))
    run.timeline.forward()
    run.save(path)
    again = start(path)
    assert again.part.notes == ("this run was saved before its end, after 1 step",)
    assert (again.timeline.run().reason, again.timeline.position) == (Reason.END, 1)
    further = start(path, rules=("l2-normalize",)).timeline
    further.run()
    assert [len(steps) for steps in further.stage_ranges()] == [1, 1]


def test_why_not_and_what_if_work_with_a_packs_rules(path):
    run = start(TOUR, rules=("l2-normalize",), disabled=("fuse_l2_rsqrt",))
    run.timeline.run()
    run.save(path)
    timeline = start(path).timeline
    found = explain(timeline.module.walk(), timeline.stages[0].rules)
    assert [one.rule.name for one in found] == ["fuse_l2_rsqrt_max", "fuse_l2_rsqrt_add"]
    fork(timeline, Choice(0, WhatIf.DISABLE, "fuse_l2_rsqrt_max"))
    assert (timeline.run().reason, timeline.position) == (Reason.FIXPOINT, 0)


def test_opening_never_runs_a_rule_file(tmp_path, path):
    rules, trace = tmp_path / "mine.py", tmp_path / "ran"
    rules.write_text((EXAMPLES / "cycle.py").read_text() + f"\nopen({str(trace)!r}, 'w').close()")
    run = start(EXAMPLES / "cycle.mlir", rules=(str(rules),))
    run.timeline.run()
    trace.unlink()
    again = assert_reopens(run, path, check=False)
    assert (again.timeline.run(), again.timeline.stages[0].rules) == (run.timeline.stop, [])
    assert "they end in a cycle" in start(path, rules=("canonicalize",)).part.notes[0]
    assert not trace.exists()


def test_a_stage_that_only_has_a_packs_name_does_not_get_its_rules(path):
    run = start(EXAMPLES / "cycle.mlir", rules=(str(EXAMPLES / "cycle.py"),))
    run.timeline.stages[0] = replace(run.timeline.stages[0], name="batch-norm")
    assert reopened(run.timeline, path).stages[0].rules == []


def test_the_commands_take_a_saved_run(tmp_path, path, capsys):
    def output(*words):
        assert main(list(map(str, words))) == 0
        return capsys.readouterr().out

    flags = ["--func", "decay", "--lower"]
    made = output("grad", TOUR, *flags, "--check", "--json", "--save", path)
    assert output("run", path, "--check", "--json") == made
    for command in (["info", "--json"], ["print"], ["cost", "--json"]):
        assert output(*command, path) == output(*command, TOUR)
    for step in ([], ["--step", "2"]):
        output("export", path, *step, "-o", tmp_path / "saved.dot")
        output("export", TOUR, "--grad", *flags, *step, "-o", tmp_path / "live.dot")
        assert (tmp_path / "saved.dot").read_text() == (tmp_path / "live.dot").read_text()


def test_it_is_recognised_under_any_name_and_from_a_pipe(tmp_path):
    renamed = shutil.copy(FIXTURE, tmp_path / "attachment.gz")
    assert open_document(str(renamed)).parts[0].saved is not None
    with FIXTURE.open("rb") as file:
        piped = irstep("print", "-", input=None, stdin=file)
    assert piped.stdout == to_text(start(FIXTURE).timeline.module)


def test_a_file_of_version_1_opens_for_good():
    """Neither file is ever written again: a new version gets new ones."""
    run, texts = start(FIXTURE), []
    timeline = run.timeline
    for branch in timeline.branches:
        timeline.switch(branch, len(branch.steps))
        causes = [step.cause.rule + " (rolled back)" * bool(step.fault) for step in branch.steps]
        texts.append(f"// {branch.name}: {json.dumps(causes)}\n{to_text(timeline.module)}")
    assert "\n// -----\n".join(texts) == FIXTURE.with_suffix(".mlir").read_text()
    assert run.place == (timeline.branches[1], 2)
    assert list(map(str, run.request.breakpoints)) == ["op:tf.Neg"]


def with_weights(count, *lines):
    """A program whose constant has so many bytes, written in hex."""
    type_, digits = f"tensor<{count}xi8>", np.arange(count).astype(np.int8).tobytes().hex().upper()
    constant = f'%w = "tf.Const"() {{value = dense<"0x{digits}"> : {type_}}} : () -> {type_}'
    body = "".join(f"  {line.replace('T', type_)}\n" for line in lines)
    return f"func.func @main(%x: {type_}) -> {type_} {{\n  {constant}\n{body}}}\n"


SUM = ('%s = "tf.AddN"(%w, %x, %w) : (T, T, T) -> T', "return %s : T")
SUM_OF_IDENTITIES = (
    '%a = "tf.Identity"(%w) : (T) -> T',
    '%b = "tf.Identity"(%x) : (T) -> T',
    '%c = "tf.Identity"(%a) : (T) -> T',
    '%s = "tf.AddN"(%a, %b, %c) : (T, T, T) -> T',
    "return %s : T",
)


def test_a_file_of_version_3_opens_for_good():
    """It has two sections, and weights that stand apart."""
    timeline = start(FIXTURE.with_name("version-3.irstep")).timeline
    assert to_text(timeline.module) == with_weights(1 << 16, *SUM_OF_IDENTITIES)
    assert (timeline.run().reason, timeline.position) == (Reason.FIXPOINT, 3)
    assert to_text(timeline.module) == with_weights(1 << 16, *SUM)


@pytest.mark.parametrize("count", [(1 << 19) - 2, 1 << 19, (3 << 19) + 1])
def test_weights_are_the_same_whatever_pieces_they_are_handled_in(tmp_path, path, count):
    source = tmp_path / "weights.mlir"
    source.write_text(with_weights(count, *SUM_OF_IDENTITIES))
    run = start(source, rules=("strip-identity",))
    read, values = run.timeline.module.function().body.first.attributes["value"], np.arange(count)
    made = dense(values.astype(np.int8), read.type.element)
    assert np.array_equal(read.array(), made.array()) and read == made
    assert (read.literal_digest, read.brief()) == (made.literal_digest, made.brief())
    run.timeline.run()
    run.save(path)
    timeline = start(path).timeline
    timeline.run()
    assert to_text(timeline.module) == with_weights(count, *SUM)
