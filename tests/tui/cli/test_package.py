"""What an installed copy holds."""

import fnmatch
import tomllib

from tests.support import ROOT

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
FILES = [
    path.relative_to(ROOT)
    for folder in ("ir", "rewrites", "tui", "examples")
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_every_folder_is_a_listed_package():
    folders = {".".join(["irstep", *path.parent.parts]) for path in FILES}
    assert folders | {"irstep"} == set(SETTINGS["packages"])


def test_every_data_file_is_shipped():
    patterns = ["*.py", *(p for listed in SETTINGS["package-data"].values() for p in listed)]
    assert [f for f in FILES if not any(fnmatch.fnmatch(f.name, p) for p in patterns)] == []
