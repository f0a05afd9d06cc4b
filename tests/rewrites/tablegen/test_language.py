"""The TableGen language, its includes and its cache."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from irstep.rewrites.tablegen.language import syntax
from irstep.rewrites.tablegen.language.cache import cache_folder
from irstep.rewrites.tablegen.language.values import Dag, spell
from irstep.rewrites.tablegen.loading import read_program

SAMPLE = Path(__file__).with_name("language.td")
EXPECTED = {
    **{"Taken": 1, "Nested": 16, "Default": 3, "ByName": 6, "LateBinding": 12, "Around": 22},
    **{"Inside": 32, "Inherited": 4, "Member": 9, "2Digits": 'ab\t1op "c" '},
    **{"Loop1": 1, "Skipped": 2, "Loop3": 3, "Twice5": 10, "Twice6": 12},
    **{"M_a": 4, "PreM": -4, "M_in_a": 5, "PreM_in": -5, "One": 1, "Two": 2, "Set": [1, 2]},
    **{"Slices": [13, 12, 10, 11, 8], "Fold": 25, "Lists": [2, 7, 7, 3, 5, 6, 9, 3, 0]},
    **{"Numbers": [-3, -4, 15, 4, 5, 3, 1, 1, 0, 3, 2], "Strings": "ELLayb1-2opq"},
    **{"Choices": "yes", "Cast": 2, "Joined": "(op 1:$a, $b, (other 2))", "Asked": "az"},
    **{"Edited": "(other 1:$a, 9:$b)", "Mapped": "(other other, (other other))"},
}


def values(path, *folders):
    found = {name: record.get("v") for name, record in read_program(path, folders).records.items()}
    return {
        name: spell(v) if isinstance(v, Dag) else list(v) if isinstance(v, tuple) else v
        for name, v in found.items()
        if v is not None
    }


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_every_construct(tmp_path, encoding, newline):
    (tmp_path / "a.td").write_text(SAMPLE.read_text(), encoding, newline=newline)
    assert values(tmp_path / "a.td") == EXPECTED


@pytest.mark.oracle
def test_the_real_tablegen_gives_the_expected_values():
    tool = shutil.which("mlir-tblgen-22") or pytest.skip("mlir-tblgen-22 is not on PATH")
    dump = subprocess.check_output([tool, "--print-records", SAMPLE], text=True)
    found = dict(re.findall(r"(?ms)^def (?!anonymous)(\w+) [^}]*? v = (.*?);$", dump))
    assert found.keys() == EXPECTED.keys()
    for name, printed in found.items():
        bare = re.sub(r'^(?:\[\{|")(.*)(?:\}\]|")$', r"\1", printed).replace("?:", "")
        assert bare == str(EXPECTED[name]), name


def test_includes_are_found_beside_above_and_in_given_folders(tmp_path):
    files = {
        "tree/a/b/main.td": 'include "near.td"\ninclude "a/up.td"\ninclude "far.td"\n'
        "def All : I<!add(Near.v, Up.v, Far.v)>;",
        "tree/a/b/near.td": 'include "a/up.td"\ndef Near : I<1>;',
        "tree/a/up.td": '#ifndef UP\n#define UP\ninclude "a/up.td"\n'
        "class I<int x> { int v = x; }\ndef Up : I<10>;\n#endif",
        "elsewhere/far.td": "def Far : I<100>;",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert values(tmp_path / "tree/a/b/main.td", str(tmp_path / "elsewhere"))["All"] == 111


def test_a_file_is_parsed_again_only_if_it_or_its_entry_changed(tmp_path, monkeypatch):
    main, part = tmp_path / "main.td", tmp_path / "part.td"
    main.write_text('include "part.td"')
    part.write_text("def A { int v = 1; }")
    values(main)
    parsed, parse = [], syntax._parse
    monkeypatch.setattr(syntax, "_parse", lambda s, text: parsed.append(s.name) or parse(s, text))
    assert (values(main), parsed) == ({"A": 1}, [])
    part.write_text("def A { int v = 2; }")
    assert (values(main), parsed) == ({"A": 2}, [str(part)])
    for entry in cache_folder().iterdir():
        entry.write_bytes(entry.read_bytes()[:-3])
    assert (values(main), len(parsed)) == ({"A": 2}, 3)


def test_loading_needs_no_cache_folder(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert values(SAMPLE) == EXPECTED
