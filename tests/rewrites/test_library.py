"""The library page's examples and the debugger's demos do what they say."""

import importlib
import json
import re
import shutil
import subprocess
import sys

import pytest

from irstep.tui.cli import main
from irstep.tui.cli.commands.demo import demos
from tests.support import ROOT


def test_the_examples_of_the_library_page_run(tmp_path, monkeypatch, capsys):
    shutil.copy(ROOT / "examples/tour.mlir", tmp_path / "model.mlir")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), {})
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "fixpoint after 2 steps"
    assert lines[2].startswith("2 fuse_l2_rsqrt_max ['tfl.l2_normalization'] ")
    assert all(line.split()[1] in ("same", "edge") for line in lines[3:5])
    assert lines[5] == "['block', 'embed', 'decay', 'decay_grad']"
    assert "tfl.l2_normalization" in (tmp_path / "rewritten.mlir").read_text()
    assert "FusedBatchNormV3" in (tmp_path / "step-1.svg").read_text()


@pytest.mark.parametrize("name", ["irstep.ir", "irstep.rewrites", "irstep.tui.draw"])
def test_every_public_name_is_there(name):
    package = importlib.import_module(name)
    assert not any(isinstance(getattr(package, each), type(sys)) for each in package.__all__)


def test_importing_the_packages_loads_nothing_heavy():
    code = "import sys, irstep.ir, irstep.rewrites, irstep.tui.draw; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "lark", "networkx", "textual"} & set(loaded.stdout.split())


def test_the_why_not_demo_has_both_numbers(capsys):
    main(["why", *demos()["why-not"].words, "--json"])
    attempts = json.loads(capsys.readouterr().out)["attempts"]
    assert [one["op"] for one in attempts if one["matched"]] == ["%swish1"]
    missed = next(one for one in attempts if not one["matched"])
    assert (missed["op"], missed["reason"]) == (
        "%swish2",
        "scale is 0.16667, needs 0.16666667 (1/6)",
    )


def test_the_cycle_demo_names_a_growing_loop_of_three_rules(capsys):
    assert main(["run", *demos()["cycle"].words, "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    growth, _, loop = result["details"][0].partition(": ")
    assert (result["stop"], growth) == (
        "cycle",
        "the graph grows by 1 op in each round of this loop",
    )
    assert len(set(loop.split(" → "))) == 3 and len(result["steps"]) < 30
