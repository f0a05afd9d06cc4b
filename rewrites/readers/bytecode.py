"""Reads MLIR bytecode and StableHLO's portable artifacts, through a tool with their dialects."""

import re
import sys
from functools import partial

from irstep.ir.errors import IrstepError, Source
from irstep.ir.files import name_of
from irstep.ir.syntax.reader import read_module

from .part import Part
from .registry import Input, reader
from .text import text_parts

_PORTABLE = rb"ML\xefR.{1,2}StableHLO_v"


@reader(magic=rb"ML\xefR")
def bytecode(given: Input) -> list[Part]:
    from .frameworks.child import JAX, MLIR_OPT, TENSORFLOW, Job, convert
    from .frameworks.scripts.with_mlir_opt import program
    from .frameworks.sections import check_sections

    name, data = name_of(given.path), given.unzipped
    check_sections(data, name)
    is_portable = re.match(_PORTABLE, given.head, re.DOTALL) is not None
    if given.opt and not is_portable:
        return text_parts(given.opt.generic(Source(name, ""), bytes(data)))
    # The names of the dialects are among the file's strings, each of which ends in NUL.
    if is_portable or re.search(rb"\0(stablehlo|[cmv]hlo|sdy)\0", data):
        framework, python = JAX, JAX.need(given.python, name)
    elif re.search(rb"\0(tfl?|tf_type|tf_executor)\0", data):
        framework, python = TENSORFLOW, TENSORFLOW.need(given.python, name)
    elif program():
        framework, python = MLIR_OPT, sys.executable
    elif found := JAX.find(given.python):
        framework, python = JAX, found
    else:
        raise IrstepError(
            f"{name} is MLIR bytecode, which needs mlir-opt on the path: install MLIR"
        )
    job = Job("artifact" if is_portable else "bytecode", name, data)
    source = convert(framework, python, job)[0].source
    return [Part("module", 1, partial(read_module, source, 0, len(source.text)))]
