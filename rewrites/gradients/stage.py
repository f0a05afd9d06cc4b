"""The stage that adds `@F_grad`: one step for the skeleton, then one for each placeholder."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from irstep.ir.core import Op, Value
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.ir.errors import IrstepError
from irstep.ir.module import Module, find_symbol
from irstep.rewrites.driver.greedy import greedy
from irstep.rewrites.history.control import Control, Cursor
from irstep.rewrites.history.step import Binding, Cause, Reason, Stage, Step, Steps, Stop
from irstep.rewrites.rules.malformed import flaw
from irstep.rewrites.rules.stopping import retried

from .gradient import Gradient
from .loading import load_gradients
from .lowering import lowering_rules, obstacle
from .placeholder import PLACEHOLDER, Placeholder
from .selection import select
from .skeleton import backward_function, check_differentiable

SKELETON = "backward_skeleton"
_FORMULA = "The forward body, then one placeholder for each op on a path to the result, in reverse."


def check_request(function: Op, wrt: str | None) -> None:
    """Raise now what the stage would raise at its first step."""
    check_differentiable(function)
    select(function, wrt)
    if find_symbol(function, f"{function.symbol}_grad") is not None:
        raise IrstepError(f"the module already has @{function.symbol}_grad")


def gradient_stage(
    function: str | None = None,
    wrt: str | None = None,
    gradients: Mapping[str, Gradient] | None = None,
    disabled: Collection[str] = (),
) -> Stage:
    """A stage that differentiates `function` by `wrt`, as `irstep grad` does."""
    known = load_gradients() if gradients is None else gradients
    rules = [rule for rule in lowering_rules(known) if rule.name not in disabled]

    def skeleton(module: Module) -> Step:
        forward = module.function(function)
        check_request(forward, wrt)
        chosen = select(forward, wrt)
        # In a saved model, a function that is not exported has to be private.
        private = "tf_saved_model.semantics" in module.op.attributes
        backward = backward_function(forward, f"{forward.symbol}_grad", chosen, known, private)
        editor = Editor(module)
        editor.insert(backward, Place.after_op(forward))
        names = ", ".join(map(_shown, chosen[:6]))
        names += f" and {len(chosen) - 6} more" if len(chosen) > 6 else ""
        bindings = (Binding("function", f"@{forward.symbol}"), Binding("wrt", names))
        cause, cursor = (
            Cause(SKELETON, _FORMULA, bindings=bindings),
            Cursor(None, (backward,), True),
        )
        return Step(cause, editor.finish(), backward, cursor=cursor)

    def run(module: Module, control: Control | None = None) -> Steps:
        control = control or Control()
        if control.cursor is None:
            first = yield from retried(lambda: skeleton(module))
            control = replace(control, cursor=first.cursor)
            yield first
        scopes: list[Op] = []
        stop = yield from greedy(module, rules, scopes, control)
        missing = yield from retried(lambda: tuple(_missing(scopes, known)))
        return Stop(Reason.INCOMPLETE, missing) if missing else stop

    return Stage("gradient", run, rules, run)


def _shown(value: Value) -> str:
    """What an island yields is known by the island's name for it."""
    for user, index in value.uses:
        if user.name == "tf_executor.yield" and user.parent is not None:
            return user.parent.results[index].name
    return value.name


def _missing(functions: Sequence[Op], known: Mapping[str, Gradient]) -> Iterator[str]:
    for function in functions:
        for op in function.walk():
            if op.name == PLACEHOLDER:
                name = str(op.attr("op"))
                parts = Placeholder.of(op) if name in known else None
                reason = (parts and flaw(parts.forward)) or obstacle(op, known.get(name))
                reason = reason or "its rule failed or is disabled"
                value = op.operands[int(str(op.attr("inputs")))].name
                place = op.location and (op.location.name or op.location.position)
                where = f"{value} in @{function.symbol}" + (f", {place}" if place else "")
                yield f"no gradient for {name} ({where}): {reason}"
