"""Reads a `.tflite` file. Its suffix counts too, so that a damaged one is reported as such."""

from irstep.ir.files import name_of

from .part import Part
from .registry import Input, reader


@reader()
def tflite_file(given: Input) -> list[Part] | None:
    if given.head[4:8] != b"TFL3" and not given.path.lower().endswith(".tflite"):
        return None
    from .lite.model import read_model

    return [Part("model", 1, lambda: read_model(given.unzipped, name_of(given.path)))]
