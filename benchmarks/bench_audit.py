"""Audits TensorFlow's eight rule files, and four breaks of its depthwise multiply fusion."""

import json
import resource
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.measure import IRSTEP, report, tensorflow_rules
from tests.rewrites.audit.breaks import BREAKS, FUSION, broken_file
from tests.rewrites.tablegen.real import EIGHT_FILES


def audited(*words: object) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        command = [IRSTEP, "audit", *map(str, words), "--json", "-o", folder]
        return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["rules"]


def main() -> None:
    if (root := tensorflow_rules()) is None:
        return
    found = 0
    for name in BREAKS:
        with tempfile.TemporaryDirectory() as folder:
            path = broken_file(root, name, Path(folder))
            (rule,) = audited(path, "-I", root.parents[2], "--rule", FUSION)
        print(f"{name}: {rule['verdict']} after {rule['fired']} programs")
        found += rule["reproducer"] is not None
    report("breaks found", found, str(len(BREAKS)), found == len(BREAKS))

    start, before, rules = time.perf_counter(), _cpu_minutes(), []
    for name in EIGHT_FILES:
        rules += (own := audited(root / name))
        print(
            f"{sum(bool(rule['fired']) for rule in own):4} of {len(own):4} fire  {name}", flush=True
        )
    fired, cpu = sum(bool(rule["fired"]) for rule in rules), _cpu_minutes() - before
    verdicts = Counter(rule["verdict"] for rule in rules).most_common()
    tally = ", ".join(f"{count} {word}" for word, count in verdicts)
    report(f"patterns that fire, of {len(rules)}", fired, "at least 600", fired >= 600, tally)
    wall = f"{(time.perf_counter() - start) / 60:.1f} on the clock"
    report("CPU minutes", cpu, "at most 20, which is 10 on two cores", cpu <= 20, wall)


def _cpu_minutes() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) / 60
