"""Turns parsed flags into a request, or into the modules that they name."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.flags import with_flags
from irstep.rewrites.run.request import Request, Run

from .output import note


def request_of(arguments: Namespace) -> Request:
    given = vars(arguments)
    grad = arguments.command == "grad" or bool(given.get("grad"))
    for flag in ("wrt", "gradients", "before_grad"):
        if given.get(flag) is not None and not grad:
            raise IrstepError(f"--{flag.replace('_', '-')} goes with --grad")
    specs = [*(given.get("rules") or ()), *(given.get("before_grad") or ())]
    if given.get("order") and specs and not any(".td" in spec.lower() for spec in specs):
        raise IrstepError("--order goes with the rules of a .td file")
    if (library := given.get("library")) is not None and not Path(library).exists():
        raise IrstepError(f"--library {library}: there is no such file")
    return with_flags(Request(given.get("input", ""), given.get("after")), given | {"grad": grad})


def single_run(arguments: Namespace) -> Run:
    """The run of the one part that the flags leave."""
    request = request_of(arguments)
    document = open_document(request.input, request.python, request.opt)
    run = request.start(document, *document.choose(request.part, request.plan.function))
    for line in run.part.notes:
        note(line)
    return run


def two_modules(arguments: Namespace) -> tuple[Module, Module]:
    from irstep.rewrites.replay.dumps.aliases import comparable

    sides = [
        open_document(path, arguments.python, arguments.opt)
        for path in (arguments.input, arguments.after)
    ]
    # A model with several signatures may be compared with a file that has just one.
    most = max(len(side.parts) for side in sides)
    parts = [None if len(side.parts) == 1 < most else arguments.part for side in sides]
    return comparable(*(s.choose(p, arguments.func)[1] for s, p in zip(sides, parts, strict=True)))
