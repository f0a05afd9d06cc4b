"""What many tests share: the real data, the command line and the real compilers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def irstep(*args, **options):
    """Run the installed command and capture its output."""
    command = [str(Path(sys.executable).with_name("irstep")), *map(str, args)]
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def oracle_python(variable="IRSTEP_ORACLE_PYTHON"):
    """The Python that has TensorFlow; skips the test when there is none."""
    path = os.environ.get(variable)
    if not path or not Path(path).exists():
        pytest.skip(f"{variable} names no Python with the real runtime; see `make test-oracles`")
    return path
