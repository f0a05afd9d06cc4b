"""The names of patterns and passes, as people know them."""

from __future__ import annotations

import re

UNNAMED = "(unnamed pattern)"
_SCOPE = re.compile(r"(?:\(anonymous namespace\)|\{anonymous\}|\w+)?::|anonymous_\d+(?=[A-Za-z_])")


def plain_name(name: str) -> str:
    """Without namespaces, and without the number that TableGen gives to a loop's patterns."""
    return _SCOPE.sub("", name).strip() or UNNAMED
