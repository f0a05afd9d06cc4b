"""A model's subgraphs as functions, with their signatures, and its metadata as attributes."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir.analysis.state import INDEX_PATH
from irstep.ir.attributes import (
    Attribute,
    DictAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    TypeAttr,
    UnitAttr,
)
from irstep.ir.collector import collector_paused
from irstep.ir.core import USUAL_SPELLING, Block, Op, Region
from irstep.ir.module import Module, module_holding
from irstep.ir.types import I32, FunctionType

from .operators import Body, Given, Names
from .tables import NEWER, File, Table

_VERSION = 3
_DEEPEST = 32
_HLO_CONSTANTS = "keep_stablehlo_constant"
_NOT_SHOWN = ("model_control_dependencies", "debug_metadata")


def read_model(data: memoryview, name: str) -> Module:
    with collector_paused():
        return _Model(File(data, name).root()).module()


class _Model:
    def __init__(self, root: Table) -> None:
        if (version := root.number("Version")) > _VERSION:
            raise root.error(f"the schema's version is {version}, not {_VERSION}: {NEWER}")
        self.root, self.graphs = root, root.tables("Subgraphs")
        self.buffers, self.codes = root.tables("Buffers"), root.tables("OperatorCodes")
        for buffer in self.buffers:
            buffer.stored("Data", "Offset", "Size")
        self.metadata = self._metadata()
        self.has_hlo_constants = _HLO_CONSTANTS in self.metadata
        self.signatures = {}
        for signature in root.tables("SignatureDefs"):
            signature.pick(self.graphs, index := signature.number("SubgraphIndex"), "subgraph")
            self.signatures[index] = signature
        self.public = set(self.signatures) if len(self.signatures) > 1 else {0}
        self.names = self._names()
        self.functions: dict[int, Op] = {}
        self.in_regions: set[int] = set()
        self.named: set[int] = set(self.public)
        self.open: list[int] = []

    def module(self) -> Module:
        functions = [self._function(self.root, index) for index in range(len(self.graphs))]
        gone = self.in_regions - self.named
        op = module_holding(f for index, f in enumerate(functions) if index not in gone)
        attributes: dict[str, Attribute] = {
            "tfl.schema_version": IntAttr(self.root.number("Version"), I32)
        }
        if description := self.root.text("Description"):
            attributes["tfl.description"] = StringAttr(description)
        if self.metadata:
            attributes["tfl.metadata"] = DictAttr(self.metadata)
        if self.signatures:
            attributes["tf_saved_model.semantics"] = UnitAttr()
        op.attributes = attributes
        return Module(op)

    def name(self, user: Table, index: int) -> str:
        self.named.add(index)
        return user.pick(self.names, index, "subgraph")

    def function(self, user: Table, index: int) -> Op:
        self.named.add(index)
        return self._function(user, index)

    def inlined(self, user: Table, index: int, names: Names, given: Given = None) -> Block:
        self.in_regions.add(index)
        return self._body(user, index, names, "stablehlo.return", given).block

    def _body(
        self, user: Table, index: int, names: Names, terminator: str, given: Given = None
    ) -> Body:
        if index in self.open or len(self.open) > _DEEPEST:
            raise user.error(f"subgraph {index} is within itself, or within too many others")
        self.open.append(index)
        body = Body(self, user.pick(self.graphs, index, "subgraph"), names, terminator, given)
        self.open.pop()
        return body

    def _function(self, user: Table, index: int) -> Op:
        if index in self.functions:
            return self.functions[index]
        body = self._body(user, index, Names(), "func.return")
        graph, block = self.graphs[index], body.block
        assert block.last is not None
        inputs, results = (
            tuple(v.type for v in vs) for vs in (block.arguments, block.last.operands)
        )
        attributes: dict[str, Attribute] = {
            "sym_name": StringAttr(self.names[index]),
            "function_type": TypeAttr(FunctionType(inputs, results)),
        }
        if index not in self.public:
            attributes["sym_visibility"] = StringAttr("private")
        elif ends := _end_names(graph, body.tensors):
            attributes["tf.entry_function"] = DictAttr(ends)
        if signature := self.signatures.get(index):
            key = StringAttr(signature.text("SignatureKey"))
            attributes["tf_saved_model.exported_names"] = ListAttr((key,))
            for name, side in (("arg_attrs", "Inputs"), ("res_attrs", "Outputs")):
                if entries := signature.tables(side):
                    attributes[name] = _index_paths(graph.numbers(side), entries)
        self.functions[index] = Op(
            "func.func",
            attributes=attributes,
            properties=frozenset(name for name in attributes if "." not in name),
            regions=[Region([block])],
            spelling=USUAL_SPELLING,
        )
        return self.functions[index]

    def _names(self) -> list[str]:
        names: dict[str, None] = {}
        for index, graph in enumerate(self.graphs):
            name = "main" if self.public == {index} else graph.text("Name") or f"fn_{index}"
            while name in names:
                name += f"_{index}"
            names[name] = None
        return list(names)

    def _metadata(self) -> dict[str, Attribute]:
        found: dict[str, Attribute] = {}
        for entry in self.root.tables("Metadata"):
            name, buffer = entry.text("Name"), entry.number("Buffer")
            if name and name not in _NOT_SHOWN:
                data = entry.copied(entry.pick(self.buffers, buffer, "buffer").view("Data").data)
                text = "true" if name == _HLO_CONSTANTS else data.decode(errors="surrogateescape")
                found.setdefault(name, StringAttr(text))
        return found


def _end_names(graph: Table, tensors: Sequence[Table]) -> dict[str, Attribute]:
    found: dict[str, Attribute] = {}
    for side in ("Inputs", "Outputs"):
        names = [tensors[i].text("Name") if i >= 0 else "" for i in graph.numbers(side)]
        if any(names):
            found[side.lower()] = StringAttr(",".join(names))
    return found


def _index_paths(ends: Sequence[int], entries: Sequence[Table]) -> ListAttr:
    """The signature's name for each argument or result. One tensor may be several results."""
    names: dict[int, list[Attribute]] = {}
    for entry in reversed(entries):
        names.setdefault(entry.number("TensorIndex"), []).append(StringAttr(entry.text("Name")))
    paths = (ListAttr((names[end].pop(),)) if names.get(end) else None for end in ends)
    return ListAttr(tuple(DictAttr({INDEX_PATH: p} if p else {}) for p in paths))
