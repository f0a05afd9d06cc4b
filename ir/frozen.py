"""Frozen records for what each step makes by the dozen."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """A dataclass that mypy alone holds frozen. One that Python guards takes three times as long
    to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
