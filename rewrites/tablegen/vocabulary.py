"""What the records in a rule mean: an op's signature, a constraint's test, a constant's value."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache, reduce

from irstep.ir.errors import InputError
from irstep.rewrites.rules.rule import UnknownError

from .cpp.signature import Signature
from .cpp.translate import CallFrame, Fragment, translate
from .language.scope import Program
from .language.values import Entry, Record, spell
from .lookup import Lookup
from .native import Native
from .ods import listed_signature, signature_of


class UndefinedOpError(Exception):
    """A rule names an op of one of MLIR's own dialects, whose definitions were not found."""


def title_of(record: Record) -> str:
    return record.template[0] if record.template else record.name


def is_a(value: object, name: str) -> bool:
    return isinstance(value, Record) and value.is_a(name)


def is_word(value: object, word: str) -> bool:
    """Whether `value` is one of DRR's directives, such as `either`."""
    return isinstance(value, Record) and value.name == word


@lru_cache(maxsize=4096)
def condition_text(constraint: Record) -> str:
    """The C++ text of a constraint's predicate."""
    return predicate_text(constraint.record("predicate"))


def predicate_text(predicate: Record, changes: tuple[tuple[str, str], ...] = ()) -> str:
    """`changes` are those of the `SubstLeaves` around it, the innermost first."""

    def changed(field: str) -> str:
        return reduce(lambda text, pair: text.replace(*pair), changes, predicate.text(field))

    if not predicate.is_a("CombinedPred"):
        return changed("predExpr")
    if predicate.is_a("SubstLeaves"):
        changes = ((predicate.text("pattern"), predicate.text("replacement")), *changes)
    children = (child for child in predicate.items("children") if isinstance(child, Record))
    parts = [predicate_text(child, changes) for child in children]
    if predicate.is_a("Concat"):
        return changed("prefix") + parts[0] + changed("suffix")
    if predicate.is_a("Neg"):
        return f"!({parts[0]})"
    sign, neutral = (" || ", "false") if predicate.is_a("Or") else (" && ", "true")
    return f"({sign.join(f'({part})' for part in parts)})" if parts else neutral


class Vocabulary:
    def __init__(
        self, program: Program, supplied: Mapping[str, Native], assumptions: Mapping[str, bool]
    ) -> None:
        self._supplied, self._assumptions = supplied, assumptions
        self._lookup = Lookup(program, supplied, self._defined)
        self.traits = self._lookup.traits
        self._signatures: dict[Record, Signature | None] = {}
        self._fragments: dict[tuple[str, str, bool], Fragment] = {}

    def signature(self, op: Record) -> Signature:
        if op not in self._signatures:
            try:
                self._signatures[op] = signature_of(op, self._value)
            except InputError:
                # mhlo's definitions are in a TensorFlow checkout, but not all that they use is.
                listed = listed_signature(op.name) if op.name.startswith("MHLO_") else None
                if listed is None:
                    raise
                self._signatures[op] = listed
        if (signature := self._signatures[op]) is None:
            raise UndefinedOpError(op.name)
        return signature

    def test(self, constraint: Record) -> Fragment:
        return self._translated(constraint, condition_text(constraint), is_test=True)

    def call(self, native: Record, *, is_test: bool = False) -> Fragment:
        return self._translated(native, native.text("expression"), is_test)

    def expression(self, text: str, title: str) -> Fragment:
        key = text, title, False
        if key not in self._fragments:
            self._fragments[key] = translate(text, self._lookup, title)
        return self._fragments[key]

    def constant(self, entry: Entry, attribute: Record, text: str) -> Fragment:
        call = attribute.text("constBuilderCall")
        if not call:
            raise entry.place.error(
                f"{spell(attribute)} has no constBuilderCall to make a constant"
            )
        return self.expression(call.replace("$0", text), title_of(attribute))

    def _translated(self, record: Record, text: str, is_test: bool) -> Fragment:
        title, assumptions = title_of(record), self._assumptions if is_test else {}
        if title in assumptions and not re.search(rf"\b{title}\s*[(<]", text):
            return Fragment(lambda frame: assumptions[title], assumed=(title,))
        whole = self._supplied.get(title)
        if whole is not None and not re.search(rf"\b{title}\s*[(<]", text):
            return _as_a_whole(whole, record)
        key = text, title, is_test
        if key not in self._fragments:
            self._fragments[key] = translate(text, self._lookup, title, assumptions)
        return self._fragments[key]

    def _value(self, text: str, title: str) -> object:
        fragment = self.expression(text, title)
        if fragment.free or fragment.count:
            raise UnknownError(f"{text} is not a constant")
        return fragment.run(CallFrame())

    def _defined(self, op: Record) -> Signature | None:
        try:
            return self.signature(op)
        except UndefinedOpError:
            return None


def _as_a_whole(native: Native, record: Record) -> Fragment:
    """A helper with a record's own name gets the dag's arguments, then those between `<>`."""
    written = record.template[1] if record.template else ()

    def run(frame: CallFrame) -> object:
        given = frame.arguments or ([] if frame.subject is None else [frame.subject])
        return native.bound("", frame.site)(*given, *(each.get() for each in written))

    return Fragment(run)
