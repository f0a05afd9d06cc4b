"""Shardings, as boxes show them."""

from irstep.ir import parse
from irstep.tui.draw.scene.sharding import sharding_label

TEXT = """func.func @main(%a: f32,
    %x: tensor<8x4xf32> {sdy.sharding = #sdy.sharding<@m, [{"d"}, {}]>}) {
  %y = sdy.sharding_constraint %x <@m, [{"d", "m"}p1, {?}], replicated={"r"}> : tensor<8x4xf32>
  %z = stablehlo.abs %y {sdy.sharding = #sdy.sharding_per_value<[<@m, [{}, {"m"}]>]>}
    : tensor<8x4xf32>
  return
}"""


def test_arguments_constraints_and_ops():
    body = parse(TEXT).function().body
    values = [*body.arguments, *(y for op in body for y in op.results)]
    assert list(map(sharding_label, values)) == ["", " [d,-]", " [d·m,?]", " [-,m]"]
