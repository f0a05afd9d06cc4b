"""Real models and the public corpus. The slowest checks run with the oracles."""

import re
import shutil
import subprocess
from functools import cache

import pytest

from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse, read_parts
from tests.ir.syntax import corpus
from tests.ir.syntax.fuzz import SAMPLES
from tests.ir.syntax.structure import structure
from tests.support import SHARED, needs_shared

MODELS = SHARED / "models"
MLIR_OPT = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")

needs_mlir_opt = pytest.mark.skipif(MLIR_OPT is None, reason="mlir-opt is not on PATH")


@cache
def model(name):
    (part,) = read_parts(read_source(MODELS / name))
    assert part.error is None
    return part.module


def complaints(texts):
    command = [MLIR_OPT, "--allow-unregistered-dialect", "--split-input-file"]
    text = "// -----\n".join(texts).encode(errors="surrogateescape")
    errors = subprocess.run(command, input=text, capture_output=True, timeout=600).stderr
    return [line for line in errors.decode(errors="replace").split("\n") if ": error: " in line]


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.name, marks=[pytest.mark.oracle] if path.suffix == ".gz" else [])
        for path in sorted(MODELS.glob("*.mlir*"))
    ],
)
def test_models_have_the_op_count_that_mlir_gives(name):
    table = (MODELS / "README.md").read_text()
    count = re.search(rf"^\| `{re.escape(name)}` .*?\| ([\d,]+) \|", table, re.MULTILINE).group(1)
    module = model(name)
    assert sum(1 for _ in module.walk()) == int(count.replace(",", ""))
    assert not any(op.opaque for op in module.walk())
    if not name.endswith((".gz", ".generic.mlir")):
        assert to_text(module).strip() == (MODELS / name).read_text().strip()


@needs_shared
def test_custom_and_generic_gpt_are_the_same():
    custom, generic = (model(f"gpt_train.{form}.mlir") for form in ("stablehlo", "generic"))
    assert structure(custom) == structure(generic)


@needs_shared
def test_a_sample_of_the_corpus_round_trips():
    small = [path for path in corpus.FILES if path.stat().st_size < 30_000]
    assert len(list(filter(None, map(corpus.fault, small[::25])))) <= 1


@needs_shared
@pytest.mark.oracle
def test_the_corpus_round_trips():
    assert len(list(filter(None, map(corpus.fault, corpus.FILES)))) <= len(corpus.FILES) // 100


@needs_mlir_opt
@pytest.mark.oracle
def test_mlir_opt_accepts_the_generic_samples():
    paths = [path for path in SAMPLES.glob("*.mlir") if path.stem != "opaque"]
    assert complaints(to_text(parse(path.read_text()), generic=True) for path in paths) == []


@needs_shared
@needs_mlir_opt
@pytest.mark.oracle
def test_mlir_opt_accepts_the_generic_models():
    names = [path.name for path in MODELS.glob("*.mlir")]
    assert complaints(to_text(model(name), generic=True) for name in names) == []
