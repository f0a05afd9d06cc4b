"""Turns that run at once give what they give in order."""

import numpy as np
import pytest

from irstep.ir.dialects.memory.lanes import Lanes
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from tests.ir.dialects.lowered import cases_memory  # noqa: F401
from tests.ir.dialects.lowered.drawing import CASES, Program


@pytest.mark.parametrize("case", ["loop_nest 0", "loop_over_tiles 0"])
def test_lanes_change_no_result_and_save_turns(case, monkeypatch):
    saved = 0
    for seed in range(40):
        program = Program(seed)
        CASES[case](program)
        function, fast, slow = parse(program.text).function(), Interpreter(), Interpreter()
        found = fast.run(function, program.arguments)
        with monkeypatch.context() as patch:
            patch.setattr(Lanes, "at_once", lambda *_: 0)
            np.testing.assert_array_equal(
                found, slow.run(function, program.arguments), program.text
            )
        saved += fast.turns < slow.turns
    assert saved > 10
