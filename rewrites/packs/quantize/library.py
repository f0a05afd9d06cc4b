"""A file of quantized function templates: finds the one for a layer, and copies it in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irstep.ir import F32, I32, IrstepError, Op, Type, Value, compatible, tensor
from irstep.ir.attributes import Attribute
from irstep.ir.build import inferred_types
from irstep.ir.core import Block, clone
from irstep.ir.cost.call_graph import symbols_of
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.reader import read_module
from irstep.ir.syntax.templates import expand_templates
from irstep.ir.types import I8
from irstep.rewrites.packs._composites import ATTR_MAP, GATHER, LiftedLayer
from irstep.rewrites.rules.rule import Failure

DEQUANTIZE = "dequantize_i8"
_OWN = Path(__file__).with_name("library.mlir")
_CALLS = ("func.call", "tf.PartitionedCall", "tf.StatefulPartitionedCall")
_MOST_OPS = 10_000


@dataclass(frozen=True)
class FunctionTemplate:
    """A function that stands for a whole layer, or else only turns its weights into floats."""

    function: Op
    is_whole_layer: bool


def _attr_map_of(op: Op) -> list[tuple[str, str]]:
    pairs = (entry.partition(":") for entry in str(op.attr(ATTR_MAP, "")).split(","))
    return [(left.strip(), right.strip()) for left, colon, right in pairs if colon]


def _numbered_attributes(layer: LiftedLayer, op: Op) -> dict[str, Attribute]:
    names = {str(n): name for n, name in enumerate(layer.attributes)} | dict(_attr_map_of(op))
    return {n: op.attributes[name] for n, name in names.items() if name in op.attributes}


class Library:
    """`path` of None is irstep's own. Raises IrstepError if the file holds no library."""

    def __init__(self, path: str | None) -> None:
        self.name = "irstep's library" if path is None else Path(path).name
        source = expand_templates(read_source(_OWN if path is None else path))
        module = read_module(source, 0, len(source.text))
        self._functions = {str(function.symbol): function for function in module.functions}
        if not any(name.startswith(("quantized_", DEQUANTIZE)) for name in self._functions):
            raise IrstepError(
                f"{path} is not a quantization library: it has no @quantized_… function "
                f"and no @{DEQUANTIZE}"
            )

    def template(self, layer: LiftedLayer) -> FunctionTemplate | Failure:
        """Without a weight-only template for the layer, TensorFlow dequantizes its weights."""
        operands = (I8, I32, I32) if layer is GATHER else (F32, I8)
        name = f"quantized_{layer.name}_fn"
        fault = self._fault(name, (*operands, F32, I32))
        if fault is None:
            return FunctionTemplate(self._functions[name], True)
        if self._fault(DEQUANTIZE, (I8, F32, I32)) is None:
            return FunctionTemplate(self._functions[DEQUANTIZE], False)
        return Failure(f"in {self.name}, {fault}")

    def inline(
        self,
        function: Op,
        arguments: Sequence[Value],
        block: Block,
        layer: LiftedLayer,
        original: Op,
    ) -> list[Value]:
        """Append the ops of `function` to `block`, with the shapes that `arguments` give them and
        the attributes that their `attr_map` takes from `original`, the layer's op."""
        numbered = _numbered_attributes(layer, original)
        copies = dict(zip(function.body.arguments, arguments, strict=True))
        *ops, end = function.body
        for op in ops:
            if op.name in _CALLS:
                callee = self._functions[symbols_of(op)[0]]
                given = [copies[value] for value in op.operands]
                results = self.inline(callee, given, block, layer, original)
                copies.update(zip(op.results, results, strict=True))
                continue
            copy = clone(op, copies)
            mapped = {name: numbered[n] for name, n in _attr_map_of(op) if n in numbered}
            copy.attributes = {k: v for k, v in op.attributes.items() if k != ATTR_MAP} | mapped
            for inner in copy.walk():
                inner.location = None
            _refine(block.append(copy), original)
        return [copies[value] for value in end.operands]

    def _fault(self, name: str, elements: Sequence[Type]) -> str | None:
        """Why the function `name` cannot be used for arguments of these element types."""
        function = self._functions.get(name)
        if function is None:
            return f"there is no @{name}"
        taken = [argument.type.element for argument in function.body.arguments]
        if taken != list(elements):
            has, needs = (", ".join(map(str, types)) for types in (taken, elements))
            return f"@{name} takes ({has}), and a weight-only template takes ({needs})"
        if (fault := self._inlining_fault(function)) is not None:
            return fault
        assert function.body.last is not None
        gives = [value.type.element for value in function.body.last.operands]
        return None if gives == [F32] else f"@{name} does not give one f32 tensor"

    def _inlining_fault(self, function: Op) -> str | None:
        stack, seen = [function], 0
        while stack:
            current = stack.pop()
            if len(current.regions[0].blocks) > 1 or current.body.last is None:
                return f"@{current.symbol} needs to be one block that ends in a return"
            for op in current.walk():
                seen += 1
                for symbol in symbols_of(op):
                    callee = self._functions.get(symbol)
                    if callee is None or op.name not in _CALLS or op.parent is not current:
                        return f"@{current.symbol} needs @{symbol}, which cannot be inlined"
                    end = callee.body.last
                    counts = len(callee.body.arguments), end and len(end.operands)
                    if counts != (len(op.operands), len(op.results)):
                        return f"the call of @{symbol} in @{current.symbol} does not fit it"
                    stack.append(callee)
            if seen > _MOST_OPS:
                return f"@{function.symbol} calls itself, or inlines to over {_MOST_OPS:,} ops"
        return None


def _refine(op: Op, original: Op) -> None:
    """Templates are unranked, which would hide what the new function costs."""
    types = inferred_types(op)
    if op.name == original.name and op.results:
        # A gather's axis is an argument here, so its type rule cannot tell the shape.
        like = tensor(original.result.type.shape, op.result.type.element)
        types = (
            [like] if like.rank is not None and compatible((types or [like])[0], like) else types
        )
    elif types is None and op.name == "tf.Cast" and op.operands and op.results:
        types = [tensor(op.operands[0].type.shape, op.result.type.element)]
    for result, type_ in zip(op.results, types or (), strict=False):
        if compatible(result.type, type_) and type_.rank is not None:
            result.type = type_
