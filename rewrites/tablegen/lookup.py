"""What a name in a rule's C++ stands for: a helper, an op, a class or an enum's case.

A name is known only in the namespace where C++ has it. Any other is not guessed at.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial

from irstep.ir.attributes import Attribute, IntAttr
from irstep.ir.errors import InputError
from irstep.ir.types import ScalarType
from irstep.rewrites.rules.declared import TraitsOf

from .cpp.classes import Test, class_test
from .cpp.objects import EnumCase, need
from .cpp.signature import Signature
from .language.scope import Program
from .language.values import Record
from .native import Native, is_within, spellings
from .natives import variants
from .natives.homes import ENUMS, PROJECTS
from .natives.mlir import enum_attribute, is_own
from .traits import traits_in

_PREFIXES = {
    "TFL": "TFL_",
    "TF": "TF_",
    "stablehlo": "StableHLO_",
    "mhlo": "MHLO_",
    "chlo": "CHLO_",
    "arith": "Arith_",
    "func": "",
}


class Lookup:
    """`supplied` are the user's helpers. `signature` gives None for an op that is not defined."""

    def __init__(
        self,
        program: Program,
        supplied: Mapping[str, Native],
        signature: Callable[[Record], Signature | None],
    ) -> None:
        self._program, self._supplied, self._signature = program, supplied, signature
        self.traits: TraitsOf = traits_in(program)

    def supplied(self, name: str) -> Native | None:
        return next(filter(None, map(self._supplied.get, spellings(name))), None)

    def helper(self, name: str) -> Native | None:
        return self.supplied(name) or self._stand_in(name) or self._maker(name)

    def _stand_in(self, name: str) -> Native | None:
        """Projects use one name for different helpers, so the files that write it choose. A file
        of the user's own gets the first."""
        found = [
            each
            for spelling in spellings(name)
            for each in variants().get(spelling, ())
            if each.home and each.home.holds(name.removesuffix(spelling).removesuffix("::"))
        ]
        if not found or not (found[0].home and found[0].home.files):
            return found[0] if found else None
        # The name comes before the test of its start, so that the search skips ahead to it.
        word = re.compile(rf"{found[0].name}\b(?<!\w{found[0].name})")
        files = [path for path, text in self._program.texts.items() if word.search(text)]
        for each in found:
            if each.home and any(re.search(each.home.files, path) for path in files):
                return each
        is_foreign = name == found[0].name and any(map(PROJECTS.search, files))
        return None if is_foreign else found[0]

    def op_class(self, name: str) -> Signature | None:
        """One without a namespace is of the first dialect that has it."""
        scope, _, last = name.rpartition("::")
        inner = scope.rpartition("::")[2]
        own = (
            record
            for title, record in self._program.records.items()
            if title.endswith(last) and title.partition("_")[2] in ("", last)
            if record.is_a("Op") and last in (title, title.partition("_")[2])
        )
        if inner in ("", "mlir"):
            names = [prefix + last for prefix in _PREFIXES.values()]
            records = [*map(self._program.records.get, names), *own]
            records += map(self._program.record, names)
        else:
            records = [
                self._program.record(_PREFIXES[inner] + last) if inner in _PREFIXES else None
            ]
            records += [op for op in own if _lies_in(op.record("opDialect"), scope)]
        op = next((record for record in records if record and record.is_a("Op")), None)
        return self._signature(op) if op else None

    def class_test(self, name: str) -> Test | None:
        if test := class_test(name):
            return test
        record = self._class(name)
        if record is None:
            return None
        if record.is_a("EnumAttrInfo"):
            return lambda thing: isinstance(thing, IntAttr) and thing.type == _storage(record)
        dialect, mnemonic = record.record("dialect").text("name"), record.text("mnemonic")
        return partial(is_own, dialect=dialect, mnemonic=mnemonic) if dialect != "builtin" else None

    def enum_case(self, name: str) -> EnumCase | None:
        enum, _, symbol = name.rpartition("::")
        for record in self._named("className", enum, "EnumInfo"):
            for case in record.items("enumerants"):
                if isinstance(case, Record) and case.text("symbol") == symbol:
                    return EnumCase.of(case.text("str"), int(str(case.get("value"))))
        scope, _, last = enum.rpartition("::")
        home, cases = ENUMS.get(last, (None, ""))
        return (
            EnumCase.of(symbol) if home and home.holds(scope) and symbol in cases.split() else None
        )

    def _maker(self, name: str) -> Native | None:
        """`get` of the attribute that holds an enum."""
        owner, _, last = name.rpartition("::")
        record = self._class(owner) if last == "get" else None
        if record is None or not (record.is_a("EnumAttr") or record.is_a("EnumAttrInfo")):
            return None

        def make(case: object) -> Attribute:
            if record.is_a("EnumAttrInfo"):
                return IntAttr(need(need(case, EnumCase).number, int), _storage(record))
            dialect, bracketed = record.record("dialect"), "<" in record.text("assemblyFormat")
            return enum_attribute(dialect.text("name"), record.text("mnemonic"), bracketed, case)

        return Native(name, make)

    def _class(self, name: str) -> Record | None:
        kinds = (
            self._named("cppClassName", name, "AttrDef"),
            self._named("cppClassName", name, "TypeDef"),
            self._named("specializedAttrClassName", name, "EnumAttrInfo"),
        )
        return next((record for records in kinds for record in records), None)

    def _named(self, field: str, name: str, kind: str) -> Iterator[Record]:
        scope, _, last = name.rpartition("::")
        for record in self._definitions:
            with suppress(InputError):
                if record.is_a(kind) and record.text(field) == last and _lies_in(record, scope):
                    yield record

    @cached_property
    def _definitions(self) -> list[Record]:
        kinds = {"AttrDef", "TypeDef", "EnumInfo"}
        return [record for record in self._program.records.values() if record.classes & kinds]


def _lies_in(record: Record, scope: str) -> bool:
    dialect = record.get("dialect")
    holders = [record, dialect] if isinstance(dialect, Record) else [record]
    return any(is_within(scope, holder.text("cppNamespace")) for holder in holders)


def _storage(enum: Record) -> ScalarType:
    return ScalarType(f"i{enum.get('bitwidth')}")
