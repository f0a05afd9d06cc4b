"""One wrong constant, map or bound after a pass. mlir-runner tells which change results."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from irstep.ir import parse
from tests.oracles.mlir_runner import needs_runner, optimized, run_cases
from tests.rewrites.lowering.models import attention, cnn
from tests.rewrites.lowering.pipelines import TILED, lowered
from tests.tui.cli.running import cli, write

pytestmark = [pytest.mark.oracle, needs_runner, pytest.mark.usefixtures("scratch")]

FAULTS = {
    "constant": [(r"\d\.\d{6}e[-+]0\d", lambda found: f"{float(found[0]) + 0.25:e}")],
    "map": [
        (r"(-> \((?:d\d, )*?)(d\d), (d\d)\b", r"\1\3, \2"),
        (r"(-> \([^()]*)\bd\d\)", r"\g<1>0)"),
        (r"(load %\w+\[[^\]]*?)(%\w+), (%\w+)\]", r"\1\3, \2]"),
        (r"(perms = array<i32: [^>]*)(\d), (\d)>", r"\1\3, \2>"),
    ],
    "bound": [
        (r"(scf\.for %\w+ = )%\w+( to %\w+ step )(%\w+)", r"\1\3\2\3"),
        (r"(scf\.for %\w+ = %\w+ to )%\w+( step )(%\w+)", r"\1\3\2\3"),
        (r"(cmpi slt, %\w+, )%c(?!1\b)[1-9]\d*\b", r"\1%c1"),
    ],
}
_TRIES = 12


def on_tensors(text, model):
    """With a `@main` that takes and gives what the model does."""
    signature = parse(model).function().body
    takes, gives = (str(v.type) for v in (signature.arguments[0], signature.last.operands[0]))
    x, y = (type_.replace("tensor", "memref") for type_ in (takes, gives))
    head = re.search(r"@main\(.*", text)[0]
    inner = text.strip().removeprefix("module {").removesuffix("}")
    if "memref" not in head:
        return inner
    call = f"%y = func.call @inner(%m) : ({x}) -> {y}"
    if "->" not in head:
        call = f"%y = memref.alloc() : {y}\nfunc.call @inner(%m, %y) : ({x}, {y}) -> ()"
    return f"""{inner.replace("@main", "@inner")}
    func.func @main(%x: {takes}) -> {gives} {{
      %m = bufferization.to_buffer %x read_only : {takes} to {x}
      {call}
      %r = bufferization.to_tensor %y restrict : {y} to {gives}
      return %r : {gives}
    }}"""


def planted(text, kind, model, rng):
    """The text with a valid fault that changes the runner's results, if a few draws give one."""
    sites = [(m, new) for pattern, new in FAULTS[kind] for m in re.finditer(pattern, text)]
    shape = parse(model).function().body.arguments[0].type.shape
    x = np.random.default_rng(0).normal(size=shape)
    (right,) = run_cases([(on_tensors(text, model), [x])])
    assert not isinstance(right, str), right
    for found, new in rng.sample(sites, min(len(sites), _TRIES)):
        put = new(found) if callable(new) else found.expand(new)
        wrong = text[: found.start()] + put + text[found.end() :]
        try:
            optimized(wrong)
        except RuntimeError:
            continue
        (results,) = run_cases([(on_tensors(wrong, model), [x])])
        if not isinstance(results, str) and not np.allclose(results[0], right[0], 1e-3, 1e-3):
            return wrong
    return None


@pytest.mark.parametrize("number", range(len(TILED)))
@pytest.mark.parametrize("network", [cnn, attention])
def test_a_fault_is_caught_at_its_pass(network, number):
    """The log goes on for a pass, whose input is wrong already and which is not to blame."""
    model, here, caught = network(), Path.cwd(), []
    before, right = (lowered(here, model, TILED[:end]) for end in (number, number + 1))
    for kind in FAULTS:
        if wrong := planted(right, kind, model, random.Random(number)):
            later = lowered(here, wrong, TILED[number + 1 : number + 2])
            dumps = {"Before Faulty": before, "After Faulty": wrong, "After Next": later}
            log = "".join(f"// -----// IR Dump {k} (a) //----- //\n{v}" for k, v in dumps.items())
            steps = cli("run", write("passes.log", log), "--check", "--json").json["steps"]
            blamed = {step["stage"] for step in steps if step["verdict"] in ("differs", "invalid")}
            assert blamed == {"Faulty"}, kind
            caught.append(kind)
    print("caught:", *caught)
    assert "constant" in caught and ("bound" in caught or "scf.for" not in right)
