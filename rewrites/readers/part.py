"""What a reader gives: one module of an input, with what is known of its history."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irstep.ir.module import Module

if TYPE_CHECKING:
    from irstep.rewrites.history.step import Stage
    from irstep.rewrites.record.recording import Compilation
    from irstep.rewrites.rules.rule import Rule
    from irstep.rewrites.saved.run import SavedRun


@dataclass(frozen=True)
class Part:
    """A `// -----` part of a file, or one of the runs that a dump holds.

    `load` reads its first state afresh. `recorded` gives the stages that replay it, if any.
    `saved` holds all its steps, if the input is a saved run. `failed` names the passes that
    failed in a dump, and `cut_off` says where the dump ends too soon.
    """

    label: str
    line: int
    load: Callable[[], Module]
    recorded: Callable[[Sequence[Rule]], list[Stage]] | None = None
    notes: tuple[str, ...] = ()
    saved: SavedRun | None = None
    text: Callable[[], str] | None = None
    failed: tuple[str, ...] = ()
    cut_off: str | None = None
    is_default: bool = False
    """Whether it is the one that is meant when none is named, as a model's default signature is."""
    compiled: Compilation | None = None
    """What a compiler did, pattern by pattern, if the input is a recording."""

    def may_define(self, function: str | None) -> bool:
        """False only where that is certain without reading the part, as for a broken one."""
        name = (function or "").removeprefix("@")
        if self.text is None or not re.fullmatch(r"[\w.$-]+", name, re.ASCII):
            return True
        return re.search(rf'[@"]{re.escape(name)}(?![\w.$-])', self.text()) is not None
