"""Measures how much of the public corpus loads and round-trips. Run it with `python -m`."""

from irstep.ir.errors import IrstepError
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse, part_spans, read_module
from irstep.ir.syntax.templates import expand_templates
from tests.ir.syntax.structure import structure
from tests.support import SHARED

FILES = sorted(SHARED.glob("corpus/**/*.mlir"))


def modules(path):
    """The parts that are not wrong on purpose. The others are read too, and may be refused."""
    source = expand_templates(read_source(path))
    for start, end in part_spans(source.text):
        is_valid = "expected-error" not in source.text[start:end]
        try:
            module = read_module(source, start, end)
        except IrstepError:
            if is_valid:
                raise
        else:
            if is_valid:
                yield module


def fault(path):
    """Why the file does not count, or None."""
    try:
        for module in modules(path):
            printed = to_text(module)
            again = parse(printed)
            if to_text(again) != printed or structure(again) != structure(module):
                return f"{path}: a part reads back differently"
    except IrstepError as error:
        return str(error)
    return None


if __name__ == "__main__":
    faults = list(filter(None, map(fault, FILES)))
    print(*faults, f"{len(FILES) - len(faults)} of {len(FILES)} files", sep="\n")
