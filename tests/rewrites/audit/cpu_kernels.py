"""Asks TensorFlow which of an op's elements lack a CPU kernel.

`python -m tests.rewrites.audit.cpu_kernels` prints the rows of `kernels.txt`.
"""

from irstep.ir.dialects import definitions
from irstep.ir.elements import dtype_of
from irstep.rewrites.audit.elements import LETTERS, elements_of
from tests.oracles.batch import run_batch
from tests.rewrites.audit.ods_elements import print_rows
from tests.support import oracle_python


def lacking_rows():
    names, rows = sorted(name for name in definitions() if name.startswith("tf.")), {}
    answers = run_batch(oracle_python(), "kernels_tensorflow", [name[3:] for name in names])
    for name, dtypes in zip(names, answers, strict=True):
        taken = elements_of(name).of_operand(0) if dtypes else ()
        lacking = (k for k, e in LETTERS.items() if e in taken and dtype_of(e).name not in dtypes)
        rows[name] = "".join(lacking)
    return {name: row for name, row in rows.items() if row}


if __name__ == "__main__":
    print_rows(lacking_rows())
