"""Records any `*-opt` tool with its flags alone.

MLIR's debug counter stops applying patterns after a given number of attempts, and the profiler
names the attempts. Halving finds those that change the IR. The result is a log of dumps.
"""

from __future__ import annotations

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .inside.names import plain_name
from .inside.spool import DUMPS, Spool

_PRINTING = (
    "--mlir-disable-threading",
    "--mlir-print-ir-before-all",
    "--mlir-print-ir-after-all",
    "--mlir-print-debuginfo",
    "--mlir-print-op-generic",
)
_BANNER = re.compile(r"^(?=// -----// IR Dump )", re.MULTILINE)
_PATIENCE = 120
"""Seconds of halving, after which the rest is taken pass by pass."""


@dataclass(frozen=True)
class _Tool:
    words: Sequence[str]
    given: bytes

    def dumps(self, *flags: str) -> list[str]:
        words = [*self.words, *_PRINTING, *flags]
        ended = subprocess.run(words, input=self.given, capture_output=True)
        return _BANNER.split(ended.stderr.decode(errors="surrogateescape"))[1:]


def record_by_flags(words: Sequence[str], given: bytes, spool: Spool, why: str) -> None:
    tool, part = _Tool(words, given), spool.new_part()
    dumps = tool.dumps()
    if not dumps:
        return
    afters = [index for index, dump in enumerate(dumps) if " IR Dump After " in _banner(dump)]
    spans, names = _attempts(tool, part / "profile")
    counted = tool.dumps(_counter(len(names)))
    if len(spans) != len(afters) or list(map(_body, counted)) != list(map(_body, dumps)):
        spool.note(f"{why}. It has no debug counter, so it is recorded pass by pass")
        spans = []
    else:
        spool.note(f"{why}. Each step holds the folds after its pattern, and no attempt is kept")
    deadline = time.monotonic() + _PATIENCE

    def state(index: int, count: int) -> str | None:
        """Dump `index`, after `count` attempts. A conversion that is cut short fails."""
        if time.monotonic() > deadline:
            spool.note(f"after {_PATIENCE} s of reruns, the rest is recorded pass by pass")
            return None
        found = tool.dumps(_counter(count))[index : index + 1]
        return _body(found[0]) if found and _banner(found[0]) == _banner(dumps[index]) else None

    for index, span in zip(afters, spans, strict=False):
        opening, last = dumps[index - 1], _body(dumps[index])
        is_sound = "Failed" not in _banner(dumps[index]) and index - 1 not in afters
        first = state(index, span.start) if span and is_sound and last != _body(opening) else None
        if first is not None:
            found = _changes(partial(state, index), span, first, last)
            steps = [("(folds)", first), *((names[count - 1], text) for count, text in found)]
            dumps[index] = _within(opening, steps) + dumps[index]
    (part / DUMPS).mkdir()
    (part / DUMPS / "passes.log").write_text("".join(dumps), errors="surrogateescape")


def _counter(count: int) -> str:
    return f"--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count={count}"


def _banner(dump: str) -> str:
    return dump.partition("\n")[0]


def _body(dump: str) -> str:
    return dump.partition("\n")[2]


def _attempts(tool: _Tool, profile: Path) -> tuple[list[range], list[str]]:
    """The attempts of each pass, in the order in which passes end, and the name of each attempt.
    A pass that has passes within it is given none."""
    tool.dumps(f"--profile-actions-to={profile}")
    try:
        events = json.loads(profile.read_text(errors="replace"), strict=False)
    except (OSError, ValueError):
        return [], []
    spans, names, begun = list[range](), list[str](), list[tuple[int, int, str]]()
    for event in events:
        words = event.get("args", {}).get("desc", "")
        if (event["name"], event["ph"]) == ("apply-pattern", "B"):
            names.append(plain_name(words.partition("pattern: ")[2]))
        elif (event["name"], event["ph"]) == ("pass-execution", "B"):
            begun.append((len(names), len(spans), words))
        elif event["name"] == "pass-execution":
            start, ended, words = begun.pop()
            if "OpToOpPassAdaptor" not in words:
                spans.append(range(start, len(names) if ended == len(spans) else start))
    return spans, names


def _changes(
    state: Callable[[int], str | None], span: range, first: str, last: str
) -> Iterator[tuple[int, str]]:
    """Each count of attempts after which the IR is another, with that IR. It ends at a count that
    cannot be run."""
    stack = [(span.start, first, span.stop, last)]
    while stack:
        low, before, high, after = stack.pop()
        if before != after and high == low + 1:
            yield high, after
        elif before != after:
            middle = (low + high) // 2
            if (between := state(middle)) is None:
                return
            stack += [(middle, between, high, after), (low, before, middle, between)]


def _within(opening: str, steps: list[tuple[str, str]]) -> str:
    """Dumps that show each step as a pass within the one that `opening` begins."""
    texts, before = [], _body(opening)
    for name, after in steps:
        title = re.sub(r"\s+", "", name)
        for moment, text in (("Before", before), ("After", after)):
            texts.append(f"// -----// IR Dump {moment} {title} (pattern) //----- //\n{text}")
        before = after
    return "".join(texts)
