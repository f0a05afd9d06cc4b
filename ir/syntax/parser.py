"""Reads ops, blocks and regions.

A model repeats few distinct lines, once names and locations are taken out. So each one-line op
leaves a template, and a later line of the same text is built from it with no parsing.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir.core import DISCARDABLE, Attributes, Block, Op, Region, Spelling, Value
from irstep.ir.errors import InputError, Source
from irstep.ir.location import Location
from irstep.ir.traits import Trait
from irstep.ir.types import Type

from .draft import BlockParameter, Draft
from .extent import MAX_NESTING
from .forms import form_for
from .forms.form import BORROWED, FORMS, Form
from .forms.functions import drop_empty_decorations
from .forms.opaque import OpaqueForm, implies_dialect, within_foreign_op
from .misfits import is_other_syntax
from .names import Names
from .scanner import USE, VALUE_NAME, WORD, Scanner

_RESULT = re.compile(rf"({VALUE_NAME})(?:\s*:\s*(\d{{1,7}}))?", re.ASCII)
_LABEL = re.compile(r"\^[\w$.-]+", re.ASCII)
_SIMPLE_LOCATION = re.compile(r' loc\((#[\w$.]+|unknown|"[^"\\]*"(?::\d+:\d+)?)\)')
_NEXT_STATEMENT = re.compile(
    rf"{VALUE_NAME}(?::\d+)?(?:, {VALUE_NAME}(?::\d+)?)* = |\}}|\"[\w.]+\"\(|return\b|\w+\.\w",
    re.ASCII,
)
_MORE = re.compile(r"->|[,:(\[<]|(?!loc\b)[A-Za-z_]\w*+(?!\.)", re.ASCII)
"""What cannot start a statement, unless it is an op's bare name."""
_FUNCTION_HEAD = re.compile(
    rf"(?:\w+ )?@[\w$.-]+\(\s*(?:{VALUE_NAME}\s*:|\).*\{{[ \t]*$)", re.ASCII | re.MULTILINE
)
_LONGEST_TEMPLATE = 4096
CACHED_MAPS = "linalg.memoized_indexing_maps"
"""MLIR's own note of what an op's name implies, which comes and goes as passes look at the op."""


@dataclass(frozen=True, slots=True)
class _OpTemplate:
    """`groups` holds each result name's `:count`, or 0. `operands` indexes the line's names."""

    name: str
    groups: tuple[int, ...]
    operands: tuple[tuple[int, Type | None], ...]
    result_types: tuple[Type, ...]
    attributes: Attributes
    properties: frozenset[str]
    spelling: Spelling | None


class Parser(Scanner):
    """What a custom form reads with: the scanner's pieces, and regions and successors."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        super().__init__(source, start, end)
        self.names = Names(source, start, end)
        self.open_ops: list[Draft] = []
        """The ops being read, outermost first."""
        self._labels: dict[str, tuple[Block, int]] = {}
        self._templates: dict[tuple[str, ...], _OpTemplate] = {}
        # A bare name, such as `return`, means another op within an opaque op.
        self._templates_by_opacity = {False: self._templates, True: {}}
        self._locations: dict[str, Location] = {}
        self._misfits: dict[int, InputError] = {}

    def statement(self, block: Block) -> None:
        """Read one op into `block`."""
        text, start = self.text, self.position
        stop = text.find("\n", start, min(self.end, start + _LONGEST_TEMPLATE))
        if stop < 0:
            self._parse_statement(block)
            return
        cut = text.rfind(" loc(", start, stop)
        located = _SIMPLE_LOCATION.fullmatch(text, cut, stop) if cut >= 0 else None
        line_end = cut if located else stop
        pieces = USE.split(text[start:line_end])
        key, names = tuple(pieces[::2]), pieces[1::2]
        template = self._templates.get(key)
        if template is not None:
            self.advance(stop)
            # A custom form may go on in the next line.
            if located or self.peek(_NEXT_STATEMENT):
                op = self._instantiate(template, names, start, block)
                if op is not None:
                    op.location = self._location(located.group(1)) if located else None
                    return
            self.position = start
        draft, op, groups, op_end = self._parse_statement(block)
        whole_line = op_end == line_end and len(names) == len(groups) + len(draft.operands)
        if whole_line and draft.repeatable and not op.regions and not op.successors:
            places = {found.start(): i for i, found in enumerate(USE.finditer(text, start, op_end))}
            indexes = [places[use.offset] for use in draft.operands]
            self._templates[key] = _OpTemplate(
                op.name,
                groups,
                tuple(zip(indexes, draft.operand_types, strict=True)),
                tuple(draft.result_types),
                op.attributes,
                op.properties,
                op.spelling,
            )

    def _location(self, text: str) -> Location:
        location = self._locations.get(text)
        if location is None:
            location = self._locations[text] = Location(text, self.location_aliases)
        return location

    def _instantiate(
        self, template: _OpTemplate, names: list[str], start: int, block: Block
    ) -> Op | None:
        """None when anything is unusual: the full parse then deals with it, and places errors."""
        values, operands = self.names.values, []
        for index, type_ in template.operands:
            value = values.get(names[index]) or values.get(names[index].removesuffix("#0"))
            if value is None or (type_ is not None and value.type is not type_):
                return None
            operands.append(value)
        is_single = template.groups == (0,)
        if "#" in (names[0] if is_single else "".join(names[: len(template.groups)])):
            return None
        op = Op(
            template.name,
            operands,
            template.result_types,
            template.attributes,
            properties=template.properties,
            spelling=template.spelling,
        )
        if is_single:
            op.offset = start
            self.names.define(block.append(op).results[0], names[0], start)
        else:
            self._place(op, block, start, names, template.groups)
        return op

    def _place(
        self,
        op: Op,
        block: Block,
        start: int,
        names: Sequence[str],
        groups: Sequence[int],
        stem: str = "unnamed",
    ) -> None:
        op.offset = start
        block.append(op)
        results = iter(op.results)
        for name, count in zip(names, groups, strict=False):
            if count <= 1:
                self.names.define(next(results), name, start)
            else:
                for index in range(count):
                    self.names.define(next(results), f"{name}#{index}", start)
        # MLIR lets a statement leave its results unnamed.
        for result in results:
            result.name = self.names.unused(stem)

    def _parse_statement(
        self, block: Block, stem: str = "unnamed"
    ) -> tuple[Draft, Op, tuple[int, ...], int]:
        start = self.position
        named = self.separated(self._result_name) if self.at("%") else []
        if named:
            self.expect("=")
        groups = tuple(count for _, count in named)
        draft = Draft("", start, sum(max(count, 1) for count in groups))
        self.open_ops.append(draft)
        if self.at('"'):
            quoted, name = self.position, self.string()
            if not self.at("(") and (" " in name or "\n" in name):
                raise self.error("expected an op, found a string; save its text unquoted", quoted)
            draft.name = name
            self._generic(draft)
        else:
            self._custom(draft)
        self.open_ops.pop()
        op_end = self.last_end
        op = self.build(draft)
        op.location = draft.location or self.location()
        if draft.presumed:
            self.names.presumed.update(op.results)
        if named and draft.result_count != len(op.results):
            raise self.error(
                f"{op.name} has {len(op.results)} results, but {draft.result_count} are named",
                start,
            )
        self._place(op, block, start, [name for name, _ in named], groups, stem)
        return draft, op, groups, op_end

    def wrapped_op(self, block: Block) -> Op:
        """Read into `block` a generic op whose results have no names."""
        if not self.at('"'):
            raise self.expected("an op in the generic form")
        if len(self.open_ops) > MAX_NESTING:
            raise self.extents.too_deep(self.position)
        self.open_ops[-1].inside = True
        return self._parse_statement(block, "wrapped")[1]

    def check_counts(self, draft: Draft) -> None:
        if len(draft.operands) != len(draft.operand_types):
            raise self.error(
                f"{draft.name} has {len(draft.operands)} operands, "
                f"but its type lists {len(draft.operand_types)}",
                draft.offset,
            )

    def build(self, draft: Draft) -> Op:
        """The detached op that a draft describes."""
        self.check_counts(draft)
        if twice := draft.properties.keys() & draft.attributes.keys():
            raise self.error(f"the attribute {min(twice)} is given twice", draft.offset)
        typed = zip(draft.operands, draft.operand_types, strict=True)
        return Op(
            draft.name,
            [self.names.resolve(use.name, type_, use.offset) for use, type_ in typed],
            draft.result_types,
            draft.properties | draft.attributes,
            properties=frozenset(draft.properties),
            regions=draft.regions,
            successors=draft.successors,
            spelling=draft.spelling,
        )

    def _result_name(self) -> tuple[str, int]:
        found = self.take(_RESULT)
        if found is None:
            raise self.expected("a result's name, such as %0")
        if found.group(2) and not int(found.group(2)):
            raise self.error("a group of results cannot be empty", found.start(2))
        return found.group(1), int(found.group(2) or 0)

    def _generic(self, draft: Draft) -> None:
        if not draft.name:
            raise self.error("an op's name cannot be empty", draft.offset)
        draft.operands = self.bracketed("(", self.use, ")")
        if self.at("["):
            draft.successors = self.bracketed("[", self.successor, "]")
        draft.properties.update(self.properties())
        if self.at("("):
            draft.regions = self.bracketed("(", self.region, ")")
        for name, value in self.dictionary().items():
            draft.attributes[name + DISCARDABLE if name in draft.properties else name] = value
        if not self.accept(":"):
            raise self.expected("':' and the op's type")
        signature = self.function_type()
        draft.operand_types = list(signature.inputs)
        draft.result_types = list(signature.results)
        draft.attributes.pop(CACHED_MAPS, None)
        if "function_type" in draft.properties:
            drop_empty_decorations(draft)

    def _custom(self, draft: Draft) -> None:
        word = self.take(WORD)
        if word is None:
            raise self.expected("an op")
        found = form_for(word.group())
        if "." not in word.group().strip(".") and word.group() != "module":
            if within_foreign_op(self):
                found, draft.repeatable = self._of_dialect_around(word.group()), False
            elif found is None:
                raise self.extents.expected("an op", word.start())
        elif not (found or draft.result_count or word.group() in Trait.DATAFLOW.ops) and self.peek(
            _FUNCTION_HEAD
        ):
            found = word.group(), BORROWED["func"]
        if found and word.start() not in self._misfits:
            draft.name, draft.spelling = found
            if self._fits(found[1], draft, word):
                return
        draft.name = word.group()
        OpaqueForm(misfit=self._misfits.get(word.start())).read(self, draft)

    def _of_dialect_around(self, word: str) -> tuple[str, Form] | None:
        owner = self.open_ops[-2]
        if isinstance(owner.spelling, OpaqueForm):
            return None
        return form_for(f"{owner.name.partition('.')[0]}.{word}")

    def _fits(self, form: Form, draft: Draft, word: re.Match[str]) -> bool:
        """Read the op by `form`. If it has another syntax, take back what was read."""
        try:
            form.read(self, draft)
            if self.peek(_MORE) and "\n" not in self.text[self.last_end : self.position]:
                more = self.peek(WORD)
                if more is None or not (within_foreign_op(self) or form_for(more.group())):
                    raise self.expected(f"the end of {draft.name}")
            if draft.name not in FORMS and not self._at_next_statement():
                raise self.expected(f"the end of {draft.name}")
        except InputError as error:
            self.advance(word.end())
            if draft.inside or not is_other_syntax(self, draft.name, word.group(), error):
                raise
            self._misfits[word.start()] = error
        else:
            return True
        for op in (op for region in draft.finished for block in region.blocks for op in block):
            for inner in op.walk():
                inner.unlink()
        draft.clear()
        draft.regions, draft.successors = [], []
        return False

    def _at_next_statement(self) -> bool:
        starts = ("loc(", "^", "#", "!", "{-#", "module")
        return (
            self.at_end
            or self.at(starts)
            or self.peek(_NEXT_STATEMENT) is not None
            or (within_foreign_op(self) and "\n" in self.text[self.last_end : self.position])
        )

    def successor(self) -> Block:
        found = self.take(_LABEL)
        if found is None:
            raise self.expected("a block, such as ^bb1")
        label = found.group()
        return self._labels.setdefault(label, (Block(label=label), found.start()))[0]

    def parameter(self) -> BlockParameter:
        """`%name: type`, and its location."""
        use = self.use()
        self.expect(":")
        return BlockParameter(use, self.type(), self.location())

    def region(self, parameters: Sequence[BlockParameter] | None = None) -> Region:
        """A `{…}`. Given `parameters`, it has an entry block, with those as its arguments."""
        opener, owner = self.position, self.open_ops[-1]
        if len(self.open_ops) > MAX_NESTING:
            raise self.extents.too_deep(opener)
        self.expect("{")
        owner.inside = True
        outer_labels, self._labels = self._labels, {}
        is_opaque, outer_templates = isinstance(owner.spelling, OpaqueForm), self._templates
        self._templates = self._templates_by_opacity[implies_dialect(owner)]
        blocks: list[Block] = []
        with self.names.region(isolated=owner.name in Trait.ISOLATED.ops):
            if parameters or not self.at(("^", "}")) or (parameters is not None and self.at("}")):
                blocks.append(Block())
                self._bind(blocks[0], parameters or ())
                if is_opaque:
                    self.names.presumed.update(blocks[0].arguments)
            while (sign := self.text[self.position] if self.position < self.end else "") != "}":
                if not sign:
                    where = self.extents.where(opener)
                    raise self.extents.cut_off(
                        f"the region of {owner.name} at {where} is still open"
                    )
                if sign == "^":
                    blocks.append(self._block_header())
                else:
                    self.statement(blocks[-1])
        self.expect("}")
        self.check_labels()
        self._labels, self._templates = outer_labels, outer_templates
        owner.inside = False
        owner.finished.append(Region(blocks))
        return owner.finished[-1]

    def check_labels(self) -> None:
        for label, (block, offset) in self._labels.items():
            if block.region is None:
                raise self.error(f"the block {label} is not defined", offset, len(label))

    def _block_header(self) -> Block:
        start = self.position
        block = self.successor()
        if block.region is not None:
            raise self.error(f"the block {block.label} is defined twice", start, len(block.label))
        # Marks the block as defined until its real region is made.
        Region([block])
        self._bind(block, self.bracketed("(", self.parameter, ")") if self.at("(") else ())
        self.expect(":")
        return block

    def _bind(self, block: Block, parameters: Sequence[BlockParameter]) -> None:
        for index, parameter in enumerate(parameters):
            name, offset = parameter.use
            if "#" in name:
                raise self.error("an argument's name cannot hold '#'", offset, len(name))
            argument = Value(parameter.type, block, index)
            argument.location = parameter.location
            block.arguments.append(argument)
            self.names.define(argument, name, offset)
