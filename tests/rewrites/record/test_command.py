"""What `irstep record` does to a command: nothing that the command or its user can tell."""

import ast
import os
import sys
from pathlib import Path

import pytest

from irstep.rewrites.record.inside.names import plain_name
from irstep.rewrites.record.inside.spool import Spool
from irstep.rewrites.record.packing import pack
from tests.support import ROOT, irstep
from tests.tui.cli.running import cli, write

pytestmark = pytest.mark.usefixtures("scratch")


def test_streams_status_path_and_sitecustomize_are_the_commands_own():
    Path("own").mkdir()
    write("own/sitecustomize.py", "MARK = 'mine'\n")
    script = "import sys, sitecustomize as s; print(s.MARK, input(), sys.path[1]); sys.exit(7)"
    words = ("record", "-o", "run.irstep", "--", sys.executable, "-c", script)
    done = irstep(*words, input="typed\n", env={**os.environ, "PYTHONPATH": "own"})
    assert (done.returncode, done.stdout) == (7, f"mine typed {Path('own').absolute()}\n")
    assert done.stderr == "error: the command ran no MLIR pass\n"
    assert not Path("run.irstep").exists()


def test_a_command_that_succeeds_with_no_pass_is_an_error_and_a_signal_is_its_status():
    assert cli("record", "-o", "run.irstep", "--", "true").status == 2
    assert cli("record", "-o", "run.irstep", "--", "sh", "-c", "kill -TERM $$").status == 143


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o run.irstep", "say what to record"),
        ("-o run.irstep -- no-such-program", "there is no such program"),
        ("-- touch ran", "needs a terminal"),
        ("-o script.py -- touch ran script.py", "will not write script.py"),
        ("-o ran -- touch ran", "the recorded command names it"),
        ("-o nowhere/run.irstep -- touch ran", "its folder does not exist"),
        ("-o . -- touch ran", "needs a plain file"),
        ("-o run.irstep --disable= -- touch ran", "a part of a pattern's name"),
        ("-o run.irstep --rules none.td -- touch ran", "none.td"),
    ],
)
def test_mistakes_are_refused_before_the_command_runs(words, message):
    write("script.py", "")
    result = cli("record", *words.split())
    assert result.status == 2 and message in result.err and not Path("ran").exists()


def test_dumps_are_stored_with_their_weights_once_and_replayed():
    weights = bytes(range(256)).hex().upper() * 8
    constant = f'%0 = arith.constant dense<"0x{weights}"> : tensor<2048xi8>'
    log = "".join(
        f"// -----// IR Dump {moment} Neg (neg) //----- //\nfunc.func @f() -> tensor<2048xi8> {{\n"
        f"  {constant}\n{body}  return %0 : tensor<2048xi8>\n}}\n"
        for moment, body in (("Before", "  %1 = arith.constant 1 : i32\n"), ("After", ""))
    )
    Path("spool").mkdir()
    folder = Spool("spool").new_part() / "dumps"
    folder.mkdir()
    write(folder / "passes.log", log)
    pack(Path("spool"), Path("run.irstep"), ())
    assert Path("run.irstep").read_bytes().count(bytes.fromhex(weights)) == 1
    assert [step["rule"] for step in cli("run", "run.irstep", "--json").json["steps"]] == ["Neg"]
    assert weights in cli("print", "run.irstep").out


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        ("mlir::TFL::(anonymous namespace)::anonymous_4086FuseAdd", "FuseAdd"),
        ("{anonymous}::Fuse<mlir::TFL::ReluOp, ::a::kRelu>", "Fuse<ReluOp, kRelu>"),
        ("", "(unnamed pattern)"),
    ],
)
def test_names_lose_their_namespaces(given, plain):
    assert plain_name(given) == plain


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("rewrites/record/inside/*.py")), ids=lambda f: f.stem
)
def test_the_inside_needs_only_the_standard_library_of_python_3_9(file):
    nodes = list(ast.walk(ast.parse(file.read_text(), feature_version=(3, 9))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    taken = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [node.module for node in taken if not node.level]
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names
    assert all(node.level <= 1 for node in taken)
