"""Reading: against xDSL and mlir-opt, how it scales, and a file of weights."""

import gzip
import importlib.util
import re
import shutil
import tempfile
from pathlib import Path

from benchmarks.measure import IRSTEP, MODELS, best_of, process, report
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse, read_parts

_WEIGHTS, _WEIGHT_SIZE = 25, 1 << 20


def against_xdsl(text: str) -> None:
    if importlib.util.find_spec("xdsl") is None:
        print("skipped: the comparison with xDSL needs `pip install xdsl`")
        return
    from xdsl.context import Context
    from xdsl.dialects.builtin import Builtin
    from xdsl.dialects.func import Func
    from xdsl.parser import Parser

    # xDSL refuses location aliases that are defined after their use, so it gets less to read.
    bare = re.sub(r"(?m)^#loc.*\n", "", text)
    bare = re.sub(r' loc\((?:"[^"]*"|[^()"]|\([^()]*\))*\)', "", bare)
    context = Context(allow_unregistered=True)
    context.load_dialect(Builtin)
    context.load_dialect(Func)
    theirs = best_of(1, lambda: Parser(context, bare).parse_module())
    ours = best_of(3, lambda: parse(text))
    detail = f"{ours:.2f} s against {theirs:.1f} s"
    report("times faster than xDSL, 17k ops", theirs / ours, "20", theirs / ours >= 20, detail)


def against_mlir_opt(path: Path) -> None:
    ours = process([IRSTEP, "info", path])
    report("MB for `info`, 100k ops", ours.megabytes, "under 400", ours.megabytes < 400)
    tool = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if tool is None:
        print("skipped: the comparison with mlir-opt needs mlir-opt-22 or mlir-opt on PATH")
        return
    theirs = process([tool, "--allow-unregistered-dialect", path])
    ratio, detail = (
        ours.seconds / theirs.seconds,
        f"{ours.seconds:.2f} s against {theirs.seconds:.2f} s",
    )
    report("`info` over mlir-opt, 100k ops", ratio, "at most 4", ratio <= 4, detail)


def scaling(small: str, large: str) -> None:
    def per_op(text: str) -> float:
        return best_of(3, lambda: parse(text)) / sum(1 for _ in parse(text).walk())

    few, many = per_op(small), per_op(large)
    detail = f"{many * 1e6:.1f} against {few * 1e6:.1f} µs"
    report("time for each op, 100k over 17k", many / few, "at most 1.3", many / few <= 1.3, detail)


def weights(path: Path) -> None:
    type_ = f"tensor<{_WEIGHT_SIZE}xf32>"
    with path.open("w") as file:
        for index in range(_WEIGHTS):
            digits = f"{index:08X}" * _WEIGHT_SIZE
            file.write(f'%{index} = arith.constant dense<"0x{digits}"> : {type_}\n')
    plain = best_of(3, path.read_text)
    ours = best_of(3, lambda: read_parts(read_source(path)))
    what = f"opening {path.stat().st_size >> 20} MB of hex over read_text"
    report(
        what, ours / plain, "at most 3", ours <= 3 * plain, f"{ours:.2f} s against {plain:.2f} s"
    )


def main() -> None:
    small = (MODELS / "gpt_train.generic.mlir").read_text()
    custom = gzip.decompress((MODELS / "gpt_train_100k.stablehlo.mlir.gz").read_bytes()).decode()
    large = to_text(parse(custom), generic=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        path.write_text(large)
        against_mlir_opt(path)
        weights(path)
    scaling(small, large)
    against_xdsl(small)
