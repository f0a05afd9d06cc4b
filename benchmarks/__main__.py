"""Runs every `bench_*` module, or those named: `python -m benchmarks reading`."""

import pkgutil
import subprocess
import sys

import benchmarks
from benchmarks.measure import MODELS


def main() -> None:
    if not MODELS.is_dir():
        sys.exit("the benchmarks need the models in ../shared")
    for module in pkgutil.iter_modules(benchmarks.__path__):
        name = module.name.removeprefix("bench_")
        if name != module.name and (name in sys.argv[1:] or not sys.argv[1:]):
            print(f"\n== {name}", flush=True)
            # Each in a process of its own: the heap that one leaves would slow the next.
            code = f"from benchmarks.{module.name} import main; main()"
            subprocess.run([sys.executable, "-c", code], check=True)


main()
