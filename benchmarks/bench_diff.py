"""The structural diff against the time to read both files, and a replay of each real dump."""

import gzip
import random
from functools import partial

from benchmarks.measure import MODELS, SHARED, best_of, report
from irstep.ir.diff.structure import diff_ops
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.replay.opening import Replay, find_replays
from tests.rewrites.replay.variants import reshuffle


def against_reading(text: str) -> float:
    """The copy is renamed and reshuffled, and one op early in it has its operands swapped."""
    copy = parse(text)
    reshuffle(copy, random.Random(0))
    swapped = next(op for op in copy.function().walk() if op.name == "stablehlo.subtract")
    swapped.operands = swapped.operands[::-1]
    other = to_text(copy)
    reading = best_of(3, lambda: (parse(text), parse(other)))
    old, new = parse(text).op, parse(other).op
    seconds = best_of(3, lambda: diff_ops(old, new))
    diff, count = diff_ops(old, new), sum(1 for _ in old.walk())
    found = len(diff.added) + len(diff.removed) + len(diff.changed)
    detail = f"{seconds:.2f} s against {reading:.2f} s; {found} change reported"
    met = seconds <= 3 * reading and found == 1
    report(f"diff over reading both, {count:,} ops", seconds / reading, "at most 3", met, detail)
    return seconds / count


def to_the_end(replay: Replay) -> int:
    timeline = Timeline(replay.load(), replay.stages(()))
    timeline.run()
    return len(timeline.steps)


def main() -> None:
    few = against_reading((MODELS / "gpt_train.generic.mlir").read_text())
    large = gzip.decompress((MODELS / "gpt_train_100k.stablehlo.mlir.gz").read_bytes())
    many = against_reading(large.decode())
    detail = f"{many * 1e6:.1f} against {few * 1e6:.1f} µs"
    report("time for each op, 100k over 17k", many / few, "at most 2", many <= 2 * few, detail)
    for name in ("tflite-converter", "tf-bridge/clustering"):
        for replay in find_replays(str(SHARED / "dumps" / name), None) or ():
            seconds = best_of(3, partial(to_the_end, replay))
            print(f"       replay of {name}: {to_the_end(replay)} steps in {seconds:.2f} s")
