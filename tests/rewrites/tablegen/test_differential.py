"""Drawn rules give the same programs here as when mlir-tblgen and libMLIR build and run them."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from irstep.ir import Module, parse
from irstep.ir.core import clone
from irstep.ir.module import module_holding
from irstep.ir.syntax.printer import to_text
from irstep.rewrites import Timeline, load_rules, rule_stage
from irstep.rewrites.driver.tidying import TIDYING
from irstep.rewrites.rules.options import ORDERS, RuleOptions
from tests.rewrites.tablegen.drawn import drawn_sets
from tests.rewrites.tablegen.real import LLVM, mlir_includes

pytestmark = pytest.mark.oracle
SEED = int(os.environ.get("IRSTEP_DRAW", "0"))


def output_of(*words, folder):
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    include = mlir_includes()
    if not (shutil.which("mlir-tblgen-22") and shutil.which("c++")):
        pytest.skip("mlir-tblgen-22 or a C++ compiler is absent")
    folder = tmp_path_factory.mktemp("toy")
    text, functions = drawn_sets(SEED, graphs=24, conditions=80, programs=40)
    (folder / "toy.td").write_text(text)
    (folder / "in.mlir").write_text("\n".join(f for each in functions.values() for f in each))
    for part in ("dialect-decls", "dialect-defs", "op-decls", "op-defs", "rewriters"):
        words = f"-gen-{part}", "-I", include, "toy.td", "-o", f"{part}.inc"
        output_of("mlir-tblgen-22", *words, folder=folder)
    source = Path(__file__).with_name("toy_driver.cpp")
    linking = f"-L{LLVM}/lib", f"-Wl,-rpath,{LLVM}/lib", "-lMLIR", "-lLLVM"
    output_of("c++", "-std=c++17", "-w", "-I.", "-I", include, source, *linking, folder=folder)
    return folder, functions


def outline(function):
    """Its ops in order, with no names. Where a constant stands does not count."""
    known = {value: value.index for value in function.body.arguments}
    rows, constants = [], Counter()
    for op in function.body:
        held = str(dict(op.attributes)), *(str(result.type) for result in op.results)
        if op.name == "toy.k":
            known[op.result] = held
            constants[held] += 1
        else:
            rows.append((op.name, *held, *(known[value] for value in op.operands)))
            known.update(dict.fromkeys(op.results, f"#{len(rows)}"))
    return rows, constants


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("definitions", ["real", "prelude"])
def test_drawn_rules_end_as_on_the_real_driver(built, order, definitions):
    folder, functions = built
    printed = parse(output_of("./a.out", "in.mlir", order, folder=folder))
    real = {function.symbol: function for function in printed.functions}
    includes = (mlir_includes(),) if definitions == "real" else ()
    rules = load_rules(str(folder / "toy.td"), RuleOptions(includes, order=order))
    assert [rule.name for rule in rules if rule.missing] == []
    fired, differing = Counter(), []
    for prefix, texts in functions.items():
        stage = rule_stage("drawn", [rule for rule in rules if rule.name.startswith(prefix)])
        for text in texts:
            timeline = Timeline(parse(text), [stage])
            timeline.run()
            fired.update(step.cause.rule for step in timeline.steps)
            ours = timeline.module.function()
            if outline(ours) != outline(theirs := real[ours.symbol]):
                ends = (
                    to_text(timeline.module),
                    to_text(Module(module_holding([clone(theirs, {})]))),
                )
                differing.append("\n".join([text, *ends]))
    print(f"{len(real)} programs, {fired.total()} steps, {len(fired)} kinds of step")
    assert not differing, f"{len(differing)} differ, such as\n{min(differing, key=len)}"
    assert fired.keys() > set(TIDYING) and len(fired) > len(rules) / 2
