"""Any op that is shaped like a function is one, with its calls and returns."""

import numpy as np
import pytest

from irstep.ir.errors import InputError
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.ir.verifier import verify

TEXT = """\
D.FUNC @twice(%x: f32) -> f32 {
  %0 = arith.addf %x, %x : f32
  D.return %0 : f32
}
D.FUNC @main(%x: f32) -> f32 {
  %0 = D.call @twice(%x) : (f32) -> f32
  D.return %0 : f32
}
"""


def text_of(name):
    return TEXT.replace("D.FUNC", name).replace("D.", name.partition(".")[0] + ".")


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("name", ["util.func", "llvm.func", "tt.func", "my.func", "my.kernel"])
def test_it_is_read_printed_and_run(name, generic):
    assert to_text(parse(text_of(name))) == text_of(name)
    module = parse(to_text(parse(text_of(name)), generic=generic))
    assert [function.symbol for function in module.functions] == ["twice", "main"]
    assert verify(module) == []
    assert Interpreter().run(module.function(), [np.array(3, np.float32)]) == [6]


def test_a_terminator_of_any_name_returns_what_the_signature_says():
    text = to_text(parse(text_of("my.proc")), generic=True).replace("my.return", "my.done")
    assert parse(text).function().body.last.role == "func.return"
    text = text.replace("(f32) -> f32, sym", "(f32) -> !my.future, sym")
    assert parse(text).function().body.last.role == "my.done"


def test_a_wrong_return_is_an_error():
    with pytest.raises(InputError, match=r"this returns \(f32\), but @twice declares \(f64\)"):
        parse(text_of("util.func").replace("-> f32", "-> f64", 1))


def test_a_kernel_in_a_gpu_module():
    text = """\
gpu.module @kernels {
  gpu.func @fill(%x: f32) workgroup(%shared: memref<4xf32, 3>) kernel {
    gpu.return
  }
}
"""
    module = parse(text)
    assert (module.function().symbol, to_text(module)) == ("fill", text)


def test_a_declaration_keeps_its_names():
    assert to_text(parse("util.func private @f(%x: f32)\n")) == "util.func private @f(%x: f32)\n"


def test_a_result_that_is_tied_to_an_argument():
    function = parse("util.func @f(%n: i1, %x: f32) -> %x {\n util.return %x : f32\n}").function()
    assert (str(function.attr("function_type")), function.attr("tied_operands")) == (
        "(i1, f32) -> f32",
        (1,),
    )


@pytest.mark.parametrize(
    "text",
    [
        'spirv.func @f(%x: f32) "None" {\n  spirv.Return\n}\n',
        "hw.module @m(in %a: i1) {\n  hw.output\n}\n",
        "llvm.func @printf(!llvm.ptr, ...) -> i32\n",
    ],
)
def test_another_syntax_stays_opaque(text):
    module = parse(text)
    assert (module.op.body.first.opaque, to_text(module)) == (True, text)
