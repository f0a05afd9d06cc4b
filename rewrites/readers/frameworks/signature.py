"""Gives a function that TensorFlow traced the names of its signature."""

from __future__ import annotations

import json
from collections.abc import Sequence

from irstep.ir.analysis.state import INDEX_PATH
from irstep.ir.attributes import Attribute, DictAttr, ListAttr, StringAttr
from irstep.ir.module import Module, function_type
from irstep.ir.syntax.reader import read_module

from .child import Converted


def signed_module(converted: Converted) -> Module:
    """Its function is `@main`. TensorFlow's own name has a number that changes from run to run."""
    text = converted.source.text
    inputs, outputs = json.loads(text[2 : text.index("\n")])
    module = read_module(converted.source, 0, len(text))
    function = module.public_functions[0]
    type_ = function_type(function)
    function.attributes = {
        **function.attributes,
        "sym_name": StringAttr("main"),
        "arg_attrs": _index_paths(inputs, len(type_.inputs)),
        "res_attrs": _index_paths(outputs, len(type_.results)),
        "tf_saved_model.exported_names": ListAttr((StringAttr(converted.label),)),
    }
    function.properties |= {"arg_attrs", "res_attrs"}
    # The lines of a text that nobody has mean nothing.
    module.source = None
    return module


def _index_paths(names: Sequence[str], count: int) -> Attribute:
    paths = [{INDEX_PATH: ListAttr((StringAttr(name),))} for name in names]
    return ListAttr(tuple(DictAttr(paths[i] if i < len(paths) else {}) for i in range(count)))
