"""Finds which inputs of each op a gradient has to reach, and where no rule may be trusted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from irstep.ir.analysis.loops import WHILES
from irstep.ir.core import Op, Value
from irstep.ir.module import function_type
from irstep.ir.types import I1, HandleType

from .body import has_one_block
from .callees import CALLERS, callee_names, has_body
from .effects import EffectFinder, Effects, VariableName, is_mutable, variable_name
from .gradient import Gradient
from .placeholder import dx_type, inputs_of

_Variable = Value | VariableName
"""A variable, by its name or else by its first handle. Two arguments are taken to be two."""


class Flow:
    """A value is varied if it depends on the chosen ones in a way that may have a derivative.

    `varied_inputs` holds positions among an op's inputs and then its `hidden` ones, which reach
    it only through a variable.
    """

    def __init__(
        self, ops: Sequence[Op], wrt: Sequence[Value], rules: Mapping[str, Gradient], scope: Op
    ) -> None:
        self.varied_inputs: dict[Op, list[int]] = {}
        self.hidden: dict[Op, list[Value]] = {}
        self.obstacles: dict[Op, str] = {}
        self._rules, self._finder = rules, EffectFinder(scope)
        self._handles: dict[VariableName, Value] = {}
        for op in ops:
            if op.results and (name := variable_name(op)):
                self._handles.setdefault(name, op.result)
        self._varied = set(map(self.canonical, wrt))
        self._targets: dict[Value, list[_Variable]] = {}
        self._writers: dict[_Variable, str] = {}
        self._stored: defaultdict[_Variable, dict[Value, None]] = defaultdict(dict)
        self._rerun: defaultdict[_Variable, list[Op]] = defaultdict(list)
        for op in ops:
            if op.results and (name := variable_name(op)):
                self._targets[op.result] = [name]
            else:
                self._visit(op)

    def canonical(self, value: Value) -> Value:
        """For a handle, the first one to the same variable; any other value itself."""
        name = value.op and variable_name(value.op)
        return self._handles.get(name, value) if name else value

    def is_varied(self, value: Value) -> bool:
        return self.canonical(value) in self._varied

    def sources(self, values: Sequence[Value]) -> set[Value]:
        """`values`, and all that a gradient of theirs reaches."""
        reached = set(values)
        for op, varied in reversed(self.varied_inputs.items()):
            if not reached.isdisjoint(op.results):
                inputs = [*inputs_of(op), *self.hidden[op]]
                reached.update(inputs[index] for index in varied)
        return reached

    def _visit(self, op: Op) -> None:
        inputs, effects = inputs_of(op), self._finder.of(op)
        variables: list[_Variable] = [*sorted(effects.named)]
        for value in inputs:
            if is_mutable(value.type):
                variables += self._targets.get(value, [value])
        for result in op.results:
            if variables and is_mutable(result.type):
                self._targets[result] = list(dict.fromkeys(variables))

        varied = [i for i, value in enumerate(inputs) if self.is_varied(value)]
        hidden = self._reached_through(op, variables, effects)
        if varied or hidden:
            self._note(op, inputs, varied, hidden)
        runs_again = op.name in CALLERS or op.name in WHILES
        if op in self.varied_inputs and runs_again and op.name not in self._rules:
            misfit = self._misfit(op) if op.name in CALLERS else None
            if reason := misfit or _cannot_rerun(op, effects):
                self.obstacles.setdefault(op, reason)
            for variable in variables:
                self._rerun[variable].append(op)
        if effects.writer:
            self._write(variables, effects.writer, [*(inputs[i] for i in varied), *hidden])

    def _reached_through(self, op: Op, variables: list[_Variable], effects: Effects) -> list[Value]:
        """The varied values that reach `op` though they are not its inputs."""
        reached: dict[Value, None] = {}
        for variable in variables:
            if variable in self._writers:
                self.obstacles[op] = (
                    f"it reads a variable that {self._writers[variable]} may have written"
                )
                reached |= self._stored[variable]
        for name in sorted(effects.named):
            if (handle := self._handles.get(name)) in self._varied:
                self.obstacles[op] = f"it reaches the variable '{name[1]}' by name, not by operand"
                reached[handle] = None
        return list(reached)

    def _note(self, op: Op, inputs: list[Value], varied: list[int], hidden: list[Value]) -> None:
        rule = self._rules.get(op.name)
        if op.opaque:
            self.obstacles[op] = "irstep keeps its syntax as text, and cannot read its operands"
        elif rule is not None and not op.regions:
            carrying = set(rule.wrt(op))
            varied = [index for index in varied if index in carrying]
        elif op.name in CALLERS and not op.regions:
            varied = [index for index in varied if index >= CALLERS[op.name].selectors]
        direct = {inputs[index] for index in varied}
        hidden = [value for value in hidden if value not in direct]
        if not varied and not hidden:
            return
        self.varied_inputs[op] = [*varied, *range(len(inputs), len(inputs) + len(hidden))]
        self.hidden[op] = hidden
        # Rounding to an integer has a zero derivative, but a float's bits still hold the float.
        bits = "bitcast" in op.name.lower() or any(value.type.is_integer for value in direct)
        self._varied.update(result for result in op.results if _may_carry(result, bits))

    def _write(self, variables: list[_Variable], writer: str, sources: list[Value]) -> None:
        for variable in variables:
            self._writers[variable] = writer
            self._stored[variable].update(dict.fromkeys(sources))
            for call in self._rerun.pop(variable, ()):
                self.obstacles.setdefault(
                    call, f"its gradient runs it again, after {writer} may have changed a variable"
                )

    def _misfit(self, op: Op) -> str | None:
        """Why no backward function can be made of what a call or a conditional runs."""
        caller, names = CALLERS[op.name], callee_names(op)
        if not names and not op.regions:
            return "it names no function"
        for name in names:
            function = self._finder.function(name)
            if function is None or not has_body(function):
                return f"@{name} has no body in this module"
            if not has_one_block(function):
                return f"@{name} has several blocks, or no func.return"
            if name in self._finder.of_body(name).called:
                return f"@{name} is recursive"
            signature = function_type(function)
            taken = len(signature.inputs) + caller.selectors
            if (taken, len(signature.results)) != (len(op.operands), len(op.results)):
                return f"its operands and results do not fit @{name}"
        for region in op.regions:
            last = region.blocks[0].last if len(region.blocks) == 1 else None
            if last is None or len(last.operands) != len(op.results):
                return "a region is not one block that yields its results"
            passed = 0 if caller.selectors else len(inputs_of(op))
            if len(region.blocks[0].arguments) != passed:
                return f"a region does not take {passed} arguments"
        return None


def _cannot_rerun(op: Op, effects: Effects) -> str | None:
    """Why the backward pass cannot compute the values within `op` again."""
    if effects.writer:
        return f"its gradient would run {effects.writer} again, which may write a variable"
    stateless = op.name.startswith(("tf.PartitionedCall", "tf.Stateless")) or op.attr(
        "is_stateless"
    )
    if effects.unsteady and not stateless:
        return f"its gradient would run {effects.unsteady} again, which may not do the same"
    return None


def _may_carry(value: Value, bits: bool) -> bool:
    """A type that irstep does not see into, such as a tuple or a quantized one, may hide floats."""
    if isinstance(value.type.element, HandleType):
        return dx_type(value) is not None
    return not value.type.is_integer or (bits and value.type.element != I1)
