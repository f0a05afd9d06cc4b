"""Loads this folder as a package. It is run by its path: by `sitecustomize`, or as a program."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

_NAME = "_irstep_recorder"


def load(module: str) -> ModuleType:
    if _NAME not in sys.modules:
        spec = importlib.util.spec_from_file_location(
            _NAME, Path(__file__).with_name("__init__.py")
        )
        assert spec is not None
        sys.modules[_NAME] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{_NAME}.{module}")


if __name__ == "__main__":
    # Python has put this folder first, where its files would hide other modules.
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).resolve().parent]
    if sys.argv[1] == "test":
        sys.path[:] = importlib.import_module("json").load(sys.stdin)
        load("trust").test(*sys.argv[2:])
    else:
        sys.exit(load("start").host(*sys.argv[2:]))
