"""Quantized types, enums, dimension numbers and affine maps: read, built, printed and saved."""

from dataclasses import replace

import numpy as np
import pytest

from irstep.ir import F16, F32, IrstepError, parse, to_text
from irstep.ir.attributes import TextAttr
from irstep.ir.terms.affine import AffineMap, Binary, Index
from irstep.ir.terms.attributes import ConvolutionLabels, DimensionNumbers, EnumAttr
from irstep.ir.terms.quantized import (
    AnyQuantizedType,
    CalibratedType,
    Storage,
    UniformType,
    uniform_of,
)
from irstep.ir.types import TextType, tensor
from irstep.rewrites.saved.terms import attribute_json, read_attribute

I8, NARROW = Storage(8, True, -128, 127), Storage(8, True, -127, 127)
TERMS = {
    "!quant.uniform<u8:f32, 7.5E-4:128>": UniformType(
        Storage(8, False, 0, 255), F32, (7.5e-4,), (128,)
    ),
    "!quant.uniform<ui4:f16,2>": UniformType(Storage(4, False, 0, 15), F16, (2.0,), (0,)),
    "!quant.uniform<i8<-128:127>:f32, 0.1:0>": UniformType(I8, F32, (0.1,), (0,)),
    "!quant.uniform<i8<-127:127>:f32:3, {2.0e+02:-1, 3.0}>": UniformType(
        NARROW, F32, (200.0, 3.0), (-1, 0), 3
    ),
    "!quant.any<i8<-127:127>:f32>": AnyQuantizedType(NARROW, F32),
    "!quant.any< i8 >": AnyQuantizedType(I8),
    "!quant.calibrated<f32<-0.5 : 1.25>>": CalibratedType(F32, -0.5, 1.25),
    "#mhlo<fft_type  RFFT>": EnumAttr("mhlo", "fft_type", "RFFT"),
    "#arith.overflow<nsw, nuw>": EnumAttr("arith", "overflow", "nsw,nuw", bracketed=True),
    "#mhlo.dot<b=[1,0], // why\n c = [], a = [2],>": DimensionNumbers(
        "mhlo", "dot", {"a": [2], "b": [1, 0]}
    ),
    "#stablehlo.scatter<index_vector_dim = 0>": DimensionNumbers(
        "stablehlo", "scatter", {"index_vector_dim": 0}
    ),
    "#mhlo.conv<raw input_batch_dimension = 1>": DimensionNumbers(
        "mhlo", "conv", {"input_batch_dimension": 1}
    ),
    "#mhlo.conv<[b,f] x [i, o] -> [f, b]>": ConvolutionLabels(
        "mhlo", ("b", "f"), ("i", "o"), ("f", "b")
    ),
    "affine_map<(i, j)[n] -> (j, i + n * -2)>": AffineMap(
        2, 1, (Index(1), Binary(Index(0), "+", Binary(Index(0, True), "*", -2)))
    ),
    "affine_map<() -> ()>": AffineMap(0, 0, ()),
}


def holder(text):
    return parse(f'"t.op"() {{a = {text}}} : () -> ()')


def attribute(text):
    return holder(text).op.body.first.attributes["a"]


@pytest.mark.parametrize(("text", "built"), TERMS.items())
def test_a_term_is_read_printed_built_and_saved(text, built):
    assert attribute(text).plain == built
    assert hash(attribute(text).plain) == hash(built)
    assert text in to_text(holder(text))
    assert attribute(str(built)).plain == built
    saved = read_attribute(attribute_json(attribute(text))).plain
    assert (saved, str(saved)) == (built, text)


@pytest.mark.parametrize(
    "text",
    [
        "!quant.uniform<f8E4M3FN:f32, 1.0>",
        "#mhlo.dot<a = [0], a = [1]>",
        "#mhlo.gather<a = [x]>",
        "#tf_type.shape<2x?>",
        "affine_map<(i) -> (j)>",
        "affine_map<(i) -> (i +)>",
        f"affine_map<(i) -> ({'i + ' * 300}i)>",
    ],
    ids=lambda text: text[:40],
)
def test_what_does_not_fit_stays_text(text):
    assert attribute(text).plain in (TextType(text), TextAttr(text))


@pytest.mark.parametrize("grid", ["", ", 1.0, 2.0", ":0, 1.0", ":{0:1, 1:2}, {{1.0, 2.0}}"])
def test_other_quantized_types_have_only_their_storage(grid):
    found = attribute(f"tensor<2x!quant.uniform<u4:f32{grid}>>").plain
    assert found.is_quantized and uniform_of(found) is None
    assert str(found.element.stored_as) == "ui4"


def test_a_changed_term_forgets_its_spelling():
    changed = replace(attribute("!quant.uniform<i8:f32,0.5>").plain, zero_points=(3,))
    assert str(changed) == "!quant.uniform<i8:f32, 5.000000e-01:3>"


def test_a_built_tensor_keeps_the_spelling_of_its_element():
    spellings = ["!quant.uniform<i8:f32,0.5>", "!quant.uniform<i8:f32, 0.50>"]
    first, second = (tensor([2], attribute(each).plain) for each in spellings)
    assert first == second and [str(first.element), str(second.element)] == spellings


def test_a_built_tensor_takes_sizes_from_numpy():
    assert str(tensor([np.array(3), np.int64(2), None], F32)) == "tensor<3x2x?xf32>"


def test_an_affine_map_is_evaluated():
    found = attribute(
        "affine_map<(i, j)[n] -> (i floordiv n, i ceildiv n, i mod n, 1 - j - -i * 2, (i + j) * 3)>"
    )
    assert found.evaluate([-7, 5], [2]) == (-4, -3, 1, -18, -6)
    with pytest.raises(IrstepError, match="divides by 0"):
        found.evaluate([1, 1], [0])
    with pytest.raises(IrstepError, match="takes 2 dimensions"):
        found.evaluate([1])
