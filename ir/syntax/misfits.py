"""Tells a typo in a custom form from the syntax of another project or version."""

from __future__ import annotations

import difflib
import re

from irstep.ir.errors import InputError
from irstep.ir.traits import Trait

from .extent import CutOffError
from .forms import form_for
from .forms.form import FORMS
from .scanner import WORD, OtherSyntaxError, Scanner, UnexpectedError

_SHARED_NAMES = ("check.", "interpreter.", "constant", "llvm.")
"""Names that several projects use, each with a syntax of its own, and a dialect of whose many
options the forms have only the usual ones."""
_CHANGING = ("affine.", "bufferization.", "linalg.", "memref.", "tosa.", "ub.", "vector.")
"""Dialects in which an op's list of types grows and shrinks from one release to the next."""
_OP_NAME = re.compile(r"\w+\.\w|return\b")
_STRUCTURE = (*Trait.ISOLATED.value, *Trait.RETURN.value)


def is_other_syntax(scanner: Scanner, name: str, spelled: str, error: InputError) -> bool:
    """Whether the op `name`, whose form failed with `error`, is to be kept opaque. `scanner` is
    just after the name as it was `spelled`.

    Versions of a dialect differ by a keyword or a clause, or from the first token on. A wrong sign,
    a missing operand or a keyword that is nearly right is a typo.
    """
    is_borrowed = name not in FORMS
    if spelled.startswith(_SHARED_NAMES) or is_borrowed or isinstance(error, OtherSyntaxError):
        return not isinstance(error, CutOffError)
    if name in _STRUCTURE or not isinstance(error, UnexpectedError):
        return False
    has_types = " : " in scanner.text[scanner.position : error.offset]
    if name.startswith(_CHANGING) and has_types and _ends_before(scanner, error):
        return True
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


def _ends_before(scanner: Scanner, error: UnexpectedError) -> bool:
    """Whether the statement is over where its form goes on, or the other way round."""
    with scanner.looking_ahead():
        scanner.advance(error.offset)
        is_over = scanner.at(("%", "}", "loc(", '"')) or scanner.peek(_OP_NAME) is not None
    return is_over or error.wanted.startswith("the end")


def _at_type(scanner: Scanner) -> bool:
    with scanner.looking_ahead():
        try:
            scanner.type()
        except InputError:
            return False
    return True
