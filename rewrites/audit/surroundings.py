"""What to draw for the built-in rules whose patterns leave out the ops that they need nearby."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from irstep.ir.core import clone
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.rewrites.driver.greedy import greedy
from irstep.rewrites.packs._composites import GATHER, LAYERS
from irstep.rewrites.planning.rule_sets import load_rules
from irstep.rewrites.rules.pattern import Constant, OpPattern, Pattern, Var, variables

from .program import Program

_LINKS = ("tf.AddV2", "tf.Mul", "tf.Sub", "tf.Maximum")


@dataclass(frozen=True)
class Surroundings:
    """`pattern` is drawn in place of the rule's own, and `prepare` makes the rule's match of it."""

    pattern: OpPattern
    prepare: Callable[[Program], Program] = lambda program: program


@cache
def surroundings() -> Mapping[str, Surroundings]:
    """By the rule's name."""
    x, weights, indices, axis = variables("x weights indices axis")
    found = {
        "merge_equal_ops": Surroundings(OpPattern(()), _with_twin),
        "start_cluster": Surroundings(_chain(4)),
        "grow_cluster": Surroundings(_chain(5), partial(_after_a_step, "xla-cluster")),
    }
    for layer in LAYERS:
        table = Constant(weights)
        pattern = OpPattern((layer.op,), (table, indices, axis) if layer is GATHER else (x, table))
        found[f"quantize_{layer.name}"] = Surroundings(
            pattern, partial(_after_a_step, "quantize-lift")
        )
    return found


def _chain(length: int) -> OpPattern:
    first: Pattern = _chain(length - 1) if length > 1 else Var("x")
    return OpPattern(_LINKS, (first, Var(f"y{length}")))


def _with_twin(program: Program) -> Program:
    twin = clone(program.root, {})
    for result in twin.results:
        result.name = result.name.replace("%", "%twin")
    editor = Editor(program.module)
    editor.insert(twin, Place.before_op(program.root))
    editor.finish()
    return program


def _after_a_step(pack: str, program: Program) -> Program:
    """The root is then the op that gives the first result."""
    function = program.module.function("main")
    next(greedy(program.module, _rules_of(pack), [function]), None)
    *_, end = function.body
    return replace(program, root=end.operands[0].op or program.root)


_rules_of = cache(load_rules)
