"""Lowerings from tosa as mlir-opt runs them. A step is a pass, or a script of transform ops."""

import subprocess
from dataclasses import dataclass

from tests.oracles.mlir_runner import OPT

ANY = "!transform.any_op"


@dataclass(frozen=True)
class Script:
    text: str


def each(names, action):
    """`action` has each op with one of `names` as `%op`."""
    quoted = ", ".join(f'"{name}"' for name in names.split())
    return Script(f"""
      %ops = transform.structured.match ops{{[{quoted}]}} in %root : ({ANY}) -> {ANY}
      transform.foreach %ops : {ANY} {{
      ^bb0(%op: {ANY}):
        {action}
      }}""")


def _loops(sizes):
    count = 1 + sum(map(bool, sizes))
    return f"%r:{count}", f"({ANY}) -> ({', '.join([ANY] * count)})"


def tile(names, *sizes):
    results, types = _loops(sizes)
    action = f"transform.structured.tile_using_for %op tile_sizes {list(sizes)}"
    return each(names, f"{results} = {action} : {types}")


def tile_and_fuse(names, *sizes):
    results, types = _loops(sizes)
    return each(
        names, f"{results} = transform.structured.fuse %op tile_sizes {list(sizes)} : {types}"
    )


def tile_in_parallel(names, *sizes):
    action = f"transform.structured.tile_using_forall %op tile_sizes {list(sizes)}"
    return each(names, f"%r:2 = {action} : ({ANY}) -> ({ANY}, {ANY})")


def pack(names, *sizes):
    action = f"transform.structured.pack %op packed_sizes = {list(sizes)}"
    return each(names, f"%r = {action} : ({ANY}) -> {ANY}")


def patterns(*names):
    listed = "\n".join(f"transform.apply_patterns.{name}" for name in names)
    return each("func.func", f"transform.apply_patterns to %op {{ {listed} }} : {ANY}")


VECTORIZE = each(
    "func.func",
    f"%r = transform.structured.vectorize_children_and_apply_patterns %op : ({ANY}) -> {ANY}",
)
MATMUL, CONV = "linalg.batch_matmul", "linalg.conv_2d_nhwc_fhwc"
TO_LINALG = [
    *(f"func.func(tosa-to-{name})" for name in ("linalg-named", "linalg", "arith", "tensor")),
    "canonicalize",
]
CLEAN = ["canonicalize", "cse"]
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map}"
)
TILED = [
    *TO_LINALG,
    tile_and_fuse(CONV, 0, 4, 3),
    tile(MATMUL, 0, 4, 2, 3),
    "linalg-fuse-elementwise-ops",
    *CLEAN,
    BUFFERIZE,
    "buffer-results-to-out-params{modify-public-functions}",
    "convert-linalg-to-loops",
    "fold-memref-alias-ops",
    "lower-affine",
    "convert-scf-to-cf",
]
PACKED = [
    *TO_LINALG,
    tile_in_parallel(CONV, 0, 2, 4),
    pack(MATMUL, 0, 2, 2, 2),
    *CLEAN,
]
VECTORIZED = [
    *TO_LINALG,
    VECTORIZE,
    patterns("vector.lower_contraction", "vector.transfer_permutation_patterns"),
    *CLEAN,
    BUFFERIZE,
    "convert-vector-to-scf",
    "convert-linalg-to-affine-loops",
]


def command(folder, model, steps):
    """mlir-opt's command line, whose files are written into `folder`."""
    source, library = folder / "model.mlir", folder / "scripts.mlir"
    passes, sequences = [f"transform-preload-library{{transform-library-paths={library}}}"], []
    for number, step in enumerate(steps):
        if isinstance(step, Script):
            head = f"transform.named_sequence @step{number}(%root: {ANY} {{transform.readonly}})"
            sequences.append(f"{head} {{ {step.text}\n transform.yield }}")
            passes.append(f"transform-interpreter{{entry-point=step{number}}}")
        else:
            passes.append(step)
    source.write_text(model)
    body = "\n".join(sequences)
    library.write_text(f"module attributes {{transform.with_named_sequence}} {{ {body} }}")
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    return [OPT, str(source), pipeline, "-o", str(folder / "lowered.mlir")]


def _run(words):
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, [line for line in done.stderr.splitlines() if "error" in line]
    return done.stderr


def lowered(folder, model, steps):
    """With each map written where it is used."""
    _run([*command(folder, model, steps), "--mlir-print-local-scope"])
    return (folder / "lowered.mlir").read_text()


def log_of(folder, model, steps):
    dumps = ["--mlir-disable-threading", "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"]
    (folder / "passes.log").write_text(_run([*command(folder, model, steps), *dumps]))
    return folder / "passes.log"
