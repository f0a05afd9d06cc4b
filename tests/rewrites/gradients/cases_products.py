"""Cases for the gradients of matrix products and einsum."""

import numpy as np

from irstep.ir.types import F32, tensor
from tests.rewrites.gradients.harness import Case, complex_uniform, uniform

FLIPS = [(False, False), (False, True), (True, False), (True, True)]
EQUATIONS = [
    ("abc,cde->abde", (2, 3, 4), (4, 2, 3)),
    ("aecd,abcd->acbe", (2, 3, 2, 4), (2, 5, 2, 4)),
    ("...ij,...jk->...ik", (2, 3, 4), (2, 4, 2)),
    ("...ij,...jk->...ik", (2, 1, 3, 4), (3, 4, 2)),
    ("i...j,j...->...i", (3, 1, 4), (4, 2, 5)),
    ("...i,ij->...j", (2, 3, 4), (4, 2)),
    ("ab,bc->c", (2, 3), (3, 4)),
    ("aab,c...->...b", (2, 2, 3), (4, 2)),
    ("i,j->ij", (2,), (3,)),
    (",i->", (), (3,)),
    ("ij->ji", (2, 3)),
    ("ij->ij", (2, 3)),
    ("ii->", (3, 3)),
    ("...ii->...i", (2, 3, 3)),
    ("i->ii", (3,)),
    ("i...->...", (2, 3)),
]


def factors(batch_a, batch_b, flip_a, flip_b, make=uniform):
    return [
        make(*batch_a, *((3, 2) if flip_a else (2, 3))),
        make(*batch_b, *((4, 3) if flip_b else (3, 4))),
    ]


CASES = [
    *(
        case
        for a, b in FLIPS
        for adjoints in [{"adj_x": a, "adj_y": b}]
        for case in (
            Case("tf.MatMul", factors((), (), a, b), {"transpose_a": a, "transpose_b": b}),
            Case("tf.BatchMatMul", factors((2,), (2,), a, b, complex_uniform), adjoints),
            Case("tf.BatchMatMulV2", factors((2, 1), (3,), a, b), adjoints),
        )
    ),
    Case("tf.MatMul", factors((), (), True, False, complex_uniform), {"transpose_a": True}),
    Case("tf.BatchMatMulV2", factors((2,), (), False, False)),
    Case("tf.BatchMatMulV3", factors((1,), (3,), False, False), tf_attributes={"Tout": F32}),
    Case(
        "tf.BatchMatMulV3",
        [uniform(2, 2, 3), np.arange(12, dtype=np.int8).reshape(3, 4)],
        results=[tensor((2, 2, 4), F32)],
        oracle=False,
    ),
    Case("tf.Cross", [uniform(2, 3), uniform(2, 3, seed=1)]),
    *(
        Case("tf.Einsum", [[uniform(*shape) for shape in shapes]], {"equation": equation})
        for equation, *shapes in EQUATIONS
    ),
    Case("tf.Einsum", [[complex_uniform(2, 3), complex_uniform(3)]], {"equation": "ij,j->i"}),
    Case("tf.XlaEinsum", [uniform(2, 3), uniform(3)], {"equation": "ij,j->i"}, oracle=False),
]
