"""Loads the rules of a `.td` file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import FunctionType

from irstep.ir.collector import collector_paused
from irstep.ir.errors import IrstepError, ValuesUnknownError
from irstep.rewrites.rules.declared import Driving
from irstep.rewrites.rules.options import RuleOptions
from irstep.rewrites.rules.rule import Rule, UnknownError, origin_of
from irstep.rewrites.rules.signatures import table
from irstep.rewrites.rules.stopping import stoppable
from irstep.rewrites.rules.user_code import declared, describe_failure

from .drr import rule_of
from .language.includes import Reader
from .language.scope import Program
from .language.statements import run
from .language.values import Record
from .native import Native
from .ods import listed_op, stand_in
from .search import IncludeSearch
from .vocabulary import Vocabulary

_PRELUDE = Path(__file__).with_name("prelude")


def load_td(
    path: Path, options: RuleOptions, scripts: Iterable[Mapping[str, object]] = ()
) -> list[Rule]:
    """The rules of `path` and of what it includes, in the order in which MLIR tries those of one
    benefit: by name. `scripts` are the globals of Python files, which may hold helpers."""
    natives = {each.name: _located(each) for script in scripts for each in declared(script, Native)}
    try:
        with collector_paused():
            program = read_program(path, options.include_dirs)
            vocabulary = Vocabulary(program, natives, dict(options.assumptions))
            driving = Driving(vocabulary.traits, options.order == "bottom-up", options.disabled)
            records = [record for record in program.records.values() if record.is_a("Pattern")]
            rules = [rule_of(each, vocabulary, driving) for each in sorted(records, key=_by_name)]
    except RecursionError:
        raise IrstepError(f"{path} nests too deeply, or has a class that uses itself") from None
    if not rules:
        raise IrstepError(f"{path} holds no rule: write def Name : Pat<(source), (result)>;")
    return rules


def read_program(path: Path, include_dirs: Sequence[str] = ()) -> Program:
    search = IncludeSearch(path, include_dirs)
    unit = Reader(search.find).read(path)

    @cache
    def undefined_op(name: str) -> Record | None:
        absent = name.endswith("Op") and name.partition("_")[0].lower() in search.absent
        return stand_in(name) if absent else None

    return run(unit, Program(_prelude(), undefined_op))


@cache
def _prelude() -> Program:
    program = Program(supply=listed_op, supplied=table())
    for name in ("mlir.td", "dialects.td"):
        run(Reader(lambda *_: None).read(_PRELUDE / name), program)
    return program


def _by_name(record: Record) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", record.name)]


def _located(native: Native) -> Native:
    """A user's helper, whose own faults are told at their line and not taken for unknowns."""
    function: Callable[..., object] = native.function

    def call(*arguments: object, **keywords: object) -> object:
        try:
            return function(*arguments, **keywords)
        except (UnknownError, ValuesUnknownError):
            raise
        except (Exception, SystemExit) as error:
            where = describe_failure(error, origin_of(function))
            raise IrstepError(f"the helper {native.name} failed at {where}") from error

    return (
        replace(native, function=stoppable(call)) if isinstance(function, FunctionType) else native
    )
