"""Single ops on which a gradient rule, or its check, is easily wrong."""

import pytest

from tests.tui.cli.running import cli, write

pytestmark = pytest.mark.usefixtures("scratch")

C, F = "tensor<2xcomplex<f32>>", "tensor<2xf32>"


def checked(takes, gives, op, constant=None):
    """`op` has `%x`, and the constant as `%c`."""
    text = f"""func.func @main(%x: {takes}) -> {gives} {{
      {f"%c = arith.constant {constant}" if constant else ""}
      %y = {op} -> {gives}
      return %y : {gives}
    }}"""
    return cli("run", write("in.mlir", text), "--grad", "--check")


@pytest.mark.parametrize("takes", ["tensor<1xf32>", "tensor<*xf32>"])
def test_a_scalar_that_is_given_as_a_vector_gets_a_gradient_of_its_shape(takes):
    op = f'"tf.Fill"(%c, %x) : (tensor<1xi32>, {takes})'
    assert checked(takes, F, op, "dense<2> : tensor<1xi32>").status == 0


def test_a_pole_has_no_slope_to_hold_against_a_rule():
    assert checked(F, F, f'"tf.Pow"(%c, %x) : ({F}, {F})', f"dense<0.0> : {F}").status == 0


def test_the_gradient_of_a_complex_erf_is_conjugated():
    assert checked(C, C, f'"mhlo.erf"(%x) : ({C})').status == 0


def test_a_complex_tfl_op_tells_why_it_has_no_gradient():
    op = f'"tfl.mul"(%x, %x) {{fused_activation_function = "NONE"}} : ({C}, {C})'
    assert "tfl cannot conjugate" in checked(C, C, op).out


def test_an_unranked_item_is_probed_at_the_shape_of_its_list():
    item, items = "tensor<*xf32>", "tensor<!tf_type.variant<tensor<6x7x11xf32>>>"
    text = f"""func.func @main(%x: {item}, %all: tensor<2x6x7x11xf32>) -> tensor<2x6x7x11xf32> {{
      %s = arith.constant dense<[6, 7, 11]> : tensor<3xi32>
      %i = arith.constant dense<1> : tensor<i32>
      %l = "tf.TensorListFromTensor"(%all, %s) : (tensor<2x6x7x11xf32>, tensor<3xi32>) -> {items}
      %m = "tf.TensorListSetItem"(%l, %i, %x) : ({items}, tensor<i32>, {item}) -> {items}
      %y = "tf.TensorListStack"(%m, %s) : ({items}, tensor<3xi32>) -> tensor<2x6x7x11xf32>
      return %y : tensor<2x6x7x11xf32>
    }}"""
    assert cli("run", write("in.mlir", text), "--grad", "--check").status == 0


def test_an_unranked_batch_norm_gradient_is_probed_at_a_rank_that_it_takes():
    x, c = "tensor<*xf32>", "tensor<1xf32>"
    text = f"""func.func @main(%dy: {x}, %x: {x}, %s: {c}, %m: {c}, %v: {c}) -> {x} {{
      %g:5 = "tf.FusedBatchNormGrad"(%dy, %x, %s, %m, %v) {{is_training = true}}
        : ({x}, {x}, {c}, {c}, {c}) -> ({x}, {c}, {c}, {x}, {x})
      return %g#0 : {x}
    }}"""
    assert cli("run", write("in.mlir", text), "--grad", "--check").status == 0
