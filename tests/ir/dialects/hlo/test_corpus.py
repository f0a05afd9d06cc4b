"""Runs StableHLO's self-checking files. Their `check` ops are judged here, not by kernels."""

import functools

import ml_dtypes
import numpy as np
import pytest

from irstep.ir.dialects.runtime import UnsupportedError
from irstep.ir.errors import Source
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import read_parts
from irstep.ir.verifier import verify
from tests.support import SHARED, needs_shared

CORPUS = SHARED / "corpus" / "stablehlo"
FOLDERS = ("testdata", "tests/interpret")
SHARDS = 8

# The tolerances of stablehlo-translate --interpret, which are looser for calls than for ops.
OP_DEFAULTS = {"tolerance": 1e-4, "min_ulp_difference": 0, "max_ulp_difference": 1}
CALL_LIMITS = {"tolerance": 1e-3, "min_ulp_difference": 0, "max_ulp_difference": 3}


def real_parts(values):
    return np.stack([values.real, values.imag]) if values.dtype.kind == "c" else values


def ordinal(values):
    """Floats as whole numbers that differ by one between neighbours."""
    sign = 1 << (ml_dtypes.finfo(values.dtype).bits - 1)
    bits = np.ascontiguousarray(values).view(f"u{values.dtype.itemsize}").astype(object)
    return np.where(bits >= sign, sign - bits, bits).reshape(values.shape)


def holds(check, actual, expected, limits):
    """Whether each element passes `check`."""
    if check == "expect_eq":
        # Files that expect a NaN cannot pass upstream, where NaN equals nothing.
        return (actual == expected) | ((actual != actual) & (expected != expected))
    actual, expected = real_parts(actual), real_parts(expected)
    a, b = actual.astype(np.float64), expected.astype(np.float64)
    same, finite = (a == b) | (np.isnan(a) & np.isnan(b)), np.isfinite(a) & np.isfinite(b)
    if check == "expect_almost_eq":
        return same | (finite & (abs(a - b) <= limits["tolerance"]))
    assert check == "expect_close", f"no such check: {check}"
    ulps = np.where(same, 0, np.where(finite, abs(ordinal(actual) - ordinal(expected)), np.inf))
    return (limits["min_ulp_difference"] <= ulps) & (ulps <= limits["max_ulp_difference"])


def check_of(op):
    """The name and the tolerances of the check that `op` is, if it is one."""
    if op.dialect == "check":
        limits = {name: op.attr(name, default) for name, default in OP_DEFAULTS.items()}
        return op.name.removeprefix("check.").removesuffix("_const"), limits
    target = op.attr("call_target_name", "")
    return (target.removeprefix("check."), CALL_LIMITS) if target.startswith("check.") else None


class Judge(Interpreter):
    def __init__(self):
        super().__init__()
        self.checks = 0

    def execute(self, op, values):
        check = check_of(op)
        if check is None:
            return super().execute(op, values)
        actual, *given = (values[operand] for operand in op.operands)
        expected = given[0] if given else op.attributes["value"].array()
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        assert np.all(holds(check[0], actual, expected, check[1])), (
            f"{check[0]} fails in @{op.function.symbol}:\n{actual}\nis not\n{expected}"
        )
        self.checks += 1
        return []


def passes(text, name):
    """True if all checks hold, False if the file is unsupported; a wrong value raises."""
    complete = True
    for part in read_parts(Source(name, text)):
        assert part.error is None, part.error
        assert verify(part.module) == []
        functions = part.module.functions
        for entry in [op for op in functions if op.symbol == "main"] or functions:
            judge = Judge()
            try:
                judge.run(entry, [])
            except UnsupportedError as error:
                assert "unsupported" in str(error)
                complete = False
            else:
                assert judge.checks or not any(map(check_of, entry.walk()))
    return complete


@functools.cache
def self_checking_files():
    paths = sorted(path for folder in FOLDERS for path in (CORPUS / folder).glob("*.mlir"))
    return [path for path in paths if "check.expect" in path.read_text()]


@needs_shared
@pytest.mark.parametrize("shard", range(SHARDS))
def test_nine_in_ten_files_pass_and_none_is_wrong(shard):
    paths, unsupported, wrong = self_checking_files()[shard::SHARDS], [], {}
    for path in paths:
        try:
            if not passes(path.read_text(), path.name):
                unsupported.append(path.name)
        except AssertionError as error:
            wrong[path.name] = str(error)
    assert not wrong
    assert paths
    assert len(unsupported) <= len(paths) / 10, unsupported


def checked(check, actual, expected):
    return f"""func.func @main() {{
      %a = arith.constant dense<{actual}> : tensor<f32>
      %b = arith.constant dense<{expected}> : tensor<f32>
      "stablehlo.custom_call"(%a, %b) {{call_target_name = "check.{check}"}}
        : (tensor<f32>, tensor<f32>) -> ()
      return
    }}"""


@pytest.mark.parametrize(
    ("check", "actual", "near", "far"),
    [
        ("expect_eq", "0.0", "-0.0", "0x00000001"),
        ("expect_eq", "0x7FC00000", "0x7FC00000", "0x7F800000"),
        ("expect_close", "0x3F800000", "0x3F800003", "0x3F800004"),
        ("expect_close", "0x80000001", "0x00000002", "0x00000003"),
        ("expect_close", "0x7F800000", "0x7F800000", "0x7F7FFFFF"),
        ("expect_almost_eq", "1.0", "1.0009", "1.0011"),
        ("expect_almost_eq", "0x7FC00000", "0xFFC00000", "1.0"),
    ],
)
def test_the_judge_holds_to_its_tolerance(check, actual, near, far):
    assert passes(checked(check, actual, near), "near")
    with pytest.raises(AssertionError, match="fails in @main"):
        passes(checked(check, actual, far), "far")
