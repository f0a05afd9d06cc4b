"""Makes a `Rule` of a `Pattern` record."""

from __future__ import annotations

import contextlib
import re
import textwrap

from irstep.ir.dialects import definitions
from irstep.ir.dialects.definition import InvalidOpError
from irstep.rewrites.rules.declared import Driving
from irstep.rewrites.rules.pattern import OpPattern
from irstep.rewrites.rules.rule import Condition, Match, Origin, Rule, UnknownError

from .language.statements import ANONYMOUS
from .language.values import Dag, Datum, Entry, Record, spell
from .result import Built, ResultSide, commit
from .source import SourceSide
from .symbols import Symbols
from .vocabulary import UndefinedOpError, Vocabulary, is_a, is_word, title_of

BUILDS = "its result can be built"
_FORMULA_WIDTH = 160


def rule_of(record: Record, vocabulary: Vocabulary, driving: Driving) -> Rule:
    source, symbols = record.dag("sourcePattern"), Symbols()
    pattern = OpPattern(_root_names(source.operator.value, vocabulary))
    conditions: list[Condition] = []
    try:
        pattern = SourceSide(vocabulary, symbols).op(source)
        conditions = SourceSide(vocabulary, symbols).conditions(record)
        root = source.operator.value
        assert isinstance(root, Record)
        build = ResultSide(vocabulary, symbols).builder(record, vocabulary.signature(root))
    except UndefinedOpError as undefined:
        lacked = f"the definition of {undefined}"
        symbols.missing[lacked] = None

        def build(found: Match) -> Built:
            raise UnknownError(f"it lacks {lacked}: add MLIR's include folder with -I DIR")

    def can_be_built(found: Match) -> bool:
        # An invalid result is the rule's own fault, and is shown as one when it fires.
        with contextlib.suppress(InvalidOpError):
            build(found)
        return True

    made_at = record.instantiated
    instantiated = Origin(made_at.source.name, made_at.line) if made_at else None
    return Rule(
        _name(record),
        pattern,
        (*conditions, Condition(BUILDS, can_be_built)),
        lambda found: commit(build(found), found),
        pattern.size + _added_benefit(record),
        _formula(record),
        Origin(record.place.source.name, record.place.line, instantiated),
        missing=tuple(symbols.missing),
        driving=driving,
    )


def _root_names(root: Datum, vocabulary: Vocabulary) -> tuple[str, ...]:
    """Where a rule that lacks a definition is reported as blocked. Without its root's, that is at
    the ops which are spelled like the record: `Arith_SubIOp` is `arith.subi`."""
    if not (isinstance(root, Record) and root.is_a("Op")):
        return ()
    with contextlib.suppress(UndefinedOpError):
        return (vocabulary.signature(root).name,)
    dialect, _, word = root.name.removesuffix("Op").partition("_")
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word)
    plain = f"{dialect}.{word}".lower()
    known = (name for name in definitions() if name.replace("_", "") == plain)
    return tuple(known) or tuple(dict.fromkeys((plain, f"{dialect}.{snake}".lower())))


def _added_benefit(record: Record) -> int:
    dag = record.dag("benefitDelta")
    amounts = [entry.value for entry in dag.arguments]
    if not is_word(dag.operator.value, "addBenefit") or [type(x) for x in amounts] != [int]:
        raise dag.operator.place.error("a benefit is written (addBenefit N)")
    return sum(amount for amount in amounts if isinstance(amount, int))


def _name(record: Record) -> str:
    """A rule without a name is named for its ops, which an edit elsewhere does not change."""
    if name := re.sub(rf"^({ANONYMOUS}\d+)+", "", record.name):
        return name
    dags = record.dag("sourcePattern"), *record.items("resultPatterns")[-1:]
    heads = (dag.operator.value for dag in dags if isinstance(dag, Dag))
    return "_to_".join(title_of(head) for head in heads if isinstance(head, Record))


def _formula(record: Record) -> str:
    results = "; ".join(map(_brief, record.items("resultPatterns"))) or "nothing"
    sides = _brief(record.dag("sourcePattern")), results
    return " → ".join(textwrap.shorten(side, _FORMULA_WIDTH, placeholder=" …") for side in sides)


def _brief(value: Datum) -> str:
    if not isinstance(value, Dag):
        return re.sub(r'.*"(.+)">$', r"\1", spell(value))
    head, inner = value.operator.value, ", ".join(map(_brief_entry, value.arguments))
    if is_word(head, "replaceWithValue"):
        return inner
    name = re.sub(r"^[A-Za-z]+_|Op$", "", spell(head)) if is_a(head, "Op") else spell(head)
    return f"{name}({inner})"


def _brief_entry(entry: Entry) -> str:
    return entry.name if entry.name and not isinstance(entry.value, Dag) else _brief(entry.value)
