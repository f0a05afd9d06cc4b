"""Opening a `.tflite` file: the size of its weights is not to matter."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import IRSTEP, process, report
from tests.rewrites.readers.flatbuffer import dense_layers

_LAYERS = 25


def main() -> None:
    usages = []
    with tempfile.TemporaryDirectory() as folder:
        for width in (100, 1000):
            weights = np.random.default_rng(0).random((_LAYERS, width, width), np.float32)
            path = Path(folder, f"{width}.tflite")
            path.write_bytes(dense_layers(weights).bytes())
            usages.append(process([IRSTEP, "info", path], runs=5))
    small, large = usages
    ratio = large.seconds / small.seconds
    detail = " against ".join(f"{u.seconds:.2f} s and {u.megabytes:.0f} MB" for u in (large, small))
    report("`info` on a 100 MB .tflite over a 1 MB one", ratio, "1.5", ratio <= 1.5, detail)
