"""Makes what was read from one text fit to be printed as part of another."""

from __future__ import annotations

import re

from irstep.ir.attributes import quote
from irstep.ir.core import Op, clone, defined_values
from irstep.ir.dense import DenseAttr
from irstep.ir.location import Location
from irstep.ir.module import Module

from .blobs import blobs_of, metadata, named_in

_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|#[\w$.-]+')
_DEFINITION = re.compile(r"[#!][\w$.-]+(?= = (?!loc\())")
_LONGEST_LOCATION = 2000


class Adopter:
    """`home` gains the aliases and resource blobs that ops from `origin` need. Their locations
    are spelled out, since each text numbers its `#loc` aliases in its own way."""

    def __init__(self, home: Module, origin: Module) -> None:
        self._home = home
        self._spelled: dict[str, str] = {}
        self._blobs = blobs_of(origin)
        for name in blobs_of(home) if self._blobs else ():
            self._blobs.pop(name, None)
        known = {found.group() for text in home.header if (found := _DEFINITION.match(text))}
        for text in origin.header:
            if (found := _DEFINITION.match(text)) and found.group() not in known:
                home.header.append(text)

    def copy(self, op: Op) -> Op:
        """A copy of `op`, which takes no value from outside."""
        made = clone(op, {})
        for inner in made.walk():
            inner.location = self.location(inner.location)
            self.keep_blobs(inner)
        for value in defined_values(made):
            value.location = self.location(value.location)
        return made

    def location(self, location: Location | None) -> Location | None:
        if location is None or "#" not in location.text:
            return location
        return Location(self._spell(location.text, location))

    def keep_blobs(self, op: Op) -> None:
        attributes = op.attributes.values() if self._blobs else ()
        texts = (str(attribute) for attribute in attributes if not isinstance(attribute, DenseAttr))
        for name in sorted(named_in(" ".join(texts)) & self._blobs.keys()):
            self._home.footer.append(metadata(name, self._blobs.pop(name)))

    def _spell(self, text: str, location: Location) -> str:
        def meaning(found: re.Match[str]) -> str:
            name = found.group()
            if name not in location.aliases:
                return name if name.startswith('"') or "." in name else "unknown"
            if name not in self._spelled:
                # Set first, so that an alias that is defined by itself comes to an end.
                self._spelled[name] = "unknown"
                self._spelled[name] = self._spell(location.aliases[name], location)
            return self._spelled[name]

        spelled = _PIECE.sub(meaning, text)
        if len(spelled) <= _LONGEST_LOCATION:
            return spelled
        # Fused call stacks grow exponentially; the op's name and innermost place are what is shown.
        return _brief(Location(spelled))


def _brief(location: Location) -> str:
    name, at = location.name, location.position
    place = f"{quote(at.file)}:{at.line}:{at.column}" if at else "unknown"
    return f"{quote(name)}({place})" if name else place
