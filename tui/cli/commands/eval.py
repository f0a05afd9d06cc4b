"""`irstep eval`: runs a function, on your inputs or on seeded random ones."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from irstep.ir.analysis.state import reachable_ops, stored_variables, writes_state
from irstep.ir.core import Op
from irstep.ir.dialects.runtime import EvalError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array
from irstep.ir.eval.inputs import Inputs, evaluate, fit_inputs, load_npz, save_npz, slots_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.eval.trace import summarize
from irstep.ir.eval.unwritten import Unwritten, may_be_unwritten
from irstep.rewrites.check.probing.probes import ProbeKind
from irstep.rewrites.check.probing.sampler import Sampler
from irstep.rewrites.check.verdict import preview
from irstep.rewrites.run.document import open_document
from irstep.tui.cli.findings import array_json
from irstep.tui.cli.output import note, say, say_json


def main(arguments: Namespace) -> int:
    _, module = open_document(arguments.input, arguments.python, arguments.opt).choose(
        arguments.part, arguments.func
    )
    function = module.function(arguments.func)
    try:
        if arguments.inputs is None:
            inputs, outputs = _on_random_inputs(function, arguments.seed)
        else:
            inputs = fit_inputs(function, load_npz(arguments.inputs))
            outputs = evaluate(Interpreter(), function, inputs)
        if may_be_unwritten(reachable_ops(function)):
            found = Unwritten(
                outputs, lambda junk: evaluate(Interpreter(junk=junk), function, inputs)
            )
            if found.masks:
                raise module.error(found.source, str(found))
    except EvalError as error:
        raise module.error(error.op, str(error)) from error
    if not writes_state(function):
        stored = stored_variables(function)
        outputs = {key: values for key, values in outputs.items() if key not in stored}
    if arguments.output:
        save_npz(Path(arguments.output), outputs)
    if arguments.json:
        say_json({"results": {key: array_json(values) for key, values in outputs.items()}})
    else:
        for key, values in outputs.items():
            say(f"{key}: {shape_text(values.shape)} {values.dtype}, {summarize(values)}")
            say(f"  {preview(values)}")
    return 0


def _on_random_inputs(function: Op, seed: int) -> tuple[Inputs, dict[str, Array]]:
    slots = [slot for slot in slots_of(function) if not slot.stored]
    if slots:
        note(f"no --inputs: using random ones, from --seed {seed}")

    def run(inputs: Inputs) -> dict[str, Array]:
        return evaluate(Interpreter(), function, inputs)

    if not slots:
        return {}, run({})
    sampler = Sampler(slots, (), seed)
    found = sampler.accepted(ProbeKind.UNIT, run)
    if found is None:
        raise sampler.rejection or EvalError("no valid input was found; give --inputs")
    return found
