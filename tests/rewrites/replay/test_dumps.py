"""Logs and folders as the real tools wrote them, and as they reach a user."""

import json
import subprocess
import textwrap

import pytest

from irstep.ir.errors import IrstepError, Source
from irstep.ir.syntax.loading import source_of
from irstep.ir.syntax.reader import parse
from irstep.rewrites.replay.opening import find_replays
from irstep.rewrites.run.document import open_document
from tests.rewrites.replay.harness import canonical, names, outcomes, play, replays_of, timeline_of
from tests.support import ROOT, SHARED, irstep, needs_shared, oracle_python
from tests.tui.cli.running import cli, function, write

DUMPS = SHARED / "dumps"
T = "tensor<1xi32>"
LOGS = ["after-all", "before-after", "module-scope", "after-change", "debuginfo", "combined"]


def module_in(folder, pattern):
    (path,) = (DUMPS / folder).glob(pattern)
    return parse(path.read_text())


def titles(timeline):
    ranges = zip(timeline.stages, timeline.stage_ranges(), strict=True)
    return [stage.name for stage, numbers in ranges if numbers]


def program(op):
    body = f"  %0 = arith.{op} %x, %x : i32\n  return %0 : i32\n"
    return f"func.func @f(%x: i32) -> i32 {{\n{body}}}\n"


def dump(banner, text):
    return f"// -----// IR Dump {banner} (flag) //----- //\n{text}\n"


def of_log(text):
    (replay,) = find_replays("log", Source("log", text))
    return replay


LOG = dump("Before A", program("addi")) + dump("After A", program("muli"))


@needs_shared
@pytest.mark.parametrize("name", [*(f"{log}.log" for log in LOGS), "tree-dir"])
def test_every_mode_of_mlir_opt_ends_in_its_output(name):
    (replay,) = replays_of(DUMPS / "mlir-opt" / name)
    timeline = timeline_of(replay)
    if name == "before-after.log":
        assert canonical(timeline.module.op) == canonical(module_in("mlir-opt", "input.mlir").op)
    play(timeline, module_in("mlir-opt", "output.mlir"))
    shown = set(titles(timeline)) - {"Inliner › Canonicalizer", "CSE"}
    assert shown == {"Canonicalizer", "Inliner", "LoopInvariantCodeMotion", "SCFToControlFlowPass"}
    is_told = name not in ("before-after.log", "after-change.log")
    assert ("Inliner › Canonicalizer" in titles(timeline)) == is_told


@needs_shared
def test_the_converter_from_the_folder_above():
    (replay,) = replays_of(DUMPS / "tflite-converter")
    assert (replay.failed, replay.cut_off) == ((), None)
    timeline = timeline_of(replay)
    first = module_in("tflite-converter", "*/*before_all.mlir")
    assert canonical(timeline.module.op) == canonical(first.op)
    steps = play(timeline, module_in("tflite-converter", "*/0000006f.*_after.mlir"))
    assert "VariableFreezingPipeline › FreezeGlobalTensorsPass" in titles(timeline)
    (folding,) = [
        step
        for step in steps
        if step.cause.rule == "PrepareTFPass" and names(step.change.removed)["tf.FusedBatchNormV3"]
    ]
    assert folding.cause.formula.startswith("piece 1 of 4")
    number = next(
        n for n, s in enumerate(steps, 1) if names(s.change.added)["tfl.l2_normalization"]
    )
    fusing = steps[number - 1]
    assert (fusing.cause.rule, fusing.cause.formula[:12]) == ("OptimizePass", "piece 3 of 3")
    fused = {"tfl.square", "tfl.sum", "tfl.maximum", "tfl.rsqrt", "tfl.mul", "arith.constant"}
    assert set(names(fusing.change.removed)) == fused
    assert timeline.total(number).ops - timeline.total(number - 1).ops == -6


@needs_shared
def test_the_bridge_with_its_failed_pass():
    (replay,) = replays_of(DUMPS / "tf-bridge/clustering")
    timeline = timeline_of(replay)
    steps = play(timeline, module_in("tf-bridge/clustering", "*.0072.*"))
    assert titles(timeline)[-1] == "TPURewritePass (failed)"
    assert "the pass failed" in steps[-1].cause.formula
    assert (replay.notes, replay.failed) == (("TPURewritePass failed",), ("TPURewritePass",))


@needs_shared
def test_two_compilations_in_one_folder():
    replays = replays_of(DUMPS / "tf-bridge/legalize")
    for replay, repeat in zip(replays, ("", "_1"), strict=True):
        timeline = timeline_of(replay)
        first = module_in("tf-bridge/legalize", f"compile_graph_setup_before{repeat}.mlir")
        assert canonical(timeline.module.op) == canonical(first.op)
        play(timeline, module_in("tf-bridge/legalize", f"build_hlo_tf_after{repeat}.mlir"))
        assert "LegalizeTF" in titles(timeline)


@needs_shared
def test_unrelated_modules_are_offered_and_not_diffed():
    replays = replays_of(DUMPS / "jax")
    assert [replay.load().op.symbol for replay in replays] == [
        "jit_predict",
        "jit_sgd_step",
        "jit_rnn",
    ]
    assert not any(timeline_of(replay).forward() for replay in replays)


@needs_shared
def test_a_log_may_be_cut_anywhere():
    text = (DUMPS / "mlir-opt/debuginfo.log").read_text()
    counts = []
    for end in range(text.index("IR Dump", 100) + 60, len(text), 997):
        replay = of_log(text[:end])
        timeline = timeline_of(replay)
        timeline.run()
        assert not any(step.fault for step in timeline.steps)
        counts.append(len(timeline.steps))
    assert counts == sorted(counts)
    assert counts[-1] >= 9


def test_a_cut_is_noted():
    replay = of_log(LOG + dump("After B", program("subi"))[:-12])
    assert "cut off in the dump after B" in replay.notes[0]
    assert (replay.cut_off, replay.failed) == ("the log is cut off in the dump after B", ())
    play(timeline_of(replay), parse(program("muli")))


@pytest.mark.parametrize("has_reproducer", [True, False])
@pytest.mark.parametrize("later", [[], ["00000003.g.Fuse_before", "00000003.g.Fuse_after"]])
def test_a_converter_folder_with_a_pass_that_never_ends(tmp_path, has_reproducer, later):
    (tmp_path / "00000001.f.Fold_before.mlir").write_text(program("addi"))
    stems = ["00000001.f.Fold_after", "00000002.f.Fuse_before", *later]
    stems.append("00000002.f.mlir_detail_OpToOpPassAdaptor_before")
    if has_reproducer:
        stems.append("tfl_mlir_crash_repro")
    for stem in stems:
        (tmp_path / f"{stem}.mlir").write_text(program("muli"))
    (part,) = open_document(str(tmp_path)).parts
    (replay,) = replays_of(tmp_path)
    steps = play(timeline_of(replay), parse(program("muli")))
    if has_reproducer:
        assert (part.failed, part.cut_off) == (("Fuse",), None)
        assert [step.cause.rule for step in steps] == ["Fold", "Fuse"]
        assert "the pass failed" in steps[1].cause.formula
    else:
        assert (part.failed, part.cut_off) == ((), "the dumps are cut off within Fuse")


@pytest.mark.parametrize(
    "text",
    [
        "I0101 12:00 pass.cc:1] starting {\n" + LOG + "warning: done\n",
        LOG.replace("  return", "W0101 12:00 other.cc:9] from another thread }\n  return"),
        "".join(f"2026-01-01T10:00:{n:02}Z {line}\n" for n, line in enumerate(LOG.split("\n"))),
        LOG.replace("-----// IR", "*** IR").replace("//----- //", "***"),
        dump("Before A", program("addi")) + dump("Before B", program("muli")),
    ],
    ids=["around", "within", "stamps", "older banners", "only before"],
)
def test_logs_as_they_come(text):
    (step,) = play(timeline_of(of_log(text)), parse(program("muli")))
    assert step.cause.rule == "A"


PREFIXES = {
    "Jenkins": lambda n: f"18:00:{n:02}  ",
    "Jenkins pipeline": lambda n: f"[2026-01-01T10:00:{n:02}.{n}Z] ",
    "pytest": lambda n: "E       ",
    "GitHub Actions": lambda n: f"build\tRun tests\t2026-01-01T10:00:{n:02}.1234567Z ",
    "docker compose": lambda n: "\x1b[36mcompiler-1  |\x1b[0m ",
    "docker build": lambda n: f"#8 {n * 1.7:.4} ",
    "glog": lambda n: f"I0101 10:00:{n:02}.000123 {9995 + n:7} pass.cc:42] ",
    "syslog": lambda n: f"{'Dec 31' if n < 4 else 'Jan  1'} 00:00:{n:02} host opt[77]: ",
    "elapsed": lambda n: f"[{n * 3.3:8.3f}s] ",
    "numbered": lambda n: f"{n:6}\t",
    "grep": lambda n: f"{n}:",
    "lit": lambda n: "# | ",
    "quoted": lambda n: "> ",
    "indented": lambda n: "    ",
}


@pytest.mark.parametrize("prefix", PREFIXES.values(), ids=PREFIXES)
@pytest.mark.parametrize("trim", [str, str.rstrip])
def test_logs_behind_a_prefix(prefix, trim):
    lines = [trim(prefix(n) + line) for n, line in enumerate(LOG.split("\n"))]
    lines.insert(3, "db-1  | ready {")
    (replay,) = find_replays("log", source_of("\n".join(lines), "log"))
    assert replay.cut_off is None
    (step,) = play(timeline_of(replay), parse(program("muli")))
    assert step.cause.rule == "A"


@pytest.mark.parametrize(
    "text",
    [
        LOG.replace("// -----//", "I0101 12:00:00.1 7 pass.cc:1] // -----//"),
        "E   AssertionError: " + LOG.replace("\n", "\nE     "),
        LOG.rstrip(),
        LOG.replace(" ", "\xa0"),
    ],
    ids=["only before banners", "a message", "no last newline", "no-break spaces"],
)
def test_a_whole_log_is_not_cut_off(text):
    assert of_log(text).cut_off is None
    assert len(play(timeline_of(of_log(text)), parse(program("muli")))) == 1


def test_a_last_dump_that_is_no_ir_is_an_error_and_no_cut():
    replay = of_log(LOG + dump("After B", "<<NULL OP>>\n"))
    timeline = timeline_of(replay)
    timeline.run()
    assert (replay.cut_off, "log:13:" in timeline.steps[-1].fault.message) == (None, True)


def test_a_log_is_cut_off_if_its_last_pass_must_have_had_another_dump():
    idle, last = (dump(banner, program("muli")) for banner in ("{} B", "Before C"))
    idle = idle.replace("{}", "Before") + idle.replace("{}", "After")
    assert of_log(LOG + idle + last).cut_off == "the log is cut off within C"
    assert of_log(LOG + last).cut_off is None


def test_a_dump_with_no_op_does_not_hide_where_the_log_ends():
    before, after = (dump(f"{moment} B", program("muli")) for moment in ("Before", "After"))
    text = before + dump("After B", "") + before + after + dump("Before C", program("muli"))
    assert of_log(text).cut_off == "the log is cut off within C"


def module(*functions):
    return "module {\n" + textwrap.indent("".join(functions), "  ") + "}\n\n"


def test_a_dump_that_omits_a_blob_changes_nothing():
    def weighted(op):
        body = f"  %k = arith.constant dense_resource<k> : {T}\n  %0 = arith.{op} %x, %k : {T}\n"
        return f"func.func @f(%x: {T}) -> {T} {{\n{body}  return %0 : {T}\n}}\n"

    blob = '{-#\n  dialect_resources: { builtin: { k: "0x0400000000000000" } }\n#-}\n'
    whole = dump("Before C", module(weighted("subi")) + blob)
    log = dump("Before A", weighted("addi")) + dump("After A", weighted("subi")) + whole
    timeline = timeline_of(of_log(log))
    (step,) = play(timeline, parse(weighted("subi")))
    assert (names(step.change.added), outcomes(timeline)[0].verdict.value) == (
        {"arith.subi": 1},
        "same",
    )


def test_functions_of_one_name_with_no_dump_of_their_modules():
    log = "".join(
        dump(f"{m} A", program(op)) for op in ("addi", "muli") for m in ("Before", "After")
    )
    replay = of_log(log)
    assert (len(replay.load().functions), timeline_of(replay).forward()) == (2, None)
    assert "several modules" in replay.notes[0]


def test_with_before_dumps_a_nested_pass_gets_only_its_own_work():
    def state(main, other):
        return module(program(main).replace("@f", "@main"), program(other) if other else "")

    def on(name, symbol):
        return f"Before {name} (flag) ('func.func' operation: @{symbol})"

    calling = state("addi", "ori").replace("arith.addi %x, %x : i32", "call @f(%x) : (i32) -> i32")
    log = dump("Before Inliner", calling) + dump(on("Fold", "f"), calling)
    log += dump(on("Fold", "main"), calling.replace("ori", "andi"))
    log += dump(on("Later", "main"), state("andi", None))
    log += dump("Before Last", state("xori", None))
    # As in XLA's logs, the module has the name of its function.
    log, last = (text.replace("module {", "module @main {") for text in (log, state("xori", None)))
    steps = play(timeline_of(of_log(log)), parse(last))
    assert [step.cause.rule for step in steps] == ["Fold", "Inliner or Fold", "Inliner", "Later"]


@pytest.mark.parametrize("options", ["", "{top-down=true  note=(it Failed) }"])
@pytest.mark.parametrize("scope", ["", " ('func.func' operation: @f)"])
def test_banners_with_the_argument_after_a_colon(options, scope):
    text = LOG + dump("After ns::B Failed", program("subi"))
    replay = of_log(text.replace(" (flag)", f": flag{options}{scope}"))
    timeline = timeline_of(replay)
    timeline.run()
    assert (titles(timeline), replay.failed) == (["A", "ns::B (failed)"], ("ns::B",))


def test_a_change_between_passes_is_not_put_on_one():
    text = LOG + dump("Before B", program("subi")) + dump("After B", program("subi"))
    timeline = timeline_of(of_log(text))
    timeline.run()
    assert titles(timeline) == ["A", "(not dumped, up to B)"]


def test_a_dump_that_cannot_be_read_does_not_end_the_replay():
    broken = dump("After B Failed", program("subi").replace("%x, %x", "%x, %nowhere"))
    timeline = timeline_of(of_log(LOG + broken + dump("After C", program("ori"))))
    timeline.run()
    assert titles(timeline) == ["A", "B (failed)", "C"]
    assert "log:15:" in timeline.steps[1].fault.message
    assert canonical(timeline.module.op) == canonical(parse(program("ori")).op)


def test_an_alias_means_what_its_own_dump_says():
    def state(bound):
        head = f"#map = affine_map<(d0) -> (d0 + {bound})>\n"
        return head + 'func.func @f() {\n  %0 = "t.new"() : () -> memref<4xf32, #map>\n  return\n}'

    timeline = timeline_of(of_log(dump("Before A", state(1)) + dump("After A", state(2))))
    timeline.run()
    assert "d0 + 2" in str(timeline.module.function().body.first.result.type)


@pytest.mark.parametrize(
    "text",
    [
        program("addi"),
        dump("After A", program("addi")),
        "// CHECK: " + dump("After A", "") + "// CHECK: " + dump("After B", program("addi")),
    ],
)
def test_plain_mlir_is_no_dump(text):
    assert find_replays("a.mlir", Source("a.mlir", text)) is None


def test_a_folder_without_dumps(tmp_path):
    (tmp_path / "notes.txt").write_text("nothing")
    with pytest.raises(IrstepError, match="no dumps"):
        find_replays(str(tmp_path), None)


def test_check_names_the_pass_that_broke_it():
    log = dump("Before Fine", program("addi"))
    shift = "%one = arith.constant 1 : i32\n  %0 = arith.shli %x, %one"
    log += dump("After Fine", program("addi").replace("%0 = arith.addi %x, %x", shift))
    log += dump("After Wrong", program("muli"))
    result = irstep("run", "-", "--check", "--json", input=log)
    found = json.loads(result.stdout)
    assert (result.returncode, found["stop"]) == (1, "end")
    steps = [(step["rule"], step["verdict"]) for step in found["steps"]]
    assert steps == [("Fine", "same"), ("Wrong", "differs")]
    witness = found["steps"][1]["witness"]
    assert witness["before0"] != witness["after0"]


@pytest.mark.oracle
@pytest.mark.parametrize("model", ["all_axes_norm", "last_axis_norm"])
def test_the_real_converter(model, tmp_path):
    script = ROOT / "tests/oracles/dump_converter.py"
    subprocess.run([oracle_python(), script, model, tmp_path], check=True, capture_output=True)
    result = irstep("run", tmp_path, "--check", "--json")
    steps = json.loads(result.stdout)["steps"]
    (fusing,) = [step for step in steps if "tfl.l2_normalization" in step["added"]]
    wrong = [step for step in steps if step["verdict"] in ("differs", "invalid")]
    assert fusing["rule"] == "OptimizePass"
    assert (result.returncode, wrong) == ((1, [fusing]) if model == "all_axes_norm" else (0, []))
    assert all(step["witness"]["after0"] == [[1.0]] * 3 for step in wrong)


def test_a_log_that_lost_its_indents_keeps_its_ops(scratch):
    body = function("%a = Exp %x; %b = Neg %a; %b").replace("  ", "")
    banner = "// -----// IR Dump {} CSE (cse) //----- //\nmodule {{\n{}}}\n\n"
    log = banner.format("Before", body) + banner.format("After", body.replace("Neg", "Abs"))
    (step,) = cli("run", write("pasted.log", log), "--json").json["steps"]
    assert (step["added"], step["removed"]) == (["tf.Abs"], ["tf.Neg"])
