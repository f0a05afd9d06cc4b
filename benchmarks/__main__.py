"""Runs every `bench_*` module, or those named: `python -m benchmarks reading`."""

import importlib
import pkgutil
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
            importlib.import_module(f"benchmarks.{module.name}").main()


main()
