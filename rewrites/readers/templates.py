"""Reads TensorFlow's quantized function libraries, which are MLIR text with templates."""

from irstep.ir.syntax.templates import expand_templates

from .part import Part
from .registry import Input, Takes, reader
from .text import text_parts


@reader(Takes.TEXT)
def quantizer_templates(given: Input) -> list[Part] | None:
    expanded = expand_templates(given.source)
    return None if expanded is given.source else text_parts(expanded)
