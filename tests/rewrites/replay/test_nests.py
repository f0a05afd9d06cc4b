"""Ops that move between nested regions. IRSTEP_SEEDS sets the number of random pairs."""

import os
import random
import re

import pytest

from irstep.ir.diff.structure import diff_ops
from irstep.ir.syntax.reader import parse
from tests.rewrites.replay.harness import pair_timeline, play
from tests.rewrites.replay.nests import changed, grown, text_of


def loops(bound, outer="", inner=""):
    return f"""func.func @main(%m: memref<64xindex>, %n: index, %k: index, %s: index) {{
      scf.for %i = %s to %n step %s {{ {outer}
        scf.for %j = %s to {bound} step %s {{ {inner}
          %at = arith.addi %row, %j : index
          memref.store %k, %m[%at] : memref<64xindex>
        }}
      }}
      return
    }}"""


@pytest.mark.parametrize("bound", ["%n", "%k"])
@pytest.mark.parametrize("count", [0, 5])
def test_hoisting_out_of_an_inner_loop_moves_only_what_is_hoisted(bound, count):
    ops = [f"%t{n + 1} = arith.subi %t{n}, %k : index" for n in range(count)]
    ops = "\n".join(["%t0 = arith.muli %i, %k : index", *ops]).replace(f"%t{count}", "%row")
    before, after = loops(bound, inner=ops), loops(bound, outer=ops)
    (step,) = play(pair_timeline(before, after), parse(after))
    assert step.cause.formula.startswith("piece 1 of 1: moves arith.muli")
    diff = diff_ops(parse(before).op, parse(after).op)
    assert [change.aspects for change in diff.changed] == [["moved to another block"]] * (count + 1)


def meaning(function, numbers):
    """What a function returns and stores, as terms. It shares no code with the diff."""
    terms = {}

    def number(*term):
        return numbers.setdefault(term, len(numbers))

    def run(region, depth):
        stores, made = 0, []
        for block in region.blocks:
            terms.update((value, number(depth, value.index)) for value in block.arguments)
            for op in block:
                inner = [run(held, depth + 1) for held in op.regions]
                names = {inner.name for inner in op.walk()}
                seen = stores if names & {"memref.load", "memref.store"} else None
                taken = [terms[value] for value in op.operands]
                label = re.sub(r"%v\d+", "", str(dict(op.attributes)))
                term = number(op.name, label, *taken, *inner, seen)
                terms.update((result, term) for result in op.results)
                stores = term if "memref.store" in names else stores
                if op.name != "arith.constant":
                    made.append(term)
        return number(*sorted(made))

    return run(function.regions[0], 0)


@pytest.mark.parametrize("seed", range(int(os.environ.get("IRSTEP_SEEDS", "60"))))
def test_any_nest_becomes_any_other(seed):
    rng = random.Random(seed)
    old = grown(rng, [], rng.choice([4, 10, 20]))
    new = changed(rng, old, rng.choice([1, 1, 2, 4, 12])) if seed % 10 else grown(rng, [], 10)
    texts = text_of(old), text_of(new, rng.choice([0, 0, 1]))
    for before, after in (texts, texts[::-1]):
        a, b, numbers = parse(before), parse(after), {}
        if not diff_ops(a.op, b.op):
            assert meaning(a.function(), numbers) == meaning(b.function(), numbers)
        play(pair_timeline(before, after), b)
    assert not diff_ops(parse(texts[0]).op, parse(texts[0]).op)
