"""Recognises files that are not MLIR text, and says how to get MLIR text from them."""

from __future__ import annotations

import re
import shlex

from irstep.ir.files import decoded

_HEAD = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_FROM_TENSORFLOW = (
    "import it in Python with tf.mlir.experimental.convert_graph_def(graph_def), or for a "
    "SavedModel tf.mlir.experimental.convert_saved_model(folder, ''), and save the text"
)
_FROM_HLO = (
    "convert it with `hlo-translate --hlo-to-mlir {path} -o model.mlir`, "
    "or in JAX save jax.jit(f).lower(*args).as_text()"
)
_UNPACK = "irstep unpacks only gzip, so unpack it first"
_BINARY = [
    (
        rb"ML\xefR.{1,2}StableHLO_v",
        "a StableHLO portable artifact (MLIR bytecode)",
        "convert it with `stablehlo-translate --deserialize {path} -o model.mlir`",
    ),
    (
        rb"ML\xefR",
        "MLIR bytecode",
        "convert it with `mlir-opt --allow-unregistered-dialect {path} -o model.mlir` "
        "(tf-opt or stablehlo-opt for their dialects)",
    ),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "a compressed file", _UNPACK),
    (rb".{257}ustar[\x00 ]", "a tar archive", _UNPACK),
]
_TEXT = [
    (r"HloModule\s|ENTRY\s", "HLO text", _FROM_HLO),
    (
        r"(?:node|meta_graphs|library|versions):?\s*\{|saved_model_schema_version:",
        "a protobuf in text format (.pbtxt)",
        _FROM_TENSORFLOW,
    ),
]
_PREAMBLE = re.compile(r"\s*(?:(?://|# |#\n)[^\n]*\s*)*")


def _advice(name: str, kind: str, remedy: str) -> str:
    path = "FILE" if name == "<stdin>" else shlex.quote(name)
    return f"{name} is {kind}, not MLIR text: {remedy.format(path=path)}"


def advice_for_bytes(data: bytes, name: str) -> str | None:
    head = data[:_HEAD]
    for magic, kind, remedy in _BINARY:
        if re.match(magic, head, re.DOTALL):
            return _advice(name, kind, remedy)
    text = decoded(head)
    controls = len(_CONTROL.findall(text.rstrip("\x00\x1a") or text))
    is_named_so = name.removesuffix(".gz").endswith(".pb")
    # A stray control character is better shown at its line.
    if controls < (1 if is_named_so else max(2, len(text) // 100)):
        return None
    # The tags of a GraphDef's and a SavedModel's first fields.
    if is_named_so or head[0] in b"\x08\x0a\x12":
        return _advice(name, "a protobuf (.pb), such as a GraphDef or SavedModel", _FROM_TENSORFLOW)
    return _advice(name, "a binary file", "irstep reads what mlir-opt and tf-opt print")


def advice_for_text(text: str, name: str) -> str | None:
    code = _PREAMBLE.sub("", text[: _HEAD * 4], count=1)
    return next((_advice(name, *rest) for start, *rest in _TEXT if re.match(start, code)), None)
