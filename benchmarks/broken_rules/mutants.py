"""Which rules are broken, and how they are split into a half for tuning and one held out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from benchmarks.broken_rules.faults import KINDS, Breaker, Fault
from irstep.ir import IrstepError
from irstep.rewrites.audit.subjects import Subject, rule_subject
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.rules.declared import Driving
from irstep.rewrites.tablegen.drr import rule_of
from irstep.rewrites.tablegen.language.values import Record
from irstep.rewrites.tablegen.loading import read_program
from irstep.rewrites.tablegen.vocabulary import Vocabulary
from tests.rewrites.tablegen.real import EIGHT_FILES

HALVES = ("tuning", "held-out")
FILES = (
    *EIGHT_FILES,
    "lite/transforms/optimize_batch_matmul.td",
    "lite/transforms/optimize_broadcast_like_patterns.td",
    "lite/stablehlo/transforms/tflite_legalize_hlo_patterns.td",
    "tensorflow/transforms/optimize.td",
    "quantization/tensorflow/passes/prepare_lifting.td",
)
_SEED, _OF_EACH_KIND = 0, 60
_STUDIED = (
    *("decompose_resource_ops.td:361", "legalize_patterns.td:150", "legalize_patterns.td:606"),
    *("legalize_tf_patterns.td:348", "optimize_patterns.td:1774", "prepare_patterns.td:152"),
)
"""Rules whose misses have shaped the audit. They count as tuning, wherever the seed puts them."""
_DRAWS = {"tuning": "", "held-out": " 1"}
"""Once the misses of the held-out mutants have been studied, it takes another draw of them."""


@dataclass(frozen=True)
class Mutant:
    """Each subject is alone in its rule set."""

    kind: str
    title: str
    right: Subject
    broken: Subject


class RuleFile:
    def __init__(self, path: Path) -> None:
        program = read_program(path)
        self.path, self.vocabulary = path, Vocabulary(program, {}, {})
        self.breaker = Breaker(program.records, self.vocabulary)
        self.rules = [record for record in program.records.values() if record.is_a("Pattern")]

    def subject(self, record: Record) -> Subject:
        rule = rule_of(record, self.vocabulary, Driving(self.vocabulary.traits))
        return rule_subject(rule, Plan((str(self.path),)), [rule])

    def mutant(self, record: Record, fault: Fault) -> Mutant | None:
        """None where TableGen would refuse it, or where it needs a helper that irstep lacks."""
        try:
            right, broken = self.subject(record), self.subject(fault.record)
        except IrstepError:
            return None
        title = f"{self.path.stem}:{record.place.line} {right.name}, {fault.kind}: {fault.what}"
        return None if broken.rule.missing else Mutant(fault.kind, title, right, broken)


rule_file = cache(RuleFile)


def mutants(root: Path, half: str) -> Iterator[Mutant]:
    """The rules that one `def` makes in a loop are in one half, and give one mutant of a kind."""
    families: dict[str, list[tuple[RuleFile, Record]]] = {}
    for file in (rule_file(root / name) for name in FILES):
        for record in file.rules:
            place = f"{Path(record.place.source.name).name}:{record.place.line}"
            key = f"{_SEED} {place}"
            if half == (HALVES[0] if place in _STUDIED else Random(key).choice(HALVES)):
                families.setdefault(key + _DRAWS[half], []).append((file, record))
    for kind in KINDS:
        left = _OF_EACH_KIND
        for key in sorted(families, key=lambda key: Random(f"{key} {kind}").random()):
            rng = Random(f"{kind} {key}")
            file, record = rng.choice(families[key])
            if not left or file.subject(record).rule.missing:
                continue
            faults = [fault for fault in file.breaker.faults(record) if fault.kind == kind]
            if faults and (mutant := file.mutant(record, rng.choice(faults))):
                left -= 1
                yield mutant
