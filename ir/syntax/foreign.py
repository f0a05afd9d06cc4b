"""Recognises files that hold no text, and says what to do with them."""

from __future__ import annotations

import re

from irstep.ir.files import decoded

_HEAD = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PACKED = {
    rb"PK\x03\x04": "a zip archive",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "a compressed file",
    rb".{257}ustar[\x00 ]": "a tar archive",
}


def advice_for_bytes(data: bytes, name: str) -> str | None:
    head = data[:_HEAD]
    for magic, kind in _PACKED.items():
        if re.match(magic, head, re.DOTALL):
            return f"{name} is {kind}, not MLIR text: irstep unpacks only gzip, so unpack it first"
    text = decoded(head)
    # A stray control character is better shown at its line.
    if len(_CONTROL.findall(text.rstrip("\x00\x1a") or text)) < max(2, len(text) // 100):
        return None
    return f"{name} is a binary file, not MLIR text: docs/inputs.md lists what irstep reads"
