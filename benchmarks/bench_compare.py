"""`irstep compare` on MobileNetV2, beside TFLite's QuantizationDebugger on the same samples."""

import contextlib
import io
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.measure import best_of, report
from irstep.tui.cli import main as irstep

SCRIPT = Path(__file__).resolve().parents[1] / "tests/oracles/debugger_tensorflow.py"
SAMPLES = 32


def main() -> None:
    python = os.environ.get("IRSTEP_ORACLE_PYTHON", "")
    if not Path(python).is_file():
        print("skipped: it needs TensorFlow, which `make test-oracles` installs")
        return
    with tempfile.TemporaryDirectory() as name:
        made = subprocess.run([python, SCRIPT, name, str(SAMPLES)], capture_output=True, check=True)
        theirs, folder = float(made.stdout.split()[-1]), Path(name)
        words = [folder / "float.tflite", folder / "int8.tflite", "--inputs", folder / "in.npz"]

        def compare() -> None:
            with contextlib.redirect_stdout(io.StringIO()):
                if irstep(["compare", *map(str, words)]):
                    raise SystemExit("irstep compare failed")

        ours = best_of(1, compare)
    detail = f"{ours:.1f} s against {theirs:.1f} s of CPU, on {SAMPLES} samples"
    report(
        "compare over QuantizationDebugger.run", ours / theirs, "≤ 3", ours <= 3 * theirs, detail
    )
