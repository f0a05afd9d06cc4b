"""Tells a typo in a custom form from the syntax of another project or version."""

from __future__ import annotations

import difflib

from irstep.ir.errors import InputError
from irstep.ir.traits import Trait

from .extent import CutOffError
from .forms import form_for
from .scanner import WORD, Scanner, UnexpectedError

_SHARED_NAMES = ("check.", "interpreter.", "constant")
"""Names that several projects use, each with a syntax of its own."""
_STRUCTURE = (*Trait.ISOLATED.value, *Trait.RETURN.value)


def is_other_syntax(scanner: Scanner, name: str, spelled: str, error: InputError) -> bool:
    """Whether the op `name`, whose form failed with `error`, is to be kept opaque. `scanner` is
    just after the name as it was `spelled`.

    Versions of a dialect differ by a keyword or a clause, or from the first token on. A wrong sign,
    a missing operand or a keyword that is nearly right is a typo.
    """
    if spelled.startswith(_SHARED_NAMES):
        return not isinstance(error, CutOffError)
    if name in _STRUCTURE or not isinstance(error, UnexpectedError):
        return False
    is_first = error.offset == scanner.position
    with scanner.looking_ahead():
        scanner.advance(error.offset)
        word = scanner.peek(WORD)
        if word is None:
            lacks_clause = scanner.at(":") and WORD.fullmatch(error.wanted.strip("'")) is not None
            return lacks_clause or (is_first and scanner.at(("(", "<", '"')))
        is_near = difflib.get_close_matches(word.group(), error.keywords, cutoff=0.7)
        # What starts the next statement or a type shows that something before it is missing.
        if is_near or "." in word.group() or form_for(word.group()) or _at_type(scanner):
            return False
        scanner.advance(word.end())
        # A name that has lost its % or @ is no keyword.
        return error.wanted.startswith(("'", "the end")) or scanner.at("%")


def _at_type(scanner: Scanner) -> bool:
    with scanner.looking_ahead():
        try:
            scanner.type()
        except InputError:
            return False
    return True
