"""Reads from the op definitions which elements each op takes.

`python -m tests.rewrites.audit.ods_elements STABLEHLO_ROOT` prints the rows of `elements.txt`.
Without the root, it prints those of `litert.txt`.
"""

import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from irstep.ir.dialects import definitions
from irstep.ir.errors import IrstepError
from irstep.ir.types import tensor
from irstep.rewrites.audit.elements import LETTERS
from irstep.rewrites.rules.signatures import table
from irstep.rewrites.tablegen.cpp.translate import CallFrame
from irstep.rewrites.tablegen.loading import read_program
from irstep.rewrites.tablegen.vocabulary import Vocabulary, predicate_text
from tests.rewrites.tablegen.real import litert_tree, source_tree

HLO_OPS = """class Resource<string name>;
include "stablehlo/dialect/StablehloOps.td"
include "stablehlo/dialect/ChloOps.td"
"""


def letters_of(entry, vocabulary):
    constraint = entry.value
    if constraint.is_a("OpVariable"):
        constraint = constraint.record("constraint")
    if constraint.is_a("AttrConstraint"):
        return None
    # TFLite's verifier takes any element; its kernels do not.
    predicate = constraint.get("tflRuntimeTypePredicate") or constraint.record("predicate")
    test = vocabulary.expression(predicate_text(predicate), "")

    def takes(element):
        try:
            return any(test.run(CallFrame(subject=tensor((1,) * n, element))) for n in range(6))
        except IrstepError:
            return False

    found = "".join(letter for letter, element in LETTERS.items() if takes(element))
    return found if 0 < len(found) < len(LETTERS) else "*"


def rows_of(path, include_dirs=()):
    """Each op that irstep can run or has the signature of, with its operands' and results' sets."""
    program = read_program(path, include_dirs)
    vocabulary, rows = Vocabulary(program, {}, {}), {}
    for record in program.records.values():
        if record.is_a("Op"):
            name = f"{record.record('opDialect').text('name')}.{record.text('opName')}"
            if name in definitions() or record.name in table():
                sides = (record.dag(side).arguments for side in ("arguments", "results"))
                sets = [filter(None, (letters_of(e, vocabulary) for e in side)) for side in sides]
                rows[name] = " ".join([*sets[0], "->", *sets[1]])
    return {name: row for name, row in rows.items() if row.strip("*-> ")}


def tensorflow_rows():
    rows = rows_of(source_tree() / "lite/transforms/legalize_patterns.td")
    return {name: row for name, row in rows.items() if name.startswith(("tf.", "tfl."))}


def litert_rows():
    """Those that differ from TensorFlow's."""
    path = litert_tree() / "tflite/converter/transforms/legalize_patterns.td"
    found = rows_of(path, [str(source_tree().parents[2])])
    return dict(found.items() - tensorflow_rows().items())


def print_rows(found):
    ops = defaultdict(list)
    for name, row in sorted(found.items()):
        ops[row].append(name)
    for row, names in ops.items():
        for line in textwrap.wrap(" ".join(names), max(40, 98 - len(row))):
            print(f"{row}: {line}")


if __name__ == "__main__":
    if sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "hlo.td")).write_text(HLO_OPS)
            print_rows(tensorflow_rows() | rows_of(file, sys.argv[1:]))
    else:
        print_rows(litert_rows())
