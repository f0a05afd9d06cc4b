"""Files as people save them, files of other kinds, parts and templates."""

import gzip
import io

import pytest

from irstep.ir import files
from irstep.ir.errors import InputError, IrstepError, Source
from irstep.ir.syntax import loading
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse, read_parts

CLEAN = (
    'func.func @"caf\\C3\\A9"(%x: f32) -> f32 {\n  %0 = math.exp %x : f32\n  return %0 : f32\n}\n'
)
TYPED = CLEAN.replace("\\C3\\A9", "é")
SAVED = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "colours": lambda text: text.replace("%0", "\x1b[1;32m%0\x1b[0m\x1b[K").encode(),
    "fence": lambda text: f"It fails:\n```sh\nls\n```\n```mlir\n{text}```\nWhy?".encode(),
}


@pytest.fixture
def load(tmp_path):
    def write_and_read(data, name="модель.mlir"):
        (tmp_path / name).write_bytes(data)
        return read_source(tmp_path / name)

    return write_and_read


@pytest.mark.parametrize("way", SAVED)
def test_gives_the_clean_result_and_the_files_own_lines(load, way):
    (part,) = read_parts(load(SAVED[way](TYPED)))
    assert to_text(part.module) == CLEAN
    (broken,) = read_parts(load(SAVED[way](TYPED.replace("exp %x", "exp %y"))))
    assert broken.error.line == (7 if way == "fence" else 2)


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read_source("-") == Source("<stdin>", CLEAN)


def test_each_fence_is_a_part(load):
    parts = read_parts(load(f"Before\n```\n{CLEAN}```\nAfter\n~~~\n{CLEAN}".encode()))
    assert [to_text(part.module) for part in parts] == [CLEAN, CLEAN]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "a binary file"),
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "gzip file that is cut short"),
        (b"\x1f\x8b" + b"?" * 30, "damaged gzip"),
    ],
)
def test_other_files_are_told_what_to_do(load, data, message):
    with pytest.raises(IrstepError, match=message):
        load(data)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "sparse.mlir").open("wb") as file:
        file.truncate(loading.TEXT_LIMIT.size + 1)
    with pytest.raises(IrstepError, match="limit of 2 GiB"):
        read_source(tmp_path / "sparse.mlir")


def test_the_limit_holds_after_unzipping(load, monkeypatch):
    monkeypatch.setattr(loading, "TEXT_LIMIT", files.Limit(1000, "holds more than the limit"))
    monkeypatch.setattr(files, "_KEPT_WHILE_COUNTING", 100)
    assert load(gzip.compress(b"/" * 1000)).text == "/" * 1000
    with pytest.raises(IrstepError, match="more than the limit"):
        load(gzip.compress(b"/" * 1001))


def test_a_broken_part_does_not_lose_the_others():
    text = "// -----\n".join([CLEAN, "module {\n", "// nothing\n", CLEAN])
    good, broken, blank, last = read_parts(Source("parts.mlir", text))
    assert to_text(good.module) == to_text(last.module) == CLEAN
    assert (broken.line, broken.error.line, last.line) == (6, 6, 10)
    assert [op.name for op in blank.module.walk()] == ["builtin.module"]


def test_separators_within_one_module_are_comments():
    text = f"module {{\n{CLEAN}// -----\n{CLEAN.replace('caf', 'th')}}}"
    (part,) = read_parts(Source("whole.mlir", text))
    assert len(part.module.functions) == 2


LIBRARY = """module {
  // ${in_a_comment}
  for op in ["Conv2D", "BatchMatMul"] {
    parameters[
      {"ops": ["${op}"], "type": "i8"},
      {"ops": ["${op}", "BiasAdd", "Relu6"], "type": "f32"},
    ]
    func.func @GenerateQuantizedFunctionName(${ops}, "${type}")(%x: ${type})
        attributes {ops = ${ops}, f = @GenerateImplFunctionName(${op})} {
      "my.use"(%x) {T = "tfdtype$DT_QINT8"} : (${type}) -> ()
      return
    }
  } // end for
  func.func private @after()
}
"""


def test_templates_are_expanded():
    module = parse(LIBRARY)
    assert [(op.symbol, op.attr("f")) for op in module.functions] == [
        ("quantized_conv2d_fn", "internal_conv2d_fn"),
        ("quantized_conv2d_with_bias_and_relu6_float_output_fn", "internal_conv2d_fn"),
        ("quantized_batch_matmul_fn", "internal_batch_matmul_fn"),
        ("quantized_batch_matmul_with_bias_and_relu6_float_output_fn", "internal_batch_matmul_fn"),
    ]
    assert module.functions[1].attr("ops") == ("Conv2D", "BiasAdd", "Relu6")
    assert [module.line_of(op) for op in module.op.children()] == [8, 8, 8, 8, 14]


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("(${type}) ->", "(${typo}) ->", 10, "no template gives a value"),
        ("(${type}) ->", "(i8) ->", 10, "line 8 defines it as f32"),
        ('"i8"},', '"i8"', 4, "expected a list"),
    ],
)
def test_template_errors_have_the_files_own_lines(old, new, line, message):
    with pytest.raises(InputError, match=message) as caught:
        parse(LIBRARY.replace(old, new))
    assert caught.value.line == line
