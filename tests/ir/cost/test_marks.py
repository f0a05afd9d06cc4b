"""An assumed figure has its mark wherever it is shown."""

import re

import pytest

from tests.tui.app.driving import play
from tests.tui.cli.running import cli, function

UNKNOWN = function("%a = Mystery %x; %b = Identity %a; %y = Neg %b; %y")
KNOWN = UNKNOWN.replace("Mystery", "Exp")


@pytest.mark.parametrize(("text", "is_marked"), [(UNKNOWN, True), (KNOWN, False)])
@pytest.mark.parametrize("suffix", ["svg", "dot", "html"])
def test_exports(text, is_marked, suffix, tmp_path):
    source, picture = tmp_path / "in.mlir", tmp_path / f"out.{suffix}"
    source.write_text(text)
    flags = ["--rules", "strip-identity", "--step", 1, "--heat", "flops"]
    assert cli("export", source, *flags, "-o", picture).status == 0
    for mark in ("≥ Mystery", "≥4", "flops ~0"):
        assert (mark in picture.read_text()) == is_marked


@pytest.mark.parametrize(("text", "is_marked"), [(UNKNOWN, True), (KNOWN, False)])
def test_the_app(text, is_marked, tmp_path):
    (tmp_path / "in.mlir").write_text(text)

    async def look(app):
        screen = await app.press("n H H")
        for mark in ("≥ Mystery", "█ ≥4", r"flops +~0 +≥4"):
            assert bool(re.search(mark, screen)) == is_marked, mark

    play(look, tmp_path / "in.mlir", "--rules", "strip-identity")


@pytest.mark.parametrize(("text", "is_marked"), [(UNKNOWN, True), (KNOWN, False)])
def test_a_run(text, is_marked, tmp_path):
    (tmp_path / "in.mlir").write_text(text.replace("4x", "?x") if is_marked else text)
    words = "run", tmp_path / "in.mlir", "--rules", "strip-identity"
    step, _, _, by_rule, *_ = cli(*words).out.splitlines()
    assert (step.count("~"), by_rule.count("~")) == ((1, 5) if is_marked else (0, 0))
    assert ("flops" in cli(*words, "--json").json["steps"][0]["assumed"]) == is_marked
