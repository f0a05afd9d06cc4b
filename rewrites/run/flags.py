"""Which field of a request each flag sets. One table serves both directions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

from irstep.ir.errors import IrstepError
from irstep.rewrites.debug.breakpoints import Breakpoint

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")


@dataclass(frozen=True)
class Flag:
    """`key` is its name among parsed arguments. `read` gives the items that one use of a
    repeatable flag adds to `field`."""

    name: str
    key: str
    field: str
    read: Callable[[str], list[object]] = lambda text: [text]


def parse_assumption(text: str) -> tuple[str, bool]:
    name, _, value = text.rpartition("=")
    if not name or value not in ("true", "false"):
        raise IrstepError(f"--assume takes HELPER=true or HELPER=false, not '{text}'")
    return name, value == "true"


_FLAGS = (
    Flag("--grad", "grad", "plan.grad"),
    Flag("--lower", "lower", "plan.lower"),
    Flag("--strict", "strict", "strict"),
    Flag("--part", "part", "part"),
    Flag("--python", "python", "python"),
    Flag("--opt", "opt", "opt"),
    Flag("--func", "func", "plan.function"),
    Flag("--before-grad", "before_grad", "plan.before_grad"),
    Flag("--wrt", "wrt", "plan.wrt"),
    Flag("--gradients", "gradients", "plan.gradient_files"),
    Flag("--rules", "rules", "plan.rules"),
    Flag("--disable", "disable", "plan.disabled", lambda text: [*text.split(",")]),
    Flag("-I", "include_dirs", "plan.options.include_dirs"),
    Flag("--library", "library", "plan.options.library"),
    Flag("--assume", "assume", "plan.options.assumptions", lambda text: [parse_assumption(text)]),
    Flag("--order", "order", "plan.options.order"),
    Flag("--max-steps", "max_steps", "plan.max_steps"),
    Flag("--break", "breaks", "breakpoints", lambda text: [Breakpoint.parse(text)]),
    Flag("--inputs", "inputs", "plan.options.inputs"),
    Flag("--seed", "seed", "seed"),
    Flag("--tolerance", "tolerance", "tolerance"),
)


def with_flags(request: T, given: Mapping[str, object]) -> T:
    """`request` with each flag that the parsed arguments hold."""
    for flag in _FLAGS:
        value = given.get(flag.key)
        if isinstance(value, list):
            value = tuple(item for text in value for item in flag.read(text))
        if value is not None:
            request = _with_field(request, flag.field, value)
    return request


def flag_words(request: T, default: T) -> Iterator[str]:
    """The flags that turn `default` into `request`."""
    for flag in _FLAGS:
        value, usual = map(attrgetter(flag.field), (request, default))
        if value is True:
            yield flag.name
        elif value != usual:
            for item in value if isinstance(value, tuple) else [value]:
                yield from (flag.name, _word(item))


def _word(item: object) -> str:
    match item:
        case (str(helper), bool(assumed)):
            return f"{helper}={str(assumed).lower()}"
    return str(item)


def _with_field(holder: T, path: str, value: object) -> T:
    name, _, rest = path.partition(".")
    if rest:
        value = _with_field(getattr(holder, name), rest, value)
    return replace(holder, **{name: value})
