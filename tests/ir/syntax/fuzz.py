"""Mutates MLIR text and checks that each result is a module or a located error.

`python -m tests.ir.syntax.fuzz SECONDS [SEED]` runs it on the samples and, if present, the corpus.
"""

import random
import re
import sys
import time
import traceback
from pathlib import Path

from irstep.ir.errors import InputError
from irstep.ir.syntax.printer import Printer, to_text
from irstep.ir.syntax.reader import parse, part_spans
from tests.support import SHARED

SAMPLES = Path(__file__).with_name("samples")

_TOKEN = re.compile(r'"[^"\n]*"|[%@#!^]?[\w.$]+|->|\s+|.')
_ODD = [
    *'(){}[]<>,:="%@#!^?*-\\\n\x00é',
    "->",
    "loc(",
    "{-#",
    "-1",
    "0",
    "9" * 30,
    "0x",
    "//",
    "()",
]


def mutate(text, chance):
    tokens = _TOKEN.findall(text)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        if not tokens:
            break
        at, other = chance.randrange(len(tokens)), chance.randrange(len(tokens))
        alike = [token for token in tokens if token[:1] == tokens[at][:1]]
        span = chance.choice([1, 1, 2, 3, 8, 30])
        start, end, new = chance.choice(
            [
                (at, at + span, []),
                (at, at, tokens[other : other + span]),
                (at, at, tokens[at : at + span]),
                (at, at + 1, [chance.choice(alike)]),
                (at, at + 1, [chance.choice(alike)]),
                (at, at + 1, [chance.choice(_ODD)]),
                (at, at, [chance.choice(_ODD)]),
                (at, len(tokens), [tokens[at][: len(tokens[at]) // 2]]),
            ]
        )
        tokens[start:end] = new
    return "".join(tokens)


def check(text):
    """Whether `text` reads. If it does, it has to print and read back the same."""
    try:
        module = parse(text)
    except InputError as error:
        assert 1 <= error.line <= text.count("\n") + 1
        assert f":{error.line}:{error.column}: error: " in error.report()
        return False
    printed = to_text(module)
    assert to_text(parse(printed)) == printed
    assert all(Printer(brief=True).summary(op) for op in module.walk())
    if not any(op.opaque for op in module.walk()):
        generic = to_text(module, generic=True)
        assert to_text(parse(generic)) == generic
    return True


def main(seconds, seed=0):
    samples = [path.read_text() for path in sorted(SAMPLES.glob("*.mlir"))]
    parts = []
    for path in sorted(SHARED.glob("corpus/**/*.mlir")):
        text = re.sub(r"(?m)^\s*// (?!-----).*\n", "", path.read_text(errors="replace"))
        parts += [text[start:end] for start, end in part_spans(text) if end - start < 5000]
    chance, end = random.Random(seed), time.monotonic() + seconds
    runs, read, seen = 0, 0, set()
    while time.monotonic() < end:
        text = mutate(chance.choice(chance.choice([samples, parts or samples])), chance)
        runs += 1
        try:
            read += check(text)
        except Exception as error:  # noqa: BLE001 - any exception is what is looked for
            frames = traceback.extract_tb(error.__traceback__)
            if (kind := (type(error), frames[-1].filename, frames[-1].lineno)) not in seen:
                seen.add(kind)
                print(f"==== {text!r}\n{traceback.format_exc(-3)}", flush=True)
    print(f"{runs} texts, {read} read, {len(seen)} kinds of fault")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
