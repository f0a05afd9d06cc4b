"""Traits, and their agreement with the definitions."""

import subprocess
import sys

from irstep.ir.core import Op
from irstep.ir.dialects import definitions, has
from irstep.ir.traits import Trait


def test_a_definition_and_an_op_have_the_same_traits():
    for name, definition in definitions().items():
        assert {trait for trait in Trait if has(Op(name), trait)} == definition.traits
    assert definitions()["tf.AddV2"].traits == {Trait.PURE, Trait.COMMUTATIVE}
    assert definitions()["func.call"].traits == {Trait.CALL}


def test_an_op_without_a_kernel_has_its_role_and_is_not_pure():
    assert [trait for trait in Trait if has(Op("llvm.load"), trait)] == [Trait.LOAD]


def test_asking_for_a_role_loads_no_numpy():
    code = (
        "import sys; from irstep.ir import Op; from irstep.ir.dialects import has;"
        "from irstep.ir.traits import Trait;"
        "assert has(Op('tf.Const'), Trait.CONSTANT) and 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
