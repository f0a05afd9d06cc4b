"""A run that keeps its history is as fast as one that does not, at any size, in both directions."""

import gc
import time
import tracemalloc
from collections.abc import Callable

from benchmarks.measure import report
from irstep.ir import Value, parse
from irstep.rewrites import Match, Timeline, arith, rule, rule_stage, variables

T = "tensor<8x8xf32>"
SITES = 10_000
STEPS = 100_000
SAMPLED = 500

x, y = variables("x y")


@rule(arith.subf(x, y))
def subtract_as_add(m: Match) -> Value:
    """x − y → x + (−y)"""
    return arith.addf(m[x], arith.negf(m[y]))


def chain(ops: int, sites: int) -> str:
    """One function of `ops` ops, with `sites` subtractions spread evenly among them."""
    lines = [f"func.func @main(%v0: {T}, %w: {T}) -> {T} {{"]
    for n in range(ops):
        name = "mulf" if n % (ops // sites) else "subf"
        lines.append(f"  %v{n + 1} = arith.{name} %v{n}, %w : {T}")
    return "\n".join([*lines, f"  return %v{ops} : {T}", "}"])


def timeline_of(text: str) -> Timeline:
    return Timeline(parse(text), [rule_stage("bench", [subtract_as_add])])


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def ours(text: str, with_costs: bool = False) -> float:
    timeline = timeline_of(text)

    taken = seconds(lambda: timeline.total(0)) if with_costs else 0
    taken += seconds(timeline.run)
    assert len(timeline.steps) == SITES and not any(step.fault for step in timeline.steps)
    return taken


def theirs(text: str) -> float:
    from xdsl import pattern_rewriter as patterns
    from xdsl.context import Context
    from xdsl.dialects import arith, builtin, func
    from xdsl.parser import Parser

    class SubtractAsAdd(patterns.RewritePattern):
        @patterns.op_type_rewrite_pattern
        def match_and_rewrite(self, op: arith.SubfOp, rewriter: patterns.PatternRewriter) -> None:
            negated = arith.NegfOp(op.rhs)
            rewriter.replace_op(op, [negated, arith.AddfOp(op.lhs, negated)])

    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith):
        context.load_dialect(dialect)
    module = Parser(context, text).parse_module()
    walker = patterns.PatternRewriteWalker(patterns.GreedyRewritePatternApplier([SubtractAsAdd()]))
    taken = seconds(lambda: walker.rewrite_module(module))
    assert sum(isinstance(op, arith.NegfOp) for op in module.walk()) == SITES
    return taken


def against_xdsl() -> None:
    text = chain(SITES, SITES)
    try:
        pairs = [(ours(text), theirs(text)) for _ in range(3)]
    except ImportError:
        print("skipped: the comparison needs xdsl, which `pip install -e '.[bench]'` gives")
        return
    mine, xdsl = map(min, zip(*pairs, strict=True))
    costed = min(ours(text, with_costs=True) for _ in range(3))
    for what, taken in (("", mine), (" with six costs after each", costed)):
        title, detail = f"{SITES:,} rewrites{what}, over xDSL's", f"{taken:.2f} s and {xdsl:.2f} s"
        report(title, taken / xdsl, "≤ 1", taken <= xdsl, detail)


def one_step(ops: int) -> tuple[float, float]:
    """The microseconds and bytes of a step with its costs. The sites are next to each other, as
    passing over an op where nothing matches is not a step's work."""
    lines = chain(ops, 1).split("\n")
    start = ops // 2 - SAMPLED
    sites = slice(start + 1, start + 2 * SAMPLED + 1)
    lines[sites] = [line.replace("mulf", "subf") for line in lines[sites]]
    timeline = timeline_of("\n".join(lines))
    timeline.total(0)

    def take(count: int) -> None:
        assert timeline.seek(timeline.position + count)

    take(20)
    batch = SAMPLED // 5
    taken = min(seconds(lambda: take(batch)) for _ in range(5)) / batch
    tracemalloc.start()
    sizes = []
    for _ in range(4):
        before = tracemalloc.get_traced_memory()[0]
        take(batch)
        sizes.append((tracemalloc.get_traced_memory()[0] - before) / batch)
    tracemalloc.stop()
    # A table that doubles does so in one batch, and its old half was not traced.
    return taken * 1e6, min(sizes)


def by_size() -> None:
    small, large = one_step(1_000), one_step(100_000)
    for what, unit, few, many in zip(("time", "memory"), ("µs", "B"), small, large, strict=True):
        detail = f"{few:,.0f} and {many:,.0f} {unit}"
        title = f"{what} of a step at 100,000 ops over that at 1,000"
        report(title, many / few, "≤ 1.5", many / few <= 1.5, detail)


def there_and_back() -> None:
    timeline = timeline_of(chain(STEPS, STEPS))
    made = seconds(timeline.run)
    assert timeline.position == STEPS
    undone = seconds(lambda: timeline.seek(0))
    detail = f"{undone:.1f} s and {made:.1f} s"
    report(
        f"{STEPS:,} steps, time to undo over time to make",
        undone / made,
        "≤ 1",
        undone <= made,
        detail,
    )


def main() -> None:
    against_xdsl()
    by_size()
    there_and_back()
