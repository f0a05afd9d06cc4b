"""What the command line tells a rule set."""

from __future__ import annotations

from dataclasses import dataclass

ORDERS = ("top-down", "bottom-up")


@dataclass(frozen=True)
class RuleOptions:
    """What a rule set may depend on. `argument` is what follows `=` in a pack's name."""

    include_dirs: tuple[str, ...] = ()
    library: str | None = None
    argument: str | None = None
    inputs: str | None = None
    """The user's `.npz` file, for a pack that calibrates."""
    assumptions: tuple[tuple[str, bool], ...] = ()
    """The value to take for a condition of a `.td` file, by the name of its helper."""
    order: str = ORDERS[0]
    """The order in which the rules of a `.td` file visit ops."""
    disabled: tuple[str, ...] = ()
