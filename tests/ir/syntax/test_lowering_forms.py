"""The forms of the dialects that a lowering passes through, against mlir-opt."""

import re
import shutil
import subprocess

import pytest

from irstep.ir.errors import InputError
from irstep.ir.syntax.forms import form_for
from irstep.ir.syntax.forms.form import FORMS
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from tests.ir.syntax.fuzz import SAMPLES
from tests.ir.syntax.structure import structure

OPT = shutil.which("mlir-opt-22")
needs_opt = pytest.mark.skipif(not OPT, reason="mlir-opt-22 is absent")
SEPARATOR = "\n// -----\n"

MODEL = """
func.func @main(%x: tensor<1x6x6x2xf32>, %w: tensor<4x3x3x2xf32>, %b: tensor<4xf32>,
                %d: tensor<3x3x4x1xf32>) -> (tensor<1x9x9xf32>, tensor<1x9xi32>) {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %s = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %b, %z, %z {WINDOW} : (tensor<1x6x6x2xf32>, tensor<4x3x3x2xf32>, REST
  %1 = tosa.depthwise_conv2d %0, %d, %b, %z, %z {WINDOW} : (IMAGE, tensor<3x3x4x1xf32>, REST
  %2 = tosa.clamp %1 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (IMAGE) -> IMAGE
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>,
    pad = array<i64: 0, 0, 0, 0>} : (IMAGE) -> tensor<1x3x3x4xf32>
  %shape = tosa.const_shape {values = dense<[1, 9, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %q = tosa.reshape %3, %shape : (tensor<1x3x3x4xf32>, !tosa.shape<3>) -> tensor<1x9x4xf32>
  %k = tosa.transpose %q {perms = array<i32: 0, 2, 1>} : (tensor<1x9x4xf32>) -> tensor<1x4x9xf32>
  %4 = tosa.matmul %q, %k, %z, %z
    : (tensor<1x9x4xf32>, tensor<1x4x9xf32>, tensor<1xf32>, tensor<1xf32>) -> SCORES
  %5 = tosa.exp %4 : (SCORES) -> SCORES
  %6 = tosa.reduce_sum %5 {axis = 2 : i32} : (SCORES) -> tensor<1x9x1xf32>
  %7 = tosa.reciprocal %6 : (tensor<1x9x1xf32>) -> tensor<1x9x1xf32>
  %8 = tosa.mul %5, %7, %s : (SCORES, tensor<1x9x1xf32>, tensor<1xi8>) -> SCORES
  %9 = tosa.argmax %8 {axis = 2 : i32} : (SCORES) -> tensor<1x9xi32>
  return %8, %9 : SCORES, tensor<1x9xi32>
}"""
for _word, _text in {
    "REST": "tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> IMAGE",
    "IMAGE": "tensor<1x6x6x4xf32>",
    "SCORES": "tensor<1x9x9xf32>",
    "WINDOW": "acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, "
    "stride = array<i64: 1, 1>",
}.items():
    MODEL = MODEL.replace(_word, _text)

SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.batch_matmul"]} in %root : (!op) -> !op
    %fill = transform.get_producer_of_operand %product[2] : (!op) -> !op
    %tile, %all = transform.structured.tile_using_forall %product tile_sizes [0, 4]
      : (!op) -> (!op, !op)
    %fused:2 = transform.structured.fuse_into_containing_op %fill into %all
      : (!op, !op) -> (!op, !op)
    %inner, %loop = transform.structured.tile_using_for %tile tile_sizes [0, 0, 3]
      : (!op) -> (!op, !op)
    transform.structured.vectorize %inner vector_sizes [1, 4, 3, 4] : !op
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %done = transform.structured.vectorize_children_and_apply_patterns %function : (!op) -> !op
    transform.yield
  }
}""".replace("!op", "!transform.any_op")
TO_LINALG = "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),cse"
BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries}"
TO_LLVM = (
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-vector-to-llvm,"
    "convert-to-llvm,reconcile-unrealized-casts"
)
PIPELINES = {
    "loops": f"linalg-fuse-elementwise-ops,{BUFFERIZE},buffer-deallocation-pipeline,"
    "convert-linalg-to-parallel-loops,canonicalize",
    "affine": f"linalg-generalize-named-ops,linalg-specialize-generic-ops,{BUFFERIZE},"
    "func.func(convert-linalg-to-affine-loops,affine-loop-fusion,affine-loop-tile{tile-size=4},"
    "affine-super-vectorize{virtual-vector-size=4},affine-parallelize,affine-scalrep),"
    "convert-vector-to-scf",
    "vectors": "transform-preload-library{transform-library-paths=SCRIPT},transform-interpreter,"
    f"canonicalize,{BUFFERIZE},scf-forall-to-for,convert-linalg-to-loops,"
    "func.func(lower-vector-multi-reduction,lower-vector-mask),convert-vector-to-scf",
}


def opt(text, *flags):
    return subprocess.run([OPT, *flags], input=text, capture_output=True, text=True, timeout=100)


def generic(texts):
    done = opt(SEPARATOR.join(texts), "--split-input-file", "--mlir-print-op-generic")
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout.split(SEPARATOR)


def assert_agrees(texts):
    """Each text reads as mlir-opt's generic print does, and mlir-opt reads our print alike."""
    modules, expected = list(map(parse, texts)), generic(texts)
    for module, theirs in zip(modules, expected, strict=True):
        assert [str(op.spelling.misfit or op.name) for op in module.walk() if op.opaque] == []
        assert structure(module) == structure(parse(theirs))
    for is_generic in (False, True):
        assert generic([to_text(module, generic=is_generic) for module in modules]) == expected


@pytest.mark.oracle
@needs_opt
@pytest.mark.parametrize("name", PIPELINES)
def test_every_dump_of_a_lowering(name, tmp_path):
    (tmp_path / "script.mlir").write_text(SCRIPT)
    middle = PIPELINES[name].replace("SCRIPT", str(tmp_path / "script.mlir"))
    done = opt(
        MODEL,
        f"--pass-pipeline=builtin.module({TO_LINALG},{middle},{TO_LLVM})",
        *("--mlir-print-ir-after-all", "--mlir-print-ir-after-change"),
        *("--mlir-print-ir-module-scope", "--mlir-disable-threading"),
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert "llvm.func @main" in done.stdout
    dumps = re.split(r"// -----// IR Dump.*", done.stderr)[1:]
    assert_agrees([MODEL, *(dump.partition("<stdin>:")[0] for dump in dumps)])


@pytest.mark.oracle
@needs_opt
def test_the_samples():
    names = ("linalg", "memory", "tosa", "llvm")
    assert_agrees([(SAMPLES / f"{name}.mlir").read_text() for name in names])


def _named_op(name, ranks, elements):
    """`name` on operands of dynamic sizes; a rank of None is a scalar."""
    types = [
        element if rank is None else f"tensor<{'?x' * rank}{element}>"
        for rank, element in zip(ranks, elements, strict=True)
    ]
    values = [f"%a{n}" for n in range(len(types))]
    arguments = ", ".join(map(": ".join, zip(values, types, strict=True)))
    return (
        f"func.func @f({arguments}) {{\n%r = {name} ins({', '.join(values[:-1])} : "
        f"{', '.join(types[:-1])}) outs({values[-1]} : {types[-1]}) -> {types[-1]}\nreturn\n}}"
    )


RANKS = {
    "dot": (1, 1, 0),
    "matvec": (2, 1, 1),
    "vecmat": (1, 2, 1),
    "matmul": (2, 2, 2),
    "mmt4d": (4, 4, 4),
    "batch_reduce_matmul": (3, 3, 2),
    "fill": (None, 2),
    "fill_rng_2d": (None, None, None, 2),
    "select": (1, 1, 1, 1),
}


def _ranks(name):
    """The ranks of a named op's operands, as its name tells them."""
    if name.startswith("quantized_") or name.endswith("_q"):
        x, y, out = _ranks(name.removeprefix("quantized_").removesuffix("_q"))
        return x, y, None, None, out
    words = name.removeprefix("depthwise_").split("_")
    if name in RANKS:
        return RANKS[name]
    if words[0] == "batch":
        return tuple(rank + 1 for rank in RANKS[words[1]])
    if words[0] == "pooling":
        return len(words[1]), len(words[1]) - 2, len(words[1])
    if words[0] == "conv":
        x, y = map(len, words[2:]) if words[2:] else [int(words[1][0])] * 2
        return x, y, x + name.endswith("m")
    is_binary = words[0] in ("add", "sub", "mul", "div", "max", "min", "powf")
    return (1,) * (2 + is_binary)


@pytest.mark.oracle
@needs_opt
def test_every_named_op_of_linalg_in_several_types():
    form_for("linalg.add")
    names = [
        name.removeprefix("linalg.")
        for name, form in FORMS.items()
        if name.startswith("linalg.") and "&arrow&body" in getattr(form, "text", "")
    ]
    texts = []
    for name in set(names) - {"contract", "elementwise"}:
        if "transpose" in name:  # Earlier releases had these.
            continue
        ranks = _ranks(name)
        choices = [("f32", "f32")]
        if len(ranks) > 2 and name != "powf":
            choices += [("i32", "i32")]
        if ranks not in ((1, 1), (1, 1, 1), (1, 1, 1, 1), (None, 2)) or name == "copy":
            choices += [("i8", "i32"), ("i8", "f16"), ("f64", "f32"), ("f16", "f32"), ("f32", "i8")]
        if name in ("add", "mul", "matmul"):
            choices += [("i1", "i1"), ("complex<f32>", "complex<f32>")]
        for given, out in choices[name == "div_unsigned" :]:
            if "unsigned" in name and "f" in given + out:
                continue
            elements = [*[given] * (len(ranks) - 1), out]
            if name == "select":
                elements[0] = "i1"
            if name == "fill_rng_2d":
                elements[:3] = "f64", "f64", "i32"
            texts.append(_named_op(f"linalg.{name}", ranks, elements))
    assert len(names) > 80
    assert_agrees(texts)


def test_a_mask_yields_the_results_of_its_op():
    module = parse(
        "func.func @f(%k: vector<4xi1>, %v: vector<4xf32>) {\n%0 = vector.mask %k "
        "{ vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32\nreturn\n}"
    )
    reduction, end = module.function().body.first.body
    assert (end.name, end.operands) == ("vector.yield", reduction.results)


def _in_function(*lines):
    arguments = "%m: memref<4x4xf32>, %v: vector<4xf32>, %i: index, %j: index, %p: !llvm.ptr"
    return parse("\n".join([f"func.func @f({arguments}) {{", *lines, "return", "}"]), "f.mlir")


def test_subscripts_that_differ_only_in_their_names():
    lines = [f"%{n} = affine.load %m[%i, %{x}] : memref<4x4xf32>" for n, x in enumerate("jij")]
    loads = list(_in_function(*lines).function().body)[:3]
    assert [len(load.operands) for load in loads] == [3, 2, 3]


@pytest.mark.parametrize(
    "line",
    [
        "%0 = vector.extract %v[0] : vector<4xf32>",
        "%0 = bufferization.to_tensor %m : memref<4x4xf32>",
        "%0 = llvm.load %p atomic monotonic {alignment = 4 : i64} : !llvm.ptr -> f32",
        "llvm.call %p() : !llvm.ptr, () -> ()",
        "linalg.exp ins(%m, %m, %m : memref<4x4xf32>, memref<4x4xf32>, memref<4x4xf32>)",
    ],
)
def test_what_a_form_does_not_cover_is_opaque(line):
    module = _in_function(line)
    assert module.function().body.first.opaque
    assert line in to_text(module)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%0 = affine.load %m[%i +, 0] : memref<4x4xf32>", "2:21: error: expected affine"),
        ("%0 = affine.apply affine_map<(d) -> (d)>(%i, %j)", "takes 1 dimensions and 0 symbols"),
        ("%0 = memref.load %m[%i, %k] : memref<4x4xf32>", "%k is not defined"),
        ("%0 = memref.alloc() : memref<4xf32, strided<[1, 1]>>", "rank 1 cannot have the layout"),
        ("linalg.copy ins(%m : memref<4x4xf32>) outs(%m memref<4x4xf32>)", "expected ':'"),
    ],
)
def test_a_typo_is_an_error(line, message):
    with pytest.raises(InputError, match=re.escape(message)):
        _in_function(line)
