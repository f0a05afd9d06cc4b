"""Damages `.tflite` files at random: `python -m tests.rewrites.readers.fuzz SECONDS [FILE]...`."""

import itertools
import random
import sys
import time
from pathlib import Path

import numpy as np

from irstep.ir import parse, to_text
from irstep.ir.errors import BinaryError
from irstep.rewrites.readers.lite.model import read_model
from tests.rewrites.readers.flatbuffer import dense_layers, doubling_loop, quantized, stablehlo

_WORDS = [n.to_bytes(4, "little") for n in (0, 1, 2, 4, 255, 2**16, 2**31 - 1, 2**31, 2**32 - 1)]


def samples():
    layers = dense_layers([np.ones((2, 2), "f")] * 2)
    return [model.bytes() for model in (layers, doubling_loop(), quantized(), stablehlo())]


def damaged(data, chance):
    data = bytearray(data)
    if chance.random() < 0.1:
        return bytes(data[: chance.randrange(len(data))])
    for _ in range(chance.choice((1, 1, 2, 6))):
        place = chance.randrange(len(data) - 4)
        if chance.random() < 0.5:
            data[place] = chance.choice((chance.randrange(256), chance.randrange(12)))
        else:
            data[place & ~3 : (place & ~3) + 4] = chance.choice(_WORDS)
    return bytes(data)


def opens(files, seed):
    """What opens has to print as text that can be read again. The rest has to name a byte."""
    chance = random.Random(seed)
    try:
        module = read_model(memoryview(damaged(chance.choice(files), chance)), "m.tflite")
    except BinaryError as error:
        assert str(error).startswith("m.tflite, at byte ")
        return False
    parse(to_text(module))
    return True


if __name__ == "__main__":
    files = samples() + [Path(name).read_bytes() for name in sys.argv[2:]]
    end, slowest, opened = time.monotonic() + float(sys.argv[1]), 0.0, 0
    for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        start = time.process_time()
        try:
            opened += opens(files, seed)
        except Exception as error:  # noqa: BLE001 - each is a finding
            print(f"seed {seed}: {error!r:.300}", flush=True)
        slowest = max(slowest, time.process_time() - start)
    print(f"{seed + 1:,} files, {opened:,} opened, the slowest in {slowest:.2f} s")
