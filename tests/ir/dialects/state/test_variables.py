"""Ops on resource variables, the optimizers among them."""

import functools
from dataclasses import dataclass, field

import numpy as np
import pytest

from irstep.ir.build import inferred_types
from irstep.ir.core import Block, Op
from irstep.ir.dialects import definitions
from irstep.ir.dialects.runtime import DomainError, EvalError, Variable
from irstep.ir.elements import element_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.types import HandleType, tensor
from tests.ir.dialects.array.cases import M, T
from tests.ir.dialects.harness import as_array, as_attribute, assert_close, each_case
from tests.oracles.batch import run_batch
from tests.support import oracle_python


@dataclass(frozen=True, eq=False)
class Update:
    """An op whose first `variables` inputs are held by variables."""

    op: str
    inputs: list
    expected: list | None = None
    """The op's results, then each variable's final value."""
    variables: int = 1
    attributes: dict = field(default_factory=dict)
    tf_attributes: dict = field(default_factory=dict)


def run(case, wide=False):
    interpreter = Interpreter(wide=wide)
    arrays = [as_array(values) for values in case.inputs]
    types = [tensor(array.shape, element_of(array.dtype)) for array in arrays]
    data = [interpreter.admit(array) for array in arrays]
    for index in range(case.variables):
        types[index] = tensor((), HandleType("tf_type.resource", (types[index],)))
        data[index] = Variable(f"v{index}", data[index])
    operands = Block(types).arguments
    attributes = {name: as_attribute(value) for name, value in case.attributes.items()}
    declared = inferred_types(Op(case.op, operands, (), attributes))
    op = Op(case.op, operands, declared, attributes)
    results = interpreter.execute(op, dict(zip(operands, data, strict=True)))
    assert [result.shape for result in results] == [type_.shape for type_ in declared]
    return results + [variable.value for variable in data[: case.variables]]


# For each optimizer: its variables, the scalars before the gradient, those after it, its flag,
# and the variables after one step with a gradient of 4, worked out by hand.
OPTIMIZERS = {
    "GradientDescent": ([10], [0.5], [], None, [8]),
    "ProximalGradientDescent": ([10], [0.5, 4, 2], [], None, [3]),
    "Momentum": ([10, 4], [0.5], [0.25], "use_nesterov", [7.5, 5]),
    "KerasMomentum": ([10, 4], [0.5], [0.25], "use_nesterov", [9, -1]),
    "Adagrad": ([10, 9], [0.5], [], "update_slots", [9.6, 25]),
    "AdagradV2": ([10, 9], [0.5, 3], [], "update_slots", [9.75, 25]),
    "ProximalAdagrad": ([10, 9], [0.5, 6, 5], [], None, [6, 25]),
    "AdagradDA": ([10, 6, 9], [], [0.5, 1, 3, np.int64(2)], None, [-0.5, 10, 25]),
    "Adadelta": ([10, 12, 3], [0.5, 0.25, 1], [], None, [9, 15, 3.75]),
    "Adam": (
        [10, 2, 20],
        [0.5, 0.75, 2, 0.5, 0.25, 1],
        [],
        "use_nesterov",
        [10 - 6 / (17**0.5 + 1), 3, 17],
    ),
    "AdamWithAmsgrad": ([10, 2, 20, 25], [0.5, 0.75, 2, 0.5, 0.25, 1], [], None, [9, 3, 17, 25]),
    "AdaMax": ([10, 2, 20], [0.75, 2, 0.5, 0.25, 1], [], None, [6, 3, 5]),
    "RMSProp": ([10, 12, 2], [3, 0.25, 0.5, 1], [], None, [6, 15, 4]),
    "CenteredRMSProp": ([10, 0, 20, 2], [3, 0.25, 0.5, 1], [], None, [5, 3, 17, 5]),
    "Ftrl": ([10, 9, 2], [], [0.5, 4, 2.5, -0.5], "multiply_linear_by_lr", [2, 25, -34]),
    "FtrlV2": ([10, 9, 2], [], [0.5, 4, 2.5, 0.75, -0.5], "multiply_linear_by_lr", [1, 25, -19]),
    "AddSign": ([10, 8], [0.5, 2, 0.75, 0.25], [], None, [4.5, 5]),
    "PowerSign": ([10, 8], [0.5, 2, 0.75, 0.25], [], None, [10 - 2 * np.exp(1.5), 5]),
}


def optimizer_cases(name, state, before, after, flag, expected):
    before, after = (
        [s if isinstance(s, np.int64) else float(s) for s in x] for x in (before, after)
    )
    dense, sparse = f"tf.ResourceApply{name}", f"tf.ResourceSparseApply{name}"
    yield Update(dense, [*map(float, state), *before, 4.0, *after], expected, len(state))
    rng = np.random.default_rng(0)
    signs = rng.normal(size=(4, 3))
    state = [np.float32(value * rng.uniform(1, 2, (4, 3))) for value in state]
    state[0], grad = np.float32(state[0] * signs), np.float32(rng.normal(size=(4, 3)) * 3)
    for attributes in [{flag: True}, {flag: False}] if flag else [{}]:
        yield Update(dense, [*state, *before, grad, *after], None, len(state), attributes)
        if sparse in definitions():
            inputs = [*state, *before, grad[:3], [3, 1, 3], *after]
            yield Update(sparse, inputs, None, len(state), attributes)


FLOATS = {"dtype": np.float32}
CASES = [
    Update("tf.ReadVariableOp", [M], [M, M], tf_attributes=FLOATS),
    Update("tf.VariableShape", [M], [[2, 3], M]),
    Update("tf.VarIsInitializedOp", [M], [True, M]),
    Update("tf.AssignVariableOp", [M, -M], [-M]),
    Update("tf.AssignAddVariableOp", [M, M], [2 * M]),
    Update("tf.AssignSubVariableOp", [[-(2**31)], [1]], [[2**31 - 1]]),
    Update("tf.ResourceGather", [M, [[1]]], [[[[4, 5, 6]]], M], tf_attributes=FLOATS),
    Update(
        "tf.ResourceGather",
        [T, [[2], [0]]],
        [[T[0, 2:], T[1, :1]], T],
        1,
        {"batch_dims": 1},
        FLOATS,
    ),
    Update("tf.ResourceGatherNd", [M, [[1, 2]]], [[6], M], tf_attributes=FLOATS),
    *(
        Update(f"tf.ResourceScatter{name}", [M[1], [2, 0, 2], [2.0, 8.0, 3.0]], [expected])
        for name, expected in {
            "Update": [8, 5, 3],
            "Add": [12, 5, 11],
            "Sub": [-4, 5, 1],
            "Mul": [32, 5, 36],
            "Div": [0.5, 5, 1],
            "Min": [4, 5, 2],
            "Max": [8, 5, 6],
        }.items()
    ),
    Update("tf.ResourceScatterAdd", [M, [1], 1.0], [[[1, 2, 3], [5, 6, 7]]]),
    Update("tf.ResourceScatterNdUpdate", [M, [[1, 0]], [9.0]], [[[1, 2, 3], [9, 5, 6]]]),
    Update("tf.ResourceScatterNdAdd", [M, [[1], [0]], M], [[[5, 7, 9], [5, 7, 9]]]),
    Update("tf.ResourceScatterNdSub", [M, [[1], [1]], M], [[[1, 2, 3], [-1, -2, -3]]]),
    Update("tf.ResourceStridedSliceAssign", [M[0], [0], [3], [2], [8.0, 9.0]], [[8, 2, 9]]),
    Update(
        "tf.ResourceSparseApplyAdagrad",
        [[1.0, 1.0], [0.0, 0.0], 1.0, [3.0, 4.0], [1, 1]],
        [[1, -0.8], [0, 25]],
        2,
    ),
    *(case for name, row in OPTIMIZERS.items() for case in optimizer_cases(name, *row)),
]


@each_case([case for case in CASES if case.expected is not None])
@pytest.mark.parametrize("wide", [False, True])
def test_kernel(case, wide):
    kept = [np.copy(values) for values in case.inputs]
    for result, wanted in zip(run(case, wide), case.expected, strict=True):
        assert_close(result, np.asarray(wanted), 1e-6)
        assert result.dtype != (np.float32 if wide else np.float64)
    assert all(map(np.array_equal, kept, case.inputs))


def test_an_index_out_of_range():
    with pytest.raises(DomainError):
        run(Update("tf.ResourceScatterAdd", [M, [2], 1.0]))


@each_case(
    [
        Update("tf.AssignAddVariableOp", [M, M[0]]),
        Update("tf.ResourceApplyGradientDescent", [M, 1.0, M[0]]),
    ]
)
def test_an_update_does_not_broadcast(case):
    with pytest.raises(EvalError, match="shape"):
        run(case)


@functools.cache
def real_results():
    requests = (
        (
            "run_on_variables",
            case.op.removeprefix("tf."),
            list(map(as_array, case.inputs)),
            case.attributes | case.tf_attributes,
        )
        for case in CASES
    )
    return dict(
        zip(CASES, run_batch(oracle_python(), "run_tensorflow_state", requests), strict=True)
    )


@pytest.mark.oracle
@each_case(CASES)
def test_oracle(case):
    real = real_results()[case]
    assert not isinstance(real, str), real
    for result, wanted in zip(run(case), real, strict=True):
        assert_close(result, np.asarray(wanted))
