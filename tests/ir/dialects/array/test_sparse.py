"""The sparse constants of a pruned model."""

import pytest

from irstep.ir import parse, to_text
from irstep.ir.dialects.runtime import EvalError
from irstep.ir.eval.interpreter import Interpreter


def dense(size):
    return f"<format = DENSE, dense_size = {size}, segments = [], indices = []>"


def listed(segments, indices):
    lists = f"segments = {segments}, indices = {indices}"
    return f"#tfl.dimension_metadata<format = SPARSE_CSR, dense_size = 0, {lists}>"


def values(order, blocked, *levels):
    text = f"""func.func @main() -> tensor<2x4xf32> {{
  %0 = "tfl.pseudo_sparse_const"() {{compressed_data = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>,
    s_param = #tfl.sparsity_parameter<traversal_order = {order}, block_map = {blocked},
    dim_metadata = {", ".join(levels)}>}} : () -> tensor<2x4xf32>
  %1 = "tfl.densify"(%0) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}}"""
    module = parse(text)
    assert levels[-1] in to_text(module)
    return Interpreter().run(module.function(), [])[0].tolist()


def test_rows_columns_and_blocks():
    assert values([0, 1], [], dense(2), listed([0, 1, 4], [2, 0, 1, 3])) == [
        [0, 0, 1, 0],
        [2, 3, 0, 4],
    ]
    assert values([1, 0], [], listed([0, 2], [0, 3]), dense(2)) == [[1, 0, 0, 3], [2, 0, 0, 4]]
    blocks = dense(2), listed([0, 1, 2], [1, 0]), dense(2)
    assert values([0, 1, 2], [1], *blocks) == [[0, 0, 1, 2], [3, 4, 0, 0]]


@pytest.mark.parametrize(
    ("level", "message"),
    [
        (listed([0, 1, 4], [2, 0, 1, 4]), "does not place 4 elements"),
        (listed([0, 1, 3], [2, 0, 1]), "does not place 4 elements"),
        (listed([0, 4], [2, 0, 1, 3]), "do not add up"),
    ],
)
def test_places_that_do_not_fit_are_refused(level, message):
    with pytest.raises(EvalError, match=message):
        values([0, 1], [], dense(2), level)
