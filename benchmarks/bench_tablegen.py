"""Loading TensorFlow's largest rule file: cold, from the cache, and after an edit."""

import itertools
import os
import tempfile
from pathlib import Path

from benchmarks.measure import IRSTEP, best_of, process, report, tensorflow_rules
from irstep.rewrites import load_rules
from irstep.rewrites.rules.options import RuleOptions

_RULES = "lite/transforms/optimize_patterns.td"


def main() -> None:
    if (root := tensorflow_rules()) is None:
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        command = [IRSTEP, "rules", root / _RULES]
        cold, cached = process(command, runs=1).seconds, process(command).seconds
        report("listing 282 rules, empty cache, seconds", cold, "at most 10", cold <= 10)
        report("listing 282 rules, cached, seconds", cached, "at most 2", cached <= 2)

        copy, text, edits = (
            Path(folder, "edited.td"),
            (root / _RULES).read_text(),
            itertools.count(2),
        )

        def edit_and_load() -> None:
            copy.write_text(text.replace('"1e-3"', f'"{next(edits)}e-3"', 1))
            load_rules(str(copy), RuleOptions(include_dirs=(str(root.parents[2]),)))

        again = best_of(4, edit_and_load)
        report("loading them again after an edit, seconds", again, "at most 1", again <= 1)
        del os.environ["XDG_CACHE_HOME"]
