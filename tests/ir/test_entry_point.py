"""The function that is meant when none is named."""

import pytest

from irstep.ir import parse
from irstep.ir.errors import IrstepError

LISTED = '"tf_saved_model.session_initializer"() <{initializers = [@init]}> : () -> ()\n'


def function(head, attributes=""):
    return f"func.func {head}() attributes {{{attributes}}} {{\n  return\n}}\n"


def exported(name):
    return f'tf_saved_model.exported_names = ["{name}"]'


@pytest.mark.parametrize(
    ("others", "meant"),
    [
        (function("@serving_default"), function("@main")),
        (function("@train"), function("@serving_default")),
        (function("@train"), function("@wrapper_12", exported("serving_default"))),
        (function("@NoOp") + function("private @body"), function("@predict")),
        (LISTED + function("@init"), function("@predict")),
        (function("@restore", 'tf_saved_model.initializer_type = "restore_op"'), function("@f")),
        (function("@init", exported("__saved_model_init_op")), function("private @f")),
        ("", function("@NoOp")),
    ],
)
def test_the_entry_point(others, meant):
    module = parse(others + meant)
    assert module.function() is module.functions[-1]


def test_several_signatures_need_a_choice_and_are_listed_first():
    module = parse(function("@NoOp") + function("@encode") + function("@decode"))
    with pytest.raises(IrstepError, match="--func: @encode, @decode, @NoOp"):
        module.function()
