"""The functions of a public test file, each on its own and with its CHECK lines."""

import re
from dataclasses import dataclass

from irstep.ir import IrstepError, parse
from tests.rewrites.packs.shorthand import op_counts
from tests.support import SHARED

_FUNCTION = re.compile(r"^( *)func\.func (?:private )?@([\w.$]+).*?^\1\}", re.M | re.S)
_LABEL = re.compile(r"// *CHECK-LABEL *: *(?:func(?:\.func)? )?@?([\w.$]+)")
_CHECK = re.compile(r"// *CHECK(-NOT|-NEXT|-DAG|-SAME|)(?:\{LITERAL\})? *:(.*)")
_OP = re.compile(r"\b(?:tfl?|stablehlo)\.[A-Za-z]\w*")
_NOT_COUNTED = {"tf.Const", "tfl.pseudo_const", "tfl.no_value", "stablehlo.constant"}


@dataclass(frozen=True)
class LitFunction:
    """`ops` are in the input; the CHECK lines name the `expected` ones and ban the `banned`."""

    name: str
    text: str
    ops: frozenset[str]
    expected: frozenset[str]
    banned: frozenset[str]

    def is_met_by(self, module):
        """Every op that is expected is there, and none that is only banned."""
        left = {name.partition("+")[0] for name in op_counts(module)}
        return self.expected <= left and not (self.banned - self.expected) & left


def lit_functions(path):
    """Those that stand alone: they call no other function and use no alias."""
    source = (SHARED / "corpus" / path).read_text()
    _, *pieces = _LABEL.split(source)
    checks = dict(zip(pieces[::2], pieces[1::2], strict=True))
    found = []
    for function in _FUNCTION.finditer(source):
        text, name = re.sub(r"//.*", "", function.group()), function.group(2)
        if "expected-error" in function.group() or len(re.findall(r"[ (\[]@", text)) > 1:
            continue
        try:
            ops = {op.partition("+")[0] for op in op_counts(parse(text))}
        except IrstepError:
            continue
        named = {True: set(), False: set()}
        for kind, line in _CHECK.findall(checks.get(name, "")):
            named[kind != "-NOT"].update(set(_OP.findall(line)) - _NOT_COUNTED)
        found.append(LitFunction(name, text, *map(frozenset, (ops, named[True], named[False]))))
    return found
