"""Turns parsed flags into a request."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.rewrites.debug.breakpoints import Breakpoint
from irstep.rewrites.history.timeline import DEFAULT_MAX_STEPS
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.rules.options import RuleOptions
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.request import Request, Run, parse_assumption

from .output import note


def rule_options(arguments: Namespace) -> RuleOptions:
    given = vars(arguments)
    if (library := given.get("library")) is not None and not Path(library).exists():
        raise IrstepError(f"--library {library}: there is no such file")
    return RuleOptions(
        include_dirs=tuple(given.get("include_dirs") or ()),
        library=given.get("library"),
        assumptions=tuple(map(parse_assumption, given.get("assume") or ())),
    )


def request_of(arguments: Namespace) -> Request:
    given = vars(arguments)
    grad = arguments.command == "grad" or bool(given.get("grad"))
    for flag in ("wrt", "gradients", "before_grad"):
        if given.get(flag) is not None and not grad:
            raise IrstepError(f"--{flag.replace('_', '-')} goes with --grad")
    limit = given.get("max_steps")
    plan = Plan(
        rules=tuple(given.get("rules") or ()),
        function=given.get("func"),
        disabled=tuple(name for names in given.get("disable") or () for name in names.split(",")),
        max_steps=DEFAULT_MAX_STEPS if limit is None else limit,
        grad=grad,
        before_grad=tuple(given.get("before_grad") or ()),
        wrt=given.get("wrt"),
        gradient_files=tuple(given.get("gradients") or ()),
        lower=bool(given.get("lower")),
        options=rule_options(arguments),
    )
    return Request(
        arguments.input,
        given.get("after"),
        given.get("part"),
        plan,
        tuple(map(Breakpoint.parse, given.get("breaks") or ())),
        given.get("inputs"),
        given.get("seed") or 0,
        bool(given.get("strict")),
        given.get("tolerance"),
    )


def single_run(arguments: Namespace) -> Run:
    """The run of the one part that the flags leave."""
    request = request_of(arguments)
    document = open_document(request.input)
    run = request.start(document, *document.choose(request.part, request.plan.function))
    for line in run.part.notes:
        note(line)
    return run
