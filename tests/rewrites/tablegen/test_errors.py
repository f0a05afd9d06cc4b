"""What is wrong in a .td file is told at its place."""

import random

import pytest

from irstep.ir import IrstepError
from tests.support import ROOT

NEG = "(TF_NegOp $x)"
# ‸ marks where the error has to point.
CASES = {
    f"def A : Pat<{NEG}, {NEG}>\n‸def B;": "expected ';' or '{', found 'def'",
    f"def A : Pat<{NEG} ‸{NEG}>;": "found '('",
    "def A : Pat<(TF_NegOp $x‸": "the end of the file",
    'def A : Pat<‸"open>;': "not closed on its line",
    "def A { code c = ‸[{ open; }": "not closed by }]",
    "\n‸/* open /* */": "not closed by */",
    "‸#ifdef A\ndef B;": "has no #endif",
    "def B;\n‸#endif": "has no #ifdef",
    '\ninclude ‸"absent.td"': "cannot find absent.td",
    'include ‸"mlir/IR/OpBaze.td"': "-I DIR",
    'include ‸"rules.td"': "rules.td → rules.td",
    "def A;\n‸def A;": "already defined at rules.td:1",
    f"def : ‸Patt<{NEG}, {NEG}>;": "did you mean Pat?",
    "defm : ‸Absent<1>;": "no multiclass Absent",
    f"def : ‸Pat<{NEG}>;": "needs its argument result",
    f"def : Pat<‸1, {NEG}>;": "needs to be a dag",
    f"def : Pat<(‸TF_NgeOp $x), {NEG}>;": "did you mean TF_NegOp?",
    f"def : Pat<(‸F32 $x), {NEG}>;": "F32 is not an op",
    f"def : Pat<{NEG},\n  (TF_AbsOp ‸$y)>;": "$y is not bound",
    f"def : Pat<{NEG}, {NEG}, [(AnyTensor ‸$z)]>;": "$z is not bound",
    "def : Pat<(TF_NegOp:$r $x), (TF_AbsOp ‸$r__1)>;": "$r has 1 results",
    f"def : Pat<(‸TF_MatMulOp $x, $y), {NEG}>;": "6 arguments (a, b, transpose_a,",
    f"def : Pat<{NEG}, (‸TF_AddV2Op $x)>;": "but is given 1",
    f"def : Pat<(TF_NegOp ‸I32Attr:$x), {NEG}>;": "for an attribute, not an operand",
    f"def : Pat<(TF_CastOp $x, ‸F32Tensor:$t), {NEG}>;": "Truncate is an attribute",
    f"def : Pat<(TF_NegOp (‸variadic $x)), {NEG}>;": "not variadic",
    f"def : Pat<(TF_CastOp (‸either $x, $y)), {NEG}>;": "two plain operands",
    f"def : Pat<(TF_TopKV2Op $x, $k, $s), (‸{NEG[1:]}>;": "2 results, but this replaces 1",
    f'def : Pat<{NEG}, (‸NativeCodeCall<"$1"> $x)>;': "uses $1, but is given 1",
    f'def : Pat<{NEG}, {NEG}, [], [], (‸addBenefit "a")>;': "(addBenefit N)",
    "foreach i = [‸!div(1, 0)] in def A;": "division by zero",
    "foreach i = ‸!range(1, 99999999999) in def A;": "over the limit",
    "defvar a = ‸a; foreach i = a in def A;": "defined by itself",
    '‸assert !eq(1, 2), "no";': "assertion failed: no",
}


@pytest.mark.parametrize("marked", CASES)
def test_an_error_is_told_at_its_place(load, marked):
    before = marked.partition("‸")[0].split("\n")
    with pytest.raises(IrstepError) as caught:
        load(marked.replace("‸", ""))
    assert str(caught.value).startswith(f"rules.td:{len(before)}:{len(before[-1]) + 1}: error: ")
    assert CASES[marked] in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no rule"),
        ("\0\1", "is not TableGen"),
        ("defvar a = " + "[" * 3000 + "]" * 3000 + "; dump a;", "nests too deeply"),
        ("class A<int n> { int v = A<n>.v; } dump A<1>.v;", "uses itself"),
    ],
    ids=["empty", "binary", "deep", "endless"],
)
def test_a_file_that_is_wrong_as_a_whole(load, text, message):
    with pytest.raises(IrstepError, match=message):
        load(text)


def test_a_loop_of_includes_names_its_files(load, scratch):
    (scratch / "a.td").write_text('include "b.td"')
    (scratch / "b.td").write_text('\ninclude "a.td"')
    with pytest.raises(IrstepError, match=r"b\.td:2:9: error: .* a\.td → b\.td → a\.td"):
        load('include "a.td"')


@pytest.mark.parametrize("name", ["examples/tablegen.td", "tests/rewrites/tablegen/language.td"])
def test_a_slip_of_the_hand_never_gives_a_traceback(load, name):
    words, chance, refused = (ROOT / name).read_text().split(" "), random.Random(0), 0
    for _ in range(60):
        edited = list(words)
        edited[chance.randrange(len(words))] = chance.choice([*words, "", "?", "1"])
        try:
            load(" ".join(edited))
        except IrstepError as error:
            refused += "error: " in error.report()
    assert refused > 15
