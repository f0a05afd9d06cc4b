"""Counts the runnable patterns of the `.td` files in source trees, besides the eight that were
compared with the real passes: `python -m benchmarks.count_patterns ROOT...`."""

import re
import sys
from pathlib import Path

from irstep.ir import IrstepError
from irstep.rewrites import load_rules
from irstep.rewrites.rules.options import RuleOptions
from tests.rewrites.tablegen.real import EIGHT_FILES


def main(roots: list[Path]) -> None:
    # XLA's files include each other from their own roots.
    inner = ("", "third_party/xla", "third_party/xla/xla/mlir_hlo")
    options = RuleOptions(
        include_dirs=tuple(str(r / i) for r in roots for i in inner if (r / i).is_dir())
    )
    compared = tuple(f"tensorflow/compiler/mlir/{name}" for name in EIGHT_FILES)
    loaded = failed = patterns = runnable = 0
    for path in (path for root in roots for path in sorted(root.rglob("*.td"))):
        has_patterns = re.search(rb"\b(Pat|Pattern)\s*<", path.read_bytes())
        if not has_patterns or path.as_posix().endswith(compared):
            continue
        try:
            rules = load_rules(str(path), options)
        except IrstepError as error:
            failed += 1
            print(f"{path} does not load: {error}")
            continue
        able = sum(not rule.missing for rule in rules)
        loaded, patterns, runnable = loaded + 1, patterns + len(rules), runnable + able
        print(f"{able:4} of {len(rules):4}  {path}", flush=True)
    print(
        f"{loaded} of {loaded + failed} files load; {runnable} of {patterns} patterns are runnable"
    )


if __name__ == "__main__":
    main([Path(root) for root in sys.argv[1:]] or sys.exit(__doc__))
