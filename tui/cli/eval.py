"""`irstep eval`: runs a function, on your inputs or on seeded random ones."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ...ir.analysis.inputs import (
    Inputs,
    evaluate,
    fit_inputs,
    load_npz,
    save_npz,
    slots_of,
)
from ...ir.analysis.interpreter import Interpreter
from ...ir.analysis.state import stored_variables, writes_state
from ...ir.analysis.trace import summarize
from ...ir.core import Op
from ...ir.dialects.runtime import EvalError
from ...ir.dialects.shapes import shape_text
from ...ir.elements import Array
from ...rewrites.check.probes import Kind
from ...rewrites.check.sampler import Sampler
from ...rewrites.check.verdict import preview
from ..document import open_document
from .findings import array_json
from .output import note, say, say_json


def main(arguments: Namespace) -> int:
    _, module = open_document(arguments.input).choose(arguments.part, arguments.func)
    function = module.function(arguments.func)
    try:
        if arguments.inputs is None:
            outputs = _on_random_inputs(function, arguments.seed)
        else:
            inputs = fit_inputs(function, load_npz(arguments.inputs))
            outputs = evaluate(Interpreter(), function, inputs)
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


def _on_random_inputs(function: Op, seed: int) -> dict[str, Array]:
    slots = [slot for slot in slots_of(function) if not slot.stored]
    if slots:
        note(f"no --inputs: using random ones, from --seed {seed}")

    def run(inputs: Inputs) -> dict[str, Array]:
        return evaluate(Interpreter(), function, inputs)

    if not slots:
        return run({})
    sampler = Sampler(slots, (), seed)
    found = sampler.accepted(Kind.UNIT, run)
    if found is None:
        raise sampler.rejection or EvalError("no valid input was found; give --inputs")
    return found[1]
