"""No command loses a file, leaves a temporary one, or ends in a traceback."""

import gzip
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from irstep.tui.cli.arguments import COMMANDS, Parser
from irstep.tui.cli.targets import OUTPUTS
from irstep.tui.overwriting import INPUTS
from tests.tui.cli.running import cli, function, write

MAIN = function("%a = Neg %x; %b = Identity %a; %b")
OTHER = function("%a = Exp %x; %a", name="other")
RULE = """from irstep.rewrites import rule, tf, variables
import shared
x, y = variables("x y")
@rule(tf.Sub(x, y))
def first(m):
    return m[x]
"""
IRSTEP = Path(sys.executable).with_name("irstep")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and /dev/stdin")


@pytest.fixture(autouse=True)
def files(scratch):
    write("m.mlir", MAIN)
    write("b.mlir", MAIN)
    write("notes.md", f"Words.\n```mlir\n{MAIN}```\n")
    write("two.mlir", MAIN + OTHER)
    write("parts.mlir", f"{MAIN}// -----\n{OTHER}")
    write("log.mlir", f"// -----// IR Dump After A (a) //----- //\n{MAIN}\n" * 2)
    write("r.py", RULE)
    write("shared.py", "import deeper\n")
    write("deeper.py", "")
    write("r.td", 'include "inner.td"\n')
    Path("include").mkdir()
    write("include/inner.td", "// Nothing.\n")
    Path("dump/deep").mkdir(parents=True)
    write("dump/deep/a.mlir", MAIN)
    np.savez("in.npz", arg0=np.ones(4, np.float32))
    Path("link.mlir").symlink_to("m.mlir")
    Path("here").symlink_to(".")
    Path("dump/loop").symlink_to(".")
    Path("hard.npz").hardlink_to("in.npz")
    Path("dumped.mlir").hardlink_to("dump/deep/a.mlir")
    Path("m.svg").symlink_to("m.mlir")
    assert cli("run", "m.mlir", "--save", "s.irstep").status == 0


def contents():
    return {Path(at, n): Path(at, n).read_bytes() for at, _, names in os.walk(".") for n in names}


@pytest.mark.parametrize(
    "line",
    [
        "run m.mlir --save m.mlir",
        "run m.mlir --witness ./dump/../m.mlir",
        "run link.mlir --save here/m.mlir",
        "eval m.mlir -o link.mlir",
        "eval m.mlir --inputs in.npz -o hard.npz",
        "reduce m.mlir --rules canonicalize -o m.mlir",
        "export m.mlir -o m.svg",
        "check m.mlir b.mlir --witness b.mlir",
        "run m.mlir --rules canonicalize,r.py -o r.py",
        "run m.mlir --rules r.py -o deeper.py",
        "run m.mlir --rules r.td -I include -o include/inner.td",
        "grad m.mlir --before-grad r.py -o r.py",
        "grad m.mlir --gradients r.py --save r.py",
        "run m.mlir --library b.mlir -o b.mlir",
        "run m.mlir --library m.mlir -o m.mlir",
        "run s.irstep -o s.irstep",
        "run s.irstep --save s.irstep",
        "print two.mlir --func other -o two.mlir",
        "print parts.mlir --part 1 -o parts.mlir",
        "run parts.mlir --func other -o parts.mlir",
        "grad parts.mlir -o parts.mlir",
        "print notes.md -o notes.md",
        "run log.mlir -o log.mlir",
        "print dump -o dump/deep/a.mlir",
        "print dump -o dumped.mlir",
        "export dump --step all -o dump",
    ],
)
def test_an_input_is_never_written_over(line):
    before, result = contents(), cli(*line.split())
    assert (result.status, result.out) == (2, "")
    assert "will not write" in result.err and contents() == before


@pytest.mark.parametrize("second", ["--save new", "--witness here/new"])
def test_two_outputs_are_two_files(second):
    result = cli("run", "m.mlir", "-o", "new", *second.split())
    assert result.status == 2 and "the same file" in result.err and not Path("new").exists()


def test_every_flag_that_names_a_file_is_in_a_table():
    for command in COMMANDS.values():
        parser = Parser()
        for flags in command.flags:
            flags(parser)
        for action in parser._actions:
            if re.search(r"\.|FILE|OUT|INPUT|BEFORE|AFTER", action.metavar or ""):
                assert action.dest in INPUTS.keys() | OUTPUTS.keys()


@pytest.mark.parametrize(
    "line", ["m.mlir -o link.mlir", "two.mlir --func main -o two.mlir", "parts.mlir -o parts.mlir"]
)
def test_a_whole_module_may_go_back_over_its_file(line):
    path = Path(line.split()[0])
    count = path.read_text().count("func.func")
    assert cli("run", *line.split(), "--rules", "strip-identity").status == 0
    assert "Identity" not in path.read_text() and path.read_text().count("func.func") == count


@posix
def test_standard_input_is_an_input_too():
    with Path("m.mlir").open() as file:
        done = subprocess.run([IRSTEP, "eval", "-", "-o", "m.mlir"], stdin=file, check=False)
    assert done.returncode == 2 and Path("m.mlir").read_text() == MAIN


@posix
def test_an_error_that_cannot_be_shown_is_still_no_finding():
    master, slave = os.openpty()
    os.close(master)
    done = subprocess.run([IRSTEP, "info", "absent.mlir"], stderr=slave, check=False)
    os.close(slave)
    assert done.returncode == 2


def test_an_output_named_gz_is_compressed_once():
    assert cli("run", "m.mlir", "-o", "o.mlir.gz", "--save", "o.irstep.gz").status == 0
    assert cli("print", "o.mlir.gz", "-o", "o.mlir.gz").status == 0
    assert cli("export", "m.mlir", "-o", "o.dot.gz").status == 0
    assert cli("eval", "m.mlir", "-o", "o.npz.gz").status == 0
    starts = {"mlir": b"func.func", "irstep": b'{"format"', "dot": b"digraph", "npz": b"PK"}
    for kind, start in starts.items():
        assert start in gzip.decompress(Path(f"o.{kind}.gz").read_bytes())[:200]


SIGNALLED = """
import signal, sys
from irstep.tui.cli import main
def signal_while_writing(event, arguments):
    if event == "open" and ".irstep-" in str(arguments[0]):
        signal.raise_signal(signal.Signals[sys.argv[1]])
sys.addaudithook(signal_while_writing)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
main(sys.argv[2:])
"""


@posix
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("SIGTERM", "print two.mlir -o b.mlir"),
        ("SIGHUP", "export m.mlir --rules strip-identity --step all -o steps"),
    ],
)
def test_a_signal_leaves_the_old_file_and_no_other(name, line):
    before = contents()
    done = subprocess.run([sys.executable, "-c", SIGNALLED, name, *line.split()], check=False)
    assert done.returncode == -signal.Signals[name]
    assert contents() == before and not list(Path().glob(".irstep*"))


def failing_with(error, monkeypatch):
    def main(arguments):
        raise error

    monkeypatch.setattr("irstep.tui.cli.commands.info.main", main)
    result = cli("info", "m.mlir")
    assert result.status == 2 and result.err.count("\n") == 1
    return result.err


def test_an_internal_error_names_the_file_with_its_traceback(monkeypatch, scratch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    line = failing_with(ValueError("two\nlines"), monkeypatch)
    (kept,) = scratch.glob("irstep-crash-*.txt")
    assert str(kept) in line and "raise error" in kept.read_text()


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't start new thread")])
def test_a_lack_of_memory_is_one_line(error, monkeypatch):
    assert "not enough memory" in failing_with(error, monkeypatch)
