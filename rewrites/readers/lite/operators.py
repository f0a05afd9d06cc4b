"""A subgraph's operators as a block of ops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Protocol

import numpy as np

from irstep.ir.attributes import (
    Attribute,
    BoolAttr,
    IntAttr,
    StringAttr,
    SymbolAttr,
    TextAttr,
    TypeAttr,
    UnitAttr,
    quote,
)
from irstep.ir.core import USUAL_SPELLING, Block, Op, Region, Value
from irstep.ir.dense import DenseAttr
from irstep.ir.location import Location
from irstep.ir.module import function_type
from irstep.ir.types import F32, I32, NONE, Type, tensor
from irstep.rewrites.rules.signatures import ParameterKind

from .flexbuffer import flexible_attributes
from .options import attributes_of, listing_of
from .tables import Table, fields_of
from .tensors import constant, intermediate_type, ranges_of, tensor_type

_ABSENT = -1
_BUILTIN_CODE = 3
_CASE = "stablehlo.case"
_SUBGRAPH = "SubgraphIndex"
_CALLEES = {
    "Then": "then_branch",
    "Else": "else_branch",
    "Decomposition": "decomposition",
    "Init": "session_init_function",
}
"""The subgraphs that an attribute names. The others become regions."""
_WEIGHTED = (
    *("tfl.conv_2d", "tfl.depthwise_conv_2d", "tfl.transpose_conv"),
    *("tfl.fully_connected", "tfl.embedding_lookup", "tfl.prelu"),
)
"""The second operand of these has a symmetric range, such as -127 to 127."""

Given = Sequence[Value] | None
"""The values from around a region that stand for its subgraph's inputs; None for arguments."""


class Whole(Protocol):
    """What a subgraph needs of its model. `user` is the table that names the subgraph."""

    buffers: list[Table]
    codes: list[Table]
    has_hlo_constants: bool

    def name(self, user: Table, index: int) -> str: ...
    def function(self, user: Table, index: int) -> Op: ...
    def inlined(self, user: Table, index: int, names: Names, given: Given = None) -> Block: ...


class Names:
    """Numbers the values of one function."""

    def __init__(self) -> None:
        self.counts: dict[str, count[int]] = defaultdict(count)

    def block(self, types: Sequence[Type]) -> Block:
        block = Block(types)
        for argument in block.arguments:
            argument.name = f"%arg{next(self.counts['arguments'])}"
        return block

    def add(self, block: Block, op: Op) -> Op:
        number = next(self.counts["results"]) if op.results else None
        for result in op.results:
            result.name = f"%{number}#{result.index}" if len(op.results) > 1 else f"%{number}"
        op.properties = frozenset(key for key in op.attributes if "." not in key)
        if op.dialect == "func":
            op.spelling = USUAL_SPELLING
        return block.append(op)


class Body:
    """Reads `graph` into `block`, which ends with an op named `terminator`."""

    def __init__(
        self, model: Whole, graph: Table, names: Names, terminator: str, given: Given
    ) -> None:
        self.model, self.names = model, names
        self.tensors = graph.tables("Tensors")
        self.values: dict[int, Value] = {}
        self.constants: dict[tuple[int, bool], Value] = {}
        inputs = graph.numbers("Inputs")
        types = [self._type(graph, index) for index in inputs]
        if given is not None and len(given) != len(inputs):
            raise graph.error(f"this subgraph takes {len(inputs)} inputs, but gets {len(given)}")
        self.block = names.block(types if given is None else [])
        for index, value in zip(inputs, given or self.block.arguments, strict=True):
            if given is None:
                value.location = self._location([index])
            self._define(index, value)
        operators = [(table, _op_name(self._code(table))) for table in graph.tables("Operators")]
        self.full_range = {
            index: (table, position)
            for table, name in operators
            for position, index in enumerate(table.numbers("Inputs"))
            if position != 1 or name not in _WEIGHTED
        }
        """A constant has the full range of its integers at only its last use as other than
        weights. That is how LiteRT's importer prints it, and it changes no value."""
        for table, name in operators:
            self._operator(table, name)
        results = [self._value(graph, index, narrow=True) for index in graph.numbers("Outputs")]
        self._add(Op(terminator, results))

    def _add(self, op: Op) -> Op:
        return self.names.add(self.block, op)

    def _type(self, user: Table, index: int) -> Type:
        return NONE if index == _ABSENT else tensor_type(user.pick(self.tensors, index, "tensor"))

    def _location(self, indices: Sequence[int]) -> Location | None:
        names = (self.tensors[index].text("Name") for index in indices if index != _ABSENT)
        texts = [quote(name) for name in names if name]
        if len(texts) > 1:
            return Location(f"fused[{', '.join(texts)}]")
        return Location(texts[0]) if texts else None

    def _define(self, index: int, value: Value) -> None:
        if index == _ABSENT:
            return
        if ranges := ranges_of(self.tensors[index]):
            attributes: dict[str, Attribute] = {"layerStats": _floats(ranges[0])}
            if len(ranges) > 1 and (given := self.tensors[index].table("Quantization")):
                axis = IntAttr(given.number("QuantizedDimension"))
                attributes |= {"axisStats": _floats(ranges), "axis": axis}
            value = self._add(Op("quantfork.stats", [value], [value.type], attributes)).result
        self.values[index] = value

    def _value(self, user: Table, index: int, *, narrow: bool) -> Value:
        """A tensor that no op has given yet is a constant."""
        if index in self.values:
            return self.values[index]
        if index == _ABSENT:
            self.values[index] = self._no_value()
            return self.values[index]
        table = user.pick(self.tensors, index, "tensor")
        key = index, narrow
        if key not in self.constants:
            buffer = table.pick(self.model.buffers, table.number("Buffer"), "buffer")
            is_hlo = self.model.has_hlo_constants and not table.number("IsVariable")
            name, type_, attributes = constant(table, buffer, narrow=narrow, may_splat=is_hlo)
            if (twin := self.constants.get((index, not narrow))) and twin.type == type_:
                return self.constants.setdefault(key, twin)
            if is_hlo and name == "tfl.pseudo_const":
                name = "stablehlo.constant"
            op = Op(name, (), [type_], attributes, location=self._location([index]))
            self.constants[key] = self._add(op).result
            if "tfl.is_variable" in attributes:
                self._define(index, op.result)
        return self.values.get(index) or self.constants[key]

    def _no_value(self) -> Value:
        return self._add(Op("tfl.no_value", (), [NONE], {"value": UnitAttr()})).result

    def _code(self, table: Table) -> Table:
        return table.pick(self.model.codes, table.number("OpcodeIndex"), "operator code")

    def _operator(self, table: Table, name: str) -> None:
        options = None if name == _CASE else table.union("BuiltinOptions2", "BuiltinOptions2")
        options = options or table.union("BuiltinOptions", "BuiltinOptions")
        if options and options.kind == "LSTMOptions" and options.number("KernelType"):
            name = "tfl.basic_lstm"
        operands = [
            self._value(table, index, narrow=self.full_range.get(index) != (table, position))
            for position, index in enumerate(table.numbers("Inputs"))
        ]
        outputs = table.numbers("Outputs")
        types = [self._type(table, index) for index in outputs]
        attributes = attributes_of(name, options) | self._intermediates(name, table)
        if name == "tfl.custom":
            stored = ("CustomOptions", "LargeCustomOptionsOffset", "LargeCustomOptionsSize")
            digits = table.copied(table.stored(*stored)).hex().upper()
            attributes["custom_code"] = StringAttr(self._code(table).text("CustomCode"))
            attributes["custom_option"] = TextAttr(f'#tfl<const_bytes : "0x{digits}">')
        elif name == "tfl.quantize" and types:
            attributes["qtype"] = TypeAttr(types[0])
        elif name == "tfl.basic_lstm" and options:
            attributes["asymmetric_quantize_inputs"] = BoolAttr(
                bool(options.number("AsymmetricQuantizeInputs"))
            )
        elif name == "tf.If":
            attributes["is_stateless"] = BoolAttr(False)
        elif name == "tfl.reshape":
            operands[1:] = self._new_shape(operands[1:], options)
        elif options and options.has("CustomAttributes"):
            attributes |= flexible_attributes(options, "CustomAttributes").entries
        regions = self._subgraphs(name, options, attributes) if options else []
        if name == "tfl.lstm":
            regions.append(Region())
        elif name == _CASE:
            regions, operands = self._branches(table, operands[1:]), operands[:1]
        if (missing := _operand_count(name) - len(operands)) > 0:
            operands += [self._no_value()] * missing
        location = self._location(outputs)
        op = self._add(Op(name, operands, types, attributes, regions=regions, location=location))
        for index, result in zip(outputs, op.results, strict=True):
            self._define(index, result)

    def _intermediates(self, name: str, table: Table) -> dict[str, Attribute]:
        listing = listing_of(name)
        keys = [p.name for p in listing.parameters if "intermediate" in p.name] if listing else []
        tensors = (table.pick(self.tensors, i, "tensor") for i in table.numbers("Intermediates"))
        return {k: TypeAttr(intermediate_type(t)) for k, t in zip(keys, tensors, strict=False)}

    def _new_shape(self, given: list[Value], options: Table | None) -> list[Value]:
        """Older files have it as an option, or as a constant with several axes."""
        value = given[0].op.attributes.get("value") if given and given[0].op else None
        if not given and options and options.has("NewShape"):
            dims = np.array(options.numbers("NewShape"), np.int32)
        elif isinstance(value, DenseAttr) and value.type.element == I32 and _is_table(value.type):
            dims = value.array().reshape(-1)
        else:
            return given
        shape = DenseAttr(tensor(dims.shape, I32), dims)
        return [self._add(Op("tfl.pseudo_const", (), [shape.type], {"value": shape})).result]

    def _subgraphs(
        self, name: str, options: Table, attributes: dict[str, Attribute]
    ) -> list[Region]:
        regions = []
        for field in (field for field in fields_of(options.kind) if field.endswith(_SUBGRAPH)):
            index, key = options.number(field), _CALLEES.get(field.removesuffix(_SUBGRAPH))
            if key == "session_init_function":
                attributes[key] = StringAttr(self.model.name(options, index))
            elif key is not None:
                attributes[key] = SymbolAttr((self.model.name(options, index),))
            elif name == "tfl.while":
                regions.append(Region([self._calling(self.model.function(options, index))]))
            else:
                regions.append(Region([self.model.inlined(options, index, self.names)]))
        return regions

    def _branches(self, table: Table, given: Given) -> list[Region]:
        # The schema library lacks these options. Like a reshape's, they are one list of integers.
        options = table.table("BuiltinOptions2", "ReshapeOptions")
        indices = options.numbers("NewShape") if options else []
        return [Region([self.model.inlined(table, i, self.names, given)]) for i in indices]

    def _calling(self, function: Op) -> Block:
        signature, callee = function_type(function), SymbolAttr((function.symbol or "",))
        block = self.names.block(signature.inputs)
        call = Op("func.call", block.arguments, signature.results, {"callee": callee})
        self.names.add(block, Op("tfl.yield", self.names.add(block, call).results))
        return block


def _op_name(code: Table) -> str:
    """A writer may fill in either of two fields. The schema library hides the newer one."""
    number = max(code.number("DeprecatedBuiltinCode"), code.slot(_BUILTIN_CODE))
    name = code.case_of(number, "BuiltinOperator").lower()
    if name.startswith("stablehlo_"):
        return name.replace("_", ".", 1)
    return "tf.If" if name == "if" else f"tfl.{name}"


def _operand_count(name: str) -> int:
    """An op's last operands may be left out of the file, but not out of the dialect."""
    listing = listing_of(name)
    kinds = [p.kind for p in listing.parameters if not p.kind.is_attribute] if listing else []
    return len(kinds) if set(kinds) == {ParameterKind.OPERAND} else 0


def _is_table(type_: Type) -> bool:
    return (type_.rank or 0) > 1 and 0 < (type_.size or 0) <= 32


def _floats(values: Sequence[object]) -> DenseAttr:
    array = np.array(values, np.float32)
    return DenseAttr(tensor(array.shape, F32), array)
