"""The gradient of a call or a conditional: the same kind of op, over backward functions.

A backward function computes the forward values again, so the forward function stays as it is.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count

from irstep.ir.attributes import SymbolAttr
from irstep.ir.build import AttributeLike, build
from irstep.ir.core import Block, Op, Region, Value, captured_values, clone
from irstep.ir.dialects import has
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.ir.module import find_symbol, function_type
from irstep.ir.traits import Trait
from irstep.ir.types import Type

from .building.shaping import as_type
from .callees import CALLERS, callee_names
from .gradient import Gradient
from .placeholder import Placeholder, inputs_of
from .skeleton import backward_block, function_of

_KEPT = ("config", "config_proto", "executor_type", "is_stateless")


class CallGradients:
    """Builds each backward function once for a callee and a choice of operands and results."""

    def __init__(self, rules: Mapping[str, Gradient]) -> None:
        self._rules = rules
        self._made: dict[tuple[Op, tuple[int, ...], tuple[int, ...]], Op] = {}

    def lower(self, editor: Editor, parts: Placeholder, dx_types: list[Type]) -> Sequence[Value]:
        """(dx, …) = @f_vjp(x, …, dy, …), where @f_vjp is the backward function of what ran"""
        op, caller = parts.forward, CALLERS[parts.forward.name]
        if op.regions and caller.selectors:
            passed, functions = self._of_regions(editor, parts)
        else:
            passed = list(op.operands[caller.selectors :])
            callees = [op] if op.regions else [find_symbol(op, name) for name in callee_names(op)]
            functions = [self._of_callee(editor, parts, callee) for callee in callees if callee]
        if not caller.attributes and not caller.renamed:
            arguments = [*passed, *parts.dys.values()]
            regions = [_calling(function, arguments, op.dialect) for function in functions]
            return build(op.name, op.operands, {}, dx_types, regions).results
        signature = function_type(functions[0])
        operands = [*op.operands[: caller.selectors], *passed, *parts.dys.values()]
        if caller.backward == "func.call":
            operands = list(map(as_type, operands, signature.inputs))
        symbols = [SymbolAttr((str(function.symbol),)) for function in functions]
        named = [symbols] if caller.attributes == ("branches",) else symbols
        attributes: dict[str, AttributeLike] = {"is_stateless": True} if caller.selectors else {}
        attributes |= {key: op.attributes[key] for key in _KEPT if key in op.attributes}
        attributes |= zip(caller.renamed or caller.attributes, named, strict=True)
        # The branches of a conditional may each know more of a shape than it does.
        types = dx_types if caller.selectors else signature.results
        call = build(caller.backward, operands, attributes, types)
        return list(map(as_type, call.results, dx_types))

    def _of_callee(self, editor: Editor, parts: Placeholder, callee: Op) -> Op:
        """`callee` is a function, or an op whose region takes its operands."""
        skipped = CALLERS[parts.forward.name].selectors
        assert callee.body.last is not None
        wrt, outputs = tuple(index - skipped for index in parts.dx_for), tuple(parts.dys)
        made = self._made.get((callee, wrt, outputs))
        # A step that was rolled back has taken its function out again.
        if made is None or made.block is None:
            source, returned = callee.body, callee.body.last.operands
            body = backward_block(
                source,
                source.arguments,
                [returned[index] for index in outputs],
                [source.arguments[index] for index in wrt],
                self._rules,
            )
            stem, after = callee.symbol or callee.name.partition(".")[2], callee.function or callee
            made = self._made[callee, wrt, outputs] = _add(editor, body, stem, callee, after)
        return made

    def _of_regions(self, editor: Editor, parts: Placeholder) -> tuple[list[Value], list[Op]]:
        op, inputs = parts.forward, inputs_of(parts.forward)
        wrt = [inputs[index] for index in parts.dx_for]
        used = {*wrt, *(value for inner in op.children() for value in captured_values(inner))}
        inputs = [value for value in inputs if value in used]
        # Rules read axes and shapes from constants, so those go in and are not passed.
        constants = [v for v in inputs if v.op and has(v.op, Trait.CONSTANT) and v not in wrt]
        passed = [value for value in inputs if value not in constants]
        outer, functions = op.function, list[Op]()
        assert outer is not None
        for number, region in enumerate(op.regions):
            source = region.blocks[0]
            assert source.last is not None
            outputs = [source.last.operands[index] for index in parts.dys]
            prelude = partial(_copy_constants, constants)
            body = backward_block(source, passed, outputs, wrt, self._rules, prelude)
            branch = ("then", "else")[number] if op.name == "tf.IfRegion" else f"case{number}"
            stem = f"{str(outer.symbol).removesuffix('_grad')}_{branch}"
            functions.append(_add(editor, body, stem, op, functions[-1] if functions else outer))
        return passed, functions


def _calling(function: Op, arguments: list[Value], dialect: str) -> Region:
    """A branch that gives what `function` does."""
    block, callee = Block(), {"callee": SymbolAttr((str(function.symbol),))}
    call = block.append(build("func.call", arguments, callee, function_type(function).results))
    block.append(build(f"{dialect}.return", call.results, types=[]))
    return Region([block])


def _copy_constants(values: list[Value], body: Block, copies: dict[Value, Value]) -> list[Op]:
    return [body.append(clone(value.op, copies)) for value in values if value.op]


def _add(editor: Editor, body: Block, stem: str, origin: Op, after: Op) -> Op:
    taken = {op.symbol for op in after.block or ()}
    names = (f"{stem}_vjp{f'_{number}' if number else ''}" for number in count())
    name = next(name for name in names if name not in taken)
    return editor.insert(function_of(body, name, True, origin), Place.after_op(after))
