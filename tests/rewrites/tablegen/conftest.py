"""Keeps the parse cache out of the home folder, and loads rules from a text."""

import pytest

from irstep.rewrites import load_rules
from irstep.rewrites.rules.options import RuleOptions


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def load(scratch):
    def loaded(text, script=None, **options):
        (scratch / "rules.td").write_bytes(text.encode())
        (scratch / "mine.py").write_text(
            f"from irstep.rewrites.tablegen.native import native\n{script}"
        )
        return load_rules("rules.td,mine.py" if script else "rules.td", RuleOptions(**options))

    return loaded
