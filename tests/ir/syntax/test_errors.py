"""Bad text gives an error that points at the place and names the cause."""

import random

import pytest

from irstep.ir.errors import InputError
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from tests.ir.syntax.fuzz import SAMPLES, check, mutate


def error_of(text):
    with pytest.raises(InputError) as caught:
        parse(text)
    return caught.value


def constant(literal, type_):
    return f"%0 = arith.constant ‸dense<{literal}> : tensor<{type_}>"


# ‸ marks where the error points.
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%0 = stablehlo.abs ‸%y : tensor<f32>", "%y is not defined"),
        ("%0 = stablehlo.abs ‸%x : tensor<f64>", "line 1 defines it as tensor<f32>"),
        ("%0 = stablehlo.add %x ‸%x : tensor<f32>", "expected ','"),
        ("%0 = stablehlo.abs %x : (tensor<f32>) ‸tensor<f32>", "expected '->'"),
        ("%0 = stablehlo.abs %x : tensor<‸f3>", "expected a type"),
        ("%0 = stablehlo.transpose %x, ‸dim = [] : (tensor<f32>) -> tensor<f32>", "'dims'"),
        ("%0 = stablehlo.compare ‸GTE, %x, %x : (f32, f32) -> i1", "one of EQ, NE"),
        ("%0 = stablehlo.add %x, ‸x : tensor<f32>", "expected a value"),
        ("%0 = stablehlo.abs ‸x : tensor<f32>", "expected a value"),
        ("%0 = stablehlo.add %x ‸: tensor<f32>", "expected ','"),
        ("%0 = stablehlo.abs %x ‸tensor<f32>", "expected ':'"),
        ("%0 = stablehlo.abs %x : tensor<f32>‸, tensor<f32>", "the end of stablehlo.abs"),
        ("%0 = arith.negf %x ‸fastmth<fast> : tensor<f32>", "expected ':'"),
        ("%0 = tensor.cast %x : tensor<f32> ‸too tensor<*xf32>", "expected 'to'"),
        ("%0 = call ‸f(%x) : (tensor<f32>) -> f32", "found 'f'"),
        ("func.func ‸privat @g()", "expected a symbol"),
        ("scf.execute_region { %0 = stablehlo.add %x ‸%x : tensor<f32> }", "expected ','"),
        ("‸%0:2 = stablehlo.abs %x : tensor<f32>", "has 1 results, but 2 are named"),
        ("‸%x = stablehlo.abs %x : tensor<f32>", "already defined on line 1"),
        ('‸"a.b"(%x) : () -> ()', "has 1 operands, but its type lists 0"),
        ('"a.b"() {n = 1, ‸n = 2} : () -> ()', "given twice"),
        ('"a.b"() {n = ‸300 : i8} : () -> ()', "300 does not fit i8"),
        ('"a.b"() {n = ‸#nowhere} : () -> ()', "alias #nowhere is not defined"),
        ('"a.b"() {s = ‸"\\q"} : () -> ()', "unknown escape"),
        ("%0 = stablehlo.iota dim = ‸99999999999999999999 : tensor<2xi8>", "does not fit i64"),
        ("cf.br ‸^gone", "^gone is not defined"),
        ("‸retrun", "expected an op"),
        ("my.op (%x‸]", "closes nothing"),
        (constant("[1, 2]", "3xi32"), "has 2 elements, but tensor<3xi32> has 3"),
        (constant("[[1, 2, 3], [4]]", "2x2xi32"), "do not give the shape"),
        (constant("[1, 2.5]", "2xi32"), "'2.5' is not a value of type i32"),
        (constant("[1.0, nan]", "2xf32"), "'nan' is not a value"),
        (constant("-1", "ui8"), "-1 does not fit ui8"),
        (constant("1", "?xi32"), "static shape"),
        (constant('"0x0000803F00"', "2xf32"), "has 5 bytes, but tensor<2xf32> takes 8"),
        (constant('"0x0000803G"', "f32"), "hex digits"),
        pytest.param(constant(f'"0x{"00" * 99999}"', "9xi8"), "has 99999 bytes", id="long hex"),
        pytest.param(constant([1] * 99999, "9xi8"), "has 99999 elements", id="long list"),
    ],
)
def test_located(line, message):
    error = error_of(f"func.func @f(%x: tensor<f32>) {{\n{line.replace('‸', '')}\nreturn\n}}")
    assert message in error.message
    assert (error.line, error.column) == (2, line.index("‸") + 1)


def test_every_cut_says_where_the_text_ends_and_what_is_open():
    text = (
        'func.func @f(%x: tensor<f32>) {\n  %0 = stablehlo.abs %x : tensor<f32> loc("a")\n'
        '  %1 = "a.b"(%0) {s = "text", n = [1]} : (tensor<f32>) -> i1\n  return\n}'
    )
    for end in range(text.index("{") + 1, len(text)):
        cut = text[:end]
        error = error_of(cut)
        assert error.message.startswith("the text ends here")
        assert "func.func" in error.message
        assert error.offset == len(cut.rstrip())


NESTINGS = {
    "regions": lambda n: '"a.b"() ({' * n + "}) : () -> ()" * n,
    "custom regions": lambda n: "%c = a.b\n" + "scf.if %c {\n" * n + "}" * n,
    "opaque regions": lambda n: "a.b {\na.c %n\n" * n + "}\n" * n + "%n = a.n",
    "lists": lambda n: '"a.b"() {a = ' + "[" * (n - 1) + "]" * (n - 1) + "} : () -> ()",
    "types": lambda n: '%0 = "a.b"() : () -> ' + "tuple<" * n + ">" * n,
    "aliases": lambda n: "#a0 = []\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(n)),
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_is_limited_to_200(kind):
    printed = to_text(parse(NESTINGS[kind](200)))
    assert to_text(parse(printed)) == printed
    for depth in (201, 5000):
        assert "limit of 200" in error_of(NESTINGS[kind](depth)).message


def test_a_long_chain_does_not_recurse():
    links = "".join(f"%{i + 1} = arith.negf %{i} : f32\n" for i in range(6000))
    text = f"%0 = arith.constant 1.0 : f32\n{links}"
    assert to_text(parse(text)) == text


@pytest.mark.parametrize("name", ["core", "stablehlo", "tensorflow", "opaque", "terms"])
def test_mutated_text_gives_a_module_or_a_located_error(name):
    text, chance = (SAMPLES / f"{name}.mlir").read_text(), random.Random(0)
    assert {check(mutate(text, chance)) for _ in range(40)} == {True, False}
