"""Runs the manual's commands, and holds its links and key table to the code.

A block fenced as `python file=NAME` is written to NAME first. `# exit 1` gives a status.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from irstep.tui.actions.table import ACTIONS
from irstep.tui.cli.arguments import COMMANDS
from tests.support import ROOT
from tests.tui.cli.running import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def has_its_files(words):
    """Whether the command is one to try, and not one on the reader's own files."""
    inputs = [
        w
        for before, w in zip(["", *words], words, strict=False)
        if before not in ("-o", "--save", "--witness")
    ]
    paths = [
        name
        for word in inputs
        for name in word.split(",")
        if re.search(r"\.[a-z]+$|/|^\$|^[A-Z]{2}", name)
    ]
    return all(Path(name).exists() or name.startswith("examples/") for name in paths)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_run_and_links_lead_somewhere(page, scratch):
    text = page.read_text(encoding="utf-8")
    for name, heading in re.findall(r"\]\(([^)#:\s]*)#?([^):\s]*)\)", BLOCK.sub("", text)):
        target = page.parent / name if name else page
        assert target.exists() and (not heading or heading in anchors(target)), (name, heading)
    shutil.copytree(ROOT / "examples", "examples")
    for language, name, body in BLOCK.findall(text):
        if name:
            Path(name).write_text(body, encoding="utf-8")
        for line in body.replace("\\\n", "").splitlines() if language == "sh" else ():
            words = shlex.split(line, comments=True)
            if (
                words[:1] != ["irstep"]
                or not words[1:]
                or not has_its_files(words[1:])
                or {"|", ">"} & {*words}
            ):
                continue
            result = cli(*words[1:])
            if words[1] not in COMMANDS or (words[1] == "demo" and words[2:] != ["list"]):
                assert "needs a terminal" in result.err, line
            else:
                assert result.status == ("# exit 1" in line), (line, result.out, result.err)


def test_every_key_is_in_the_manual():
    text = (ROOT / "docs/app.md").read_text(encoding="utf-8")
    keys = text[text.index("## Keys") : text.index("## Exports")]
    assert [a.label for a in ACTIONS if a.title and f"`{a.label}`" not in keys] == []


def test_a_pack_that_is_named_tells_where_it_stops_short():
    assert "Control flow is left alone" in cli("rules", "canonicalize").out
    assert "Control flow is left alone" not in cli("rules").out
