"""Makes a larger real model: several training steps in a row, in one function."""

import gzip
import re
from collections import defaultdict

from benchmarks.measure import MODELS

LARGE = MODELS / "gpt_train_100k.stablehlo.mlir.gz"
_VALUE = re.compile(r"%\w+")


def unrolled(steps: int) -> str:
    """Each step takes the results of the one before in the place of arguments of their types."""
    lines = gzip.decompress(LARGE.read_bytes()).decode().split("\n")
    start = next(n for n, line in enumerate(lines) if "func.func public @main" in line)
    end = next(n for n in range(start, len(lines)) if lines[n].startswith("    return "))
    arguments = re.findall(r"(%arg\d+): (tensor<[^>]*>)", lines[start])
    returned = re.findall(r"%[\w#]+", lines[end]), re.findall(r"tensor<[^>]*>", lines[end])
    body, given = "\n".join(lines[start + 1 : end]), {name: name for name, _ in arguments}

    def renamed(text: str, step: int) -> str:
        return _VALUE.sub(lambda found: given.get(found[0]) or f"%s{step}_{found[0][1:]}", text)

    copies = []
    for step in range(steps):
        copies.append(renamed(body, step))
        last, results = renamed(lines[end], step), defaultdict(list)
        for name, type_ in zip(*returned, strict=True):
            results[type_].append(renamed(name, step))
        given |= {name: results[type_].pop(0) for name, type_ in arguments if results[type_]}
    return "\n".join([*lines[: start + 1], *copies, last, *lines[end + 1 :]])
