"""The real models and dumps that faults are planted in."""

import enum
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.measure import MODELS, SHARED
from irstep.ir import Module, parse
from irstep.ir.dense import DenseAttr
from irstep.rewrites.replay.dumps.folders import compilations_in
from irstep.rewrites.replay.dumps.states import States
from irstep.rewrites.tablegen.language.cache import cache_folder

CACHE = cache_folder().with_name("planted")
_ROOT = Path(__file__).resolve().parents[2]
_PYTHONS = {"ORACLE": ".oracles", "LITERT": ".oracles-litert", "JAX": ".oracles-jax"}


class Runtime(enum.Enum):
    """What the referee runs a subject on. TensorFlow cannot run MLIR text."""

    INTERPRETER = "Interpreter"
    TFLITE = "TFLite"
    JAXLIB = "jaxlib"


@dataclass(frozen=True)
class Subject:
    """`each` faults of each kind are planted, and each gets up to `runs` runs of the referee.

    `path` is a model or a dump folder; `is_dump` is false where only a folder's last state is
    taken. Integer arguments are below 2, or below their entry in `bounds`. Splat weights of up to
    `reseeded` elements get random values, since with equal weights few faults have an effect.
    """

    name: str
    path: Path
    each: int
    runs: int = 60
    runtime: Runtime = Runtime.INTERPRETER
    is_dump: bool = False
    bounds: Mapping[int, int] = field(default_factory=dict)
    reseeded: float = 0

    def states(self) -> States:
        (compilation,) = compilations_in(sorted(self.path.glob("*/*.mlir")))
        return States(compilation.dumps)

    def model(self) -> Module:
        if self.path.is_dir():
            states = self.states()
            return states.at(len(states.dumps) - 1)
        module = parse(self.path.read_text())
        _reseed(module, self.reseeded)
        return module


def _reseed(module: Module, most: float) -> None:
    random = np.random.default_rng(0)
    for op in module.walk():
        held = op.attributes.get("value")
        if isinstance(held, DenseAttr) and held.type.is_float and 256 < held.type.size <= most:
            shape = held.type.shape
            if len(shape) == 1:
                values = held.array() * random.uniform(0.5, 1.5, shape)
            else:
                # A depthwise filter ends in a 1, and sums over its first two axes.
                summed = shape[:2] if shape[-1] == 1 else shape[:-1]
                values = random.normal(0, math.sqrt(2 / math.prod(summed)), shape)
            op.attributes = {**op.attributes, "value": DenseAttr(held.type, np.float32(values))}


def python_with(tool: str) -> str | None:
    """The Python that `make test-oracles` would use for ORACLE, LITERT or JAX, if it is there."""
    path = os.environ.get(f"IRSTEP_{tool}_PYTHON") or _ROOT / _PYTHONS[tool] / "bin/python"
    return str(path) if Path(path).exists() else None


def _conversion(name: str) -> Path | None:
    """The dump folder of a Keras model, which is converted once."""
    folder, python = CACHE / "conversions" / name, python_with("ORACLE")
    if not folder.exists() and python:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as made:
            script = _ROOT / "tests/oracles/conversions_tensorflow.py"
            subprocess.run([python, script, made, name], check=True, capture_output=True)
            Path(made, name).rename(folder)
    return folder / "dump" if folder.exists() else None


def subjects() -> Iterator[Subject]:
    yield Subject("small_cnn", MODELS / "small_cnn.tf.mlir", 4)
    yield Subject("lstm_while", MODELS / "lstm_while.tf.mlir", 4)
    yield Subject("adagrad", MODELS / "adagrad_train_step.tf.mlir", 5, bounds={0: 50})
    yield Subject("mobilenet", MODELS / "mobilenet_v2.tf.mlir", 2, 12, reseeded=math.inf)
    yield Subject("bert", MODELS / "bert_encoder.tf.mlir", 2, 4, bounds={0: 30522}, reseeded=4096)
    gpt = MODELS / "gpt_fwd.stablehlo.mlir"
    yield Subject("gpt", gpt, 2, 3, Runtime.JAXLIB, bounds={196: 50257})
    yield Subject("converter-dump", SHARED / "dumps/tflite-converter", 2, is_dump=True)
    for name in ("cnn", "transformer", "lstm", "gru", "stateful_lstm"):
        if (dump := _conversion(name)) is None:
            print(f"{name} is left out: it needs TensorFlow, which `make test-oracles` installs")
            continue
        # TFLite has no way to set or read a variable from outside.
        runtime = Runtime.INTERPRETER if name == "stateful_lstm" else Runtime.TFLITE
        yield Subject(name, dump, 3, runtime=runtime)
        yield Subject(f"{name}-dump", dump, 2 if name == "cnn" else 1, is_dump=True)
