"""Reads SavedModels, Keras models and GraphDefs through TensorFlow. Each signature is a part."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.files import name_of

from .part import Part
from .registry import Input, Takes, reader

_SAVED = ("saved_model.pb", "saved_model.pbtxt")
_KERAS = rb"\x89HDF\r\n\x1a\n|PK\x03\x04.{26}(metadata\.json|config\.json|model\.weights)"
# A first node, with its length, and then its name and its op.
_GRAPH = rb"\n[\x80-\xff]{0,4}[\x01-\x7f]\n[\x01-\xff]{1,2}[\w./>-]+\x12[\x01-\x7f][A-Z_]"
_GRAPH_TEXT = r"(?:\s|#[^\n]*)*+(?:node|library|versions):?\s*\{"


def _model_at(given: Input) -> tuple[str, Path] | None:
    """For a Keras model or a SavedModel: the script's function that reads it, and its path."""
    path = Path(given.path)
    if path.name in _SAVED and path.is_file():
        return "saved_model", path.parent
    if given.path != "-" and path.is_dir():
        if any((path / name).is_file() for name in _SAVED):
            return "saved_model", path
        is_keras = (path / "config.json").is_file() and (path / "model.weights.h5").is_file()
        return ("keras_model", path) if is_keras else None
    is_named_so = path.suffix.lower() == ".keras" and given.head.startswith(b"PK")
    return ("keras_model", path) if is_named_so or re.match(_KERAS, given.head, re.DOTALL) else None


@reader(Takes.FOLDER)
@reader(Takes.BYTES)
def tensorflow_model(given: Input) -> list[Part] | None:
    found = _model_at(given)
    return found and _parts(given, *found)


@reader(Takes.BYTES)
def graph_def(given: Input) -> list[Part] | None:
    path = Path(given.path)
    is_graph = re.match(_GRAPH, given.head, re.DOTALL) or path.suffix.lower() in (".pb", ".pbtxt")
    is_text = re.match(_GRAPH_TEXT, given.head.decode("utf-8-sig", "replace"))
    return _parts(given, "graph_def", path) if is_graph or is_text else None


def conversion_command(given: Input) -> list[str]:
    """The words that run the stock TFLite converter on a Keras model or a SavedModel."""
    from .frameworks.child import SCRIPTS, TENSORFLOW

    if (found := _model_at(given)) is None:
        raise IrstepError(
            f"{given.path} is no Keras model or SavedModel; to record a command, put -- before it"
        )
    python = TENSORFLOW.need(given.python, given.path)
    return [python, str(SCRIPTS / "convert.py"), str(found[1].absolute())]


def _parts(given: Input, function: str, path: Path) -> list[Part]:
    from .frameworks.child import TENSORFLOW, Job, convert
    from .frameworks.signature import signed_module

    name = name_of(given.path)
    is_in_place = path.is_dir() or (given.piped is None and given.unzipped is given.data)
    job = Job(function, name, path if is_in_place else given.unzipped)
    found = convert(TENSORFLOW, TENSORFLOW.need(given.python, name), job)
    parts = [Part(each.label, 1, partial(signed_module, each), notes=each.notes) for each in found]
    return [replace(part, is_default=part.label == "serving_default") for part in parts]
