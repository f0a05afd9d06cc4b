"""Writes IR as text. An op keeps the syntax it was read in, and a value its name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from irstep.ir.attributes import Attribute, UnitAttr, bare_or_quoted, quote
from irstep.ir.core import (
    DISCARDABLE,
    USUAL_SPELLING,
    WHOLE_PROPERTIES,
    Attributes,
    Block,
    Op,
    Value,
)
from irstep.ir.dense import ElementsAttr
from irstep.ir.errors import OPT_HINT
from irstep.ir.location import Location
from irstep.ir.module import Module
from irstep.ir.types import join_types, result_types_text

from .forms import form_for
from .forms.form import Body, Break, Form, Piece


@dataclass(frozen=True, slots=True)
class Line:
    """One line of text and the op that it belongs to. A long literal may hold newlines."""

    op: Op
    depth: int
    text: str


def to_text(module: Module, *, generic: bool = False) -> str:
    """The whole module, as a file. An opaque op has no generic form, and is an error in it."""
    if generic and (opaque := [op for op in module.walk() if op.opaque]):
        counts = Counter(op.name for op in opaque).most_common()
        names = ", ".join(name if count == 1 else f"{name} ({count})" for name, count in counts)
        message = f"cannot print the generic form of ops whose custom syntax is not known: {names}"
        raise module.error(opaque[0], f"{message}; {OPT_HINT}")
    printer = Printer(generic=generic)
    ops = module.op.children() if module.implicit and not module.op.attributes else [module.op]
    body = ("  " * line.depth + line.text for op in ops for line in printer.lines(op))
    return "\n".join([*module.header, *body, *module.footer, ""])


@dataclass(frozen=True)
class Printer:
    """With `brief`, long constants are cut short and locations left out: for people only."""

    generic: bool = False
    brief: bool = False

    def lines(self, op: Op, depth: int = 0) -> Iterator[Line]:
        """The lines of `op` and all that is in it."""
        text = ""
        for piece in self.pieces(op):
            if isinstance(piece, str):
                text += piece
            elif isinstance(piece, Break):
                yield Line(op, depth, text)
                text = " " * piece.indent
            else:
                yield Line(op, depth, text + "{")
                yield from self._body(op, piece, depth)
                text = "}"
        yield Line(op, depth, text)

    def summary(self, op: Op) -> str:
        """`op` on one line, with `{…}` for each region."""
        text = "".join(
            piece if isinstance(piece, str) else " " if isinstance(piece, Break) else "{…}"
            for piece in self.pieces(op)
        )
        return " ".join(part.strip() for part in text.split("\n"))

    def pieces(self, op: Op) -> list[Piece]:
        custom, form = None, op.spelling
        if form is USUAL_SPELLING and (found := form_for(op.name)):
            form = found[1]
        if isinstance(form, Form) and (op.opaque or not self.generic):
            custom = form.write(self, op)
        return [self._results(op), *(custom or self.generic_pieces(op)), self.location(op.location)]

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([value.name for value in values])

    def signature(self, op: Op) -> str:
        results = result_types_text([result.type for result in op.results])
        return f"({join_types([operand.type for operand in op.operands])}) -> {results}"

    def arrow_types(self, op: Op, brackets: bool = True) -> str:
        """` -> (result types)`, or nothing. Without `brackets`, one type stands bare."""
        types = [result.type for result in op.results]
        text = f"({join_types(types)})" if brackets else result_types_text(types)
        return f" -> {text}" if types else ""

    def assignments(self, arguments: Sequence[Value], values: Sequence[Value]) -> str:
        return ", ".join(f"{a.name} = {v.name}" for a, v in zip(arguments, values, strict=True))

    def properties(self, op: Op) -> str:
        inherent = {name: value for name, value in op.attributes.items() if name in op.properties}
        if inherent.keys() == {WHOLE_PROPERTIES}:
            return f" <{self.attribute(inherent[WHOLE_PROPERTIES])}>"
        return f" <{self.dictionary(inherent)}>" if inherent else ""

    def attribute(self, attribute: Attribute) -> str:
        if self.brief and isinstance(attribute, ElementsAttr):
            return attribute.brief()
        return str(attribute)

    def dictionary(self, entries: Attributes) -> str:
        texts = (
            bare_or_quoted(name)
            + ("" if isinstance(value, UnitAttr) else f" = {self.attribute(value)}")
            for name, value in sorted(entries.items())
        )
        return f"{{{', '.join(texts)}}}"

    def attributes(self, op: Op, shown: Collection[str] = (), lead: str = " ") -> str:
        """`lead` and a dictionary of the attributes not in `shown`; nothing if there are none."""
        rest = {name: value for name, value in op.attributes.items() if name not in shown}
        for name in shown if rest else ():
            if name + DISCARDABLE in rest:
                rest[name] = rest.pop(name + DISCARDABLE)
        return lead + self.dictionary(rest) if rest else ""

    def location(self, location: Location | None) -> str:
        return "" if location is None or self.brief else f" {location}"

    def parameter(self, argument: Value) -> str:
        return f"{argument.name}: {argument.type}{self.location(argument.location)}"

    def label(self, block: Block) -> str:
        if block.label:
            return block.label
        blocks = block.region.blocks if block.region else [block]
        label, taken = f"^bb{blocks.index(block)}", {other.label for other in blocks}
        while label in taken:
            label += "_"
        return label

    def _results(self, op: Op) -> str:
        counts: dict[str, int] = {}
        for result in op.results:
            stem = result.name.partition("#")[0]
            counts[stem] = counts.get(stem, 0) + 1
        names = (stem if count == 1 else f"{stem}:{count}" for stem, count in counts.items())
        return f"{', '.join(names)} = " if counts else ""

    def generic_pieces(self, op: Op) -> list[Piece]:
        text = f"{quote(op.name)}({self.values(op.operands)})"
        if op.successors:
            text += f"[{', '.join(map(self.label, op.successors))}]"
        pieces: list[Piece] = [text + self.properties(op)]
        for index, region in enumerate(op.regions):
            pieces += [", " if index else " (", Body(region)]
        tail = f"{self.attributes(op, op.properties)} : {self.signature(op)}"
        return [*pieces, (")" if op.regions else "") + tail]

    def _body(self, owner: Op, body: Body, depth: int) -> Iterator[Line]:
        for index, block in enumerate(body.region.blocks):
            if index or (body.header and (block.arguments or block.label or not block.first)):
                arguments = ", ".join(map(self.parameter, block.arguments))
                yield Line(owner, depth, self.label(block) + (arguments and f"({arguments})") + ":")
            for op in block:
                if body.terminator or op is not block.last:
                    yield from self.lines(op, depth + 1)
