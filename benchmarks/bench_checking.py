"""Checking ResNet-50's 53 batch-norm steps, against one evaluation of the model."""

import numpy as np

from benchmarks.measure import IRSTEP, MODELS, best_of, process, report
from irstep.ir import parse
from irstep.ir.eval.inputs import evaluate
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.planning.plan import Plan

RESNET = MODELS / "resnet50.tf.mlir"


def main() -> None:
    timeline = Plan(("batch-norm",)).timeline(parse(RESNET.read_text()))
    image = {"arg0": np.random.default_rng(0).random((1, 224, 224, 3), np.float32)}
    once = best_of(3, lambda: evaluate(Interpreter(), timeline.module.function(), image))

    def check_all() -> None:
        timeline.seek(0)
        checker = Checker(timeline)
        while timeline.forward():
            if checker.check().verdict.value not in ("same", "edge"):
                raise SystemExit(f"step {timeline.position} did not pass")

    checks = best_of(3, check_all)
    detail = f"{checks:.2f} s against {once:.2f} s of CPU"
    report("53 checks over one eval", checks / once, "≤ 10", checks <= 10 * once, detail)
    checks = process([IRSTEP, "run", RESNET, "--rules", "batch-norm", "--check"]).seconds
    once = process([IRSTEP, "eval", RESNET]).seconds
    detail = f"{checks:.2f} s against {once:.2f} s"
    report("the same as whole commands", checks / once, "≤ 10", checks <= 10 * once, detail)
