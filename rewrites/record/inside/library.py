"""The functions of an MLIR build that the recorder calls, and a stream for them to print to."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Mapping

from .layout import BYTES, WORDS

_CONTEXT, _FLAGS = "_ZN4mlir11MLIRContext", "_ZN4mlir15OpPrintingFlags"
_REWRITER = "_ZN4mlir25ConversionPatternRewriter"
NEEDED = {
    "MLIRContext::registerActionHandler": f"{_CONTEXT}21registerActionHandlerESt8function",
    "MLIRContext::hasActionHandler": f"{_CONTEXT}16hasActionHandlerEv",
    "MLIRContext::isMultithreadingEnabled": f"{_CONTEXT}23isMultithreadingEnabledEv",
    "MLIRContext::disableMultithreading": f"{_CONTEXT}21disableMultithreadingEb",
    "PassManager::run": "_ZN4mlir11PassManager3runEPNS_9OperationE",
    "raw_fd_ostream": "_ZN4llvm14raw_fd_ostreamC2EibbNS_11raw_ostream11OStreamKindE",
    "OpPrintingFlags": f"{_FLAGS}C2Ev",
    "OpPrintingFlags::enableDebugInfo": f"{_FLAGS}15enableDebugInfoEbb",
    "OpPrintingFlags::elideLargeElementsAttrs": f"{_FLAGS}23elideLargeElementsAttrsEl",
    "AsmState": "_ZN4mlir8AsmStateC2EPNS_11MLIRContextE",
    "~AsmState": "_ZN4mlir8AsmStateD2Ev",
    "Attribute::getContext": "_ZNK4mlir9Attribute10getContextEv",
    "Attribute::print": "_ZNK4mlir9Attribute5printERN4llvm11raw_ostreamERNS_8AsmStateEb",
    "Type::print": "_ZNK4mlir4Type5printERN4llvm11raw_ostreamERNS_8AsmStateE",
    "Diagnostic::print": "_ZNK4mlir10Diagnostic5printERN4llvm11raw_ostreamE",
    "DictionaryAttr::getValue": "_ZNK4mlir14DictionaryAttr8getValueEv",
    "DenseElementsAttr::classof": "_ZN4mlir17DenseElementsAttr7classofENS_9AttributeE",
    "DenseElementsAttr::getType": "_ZNK4mlir17DenseElementsAttr7getTypeEv",
    "DenseElementsAttr::getRawData": "_ZNK4mlir17DenseElementsAttr10getRawDataEv",
    "DenseResourceElementsAttr::getRawHandle": (
        "_ZNK4mlir25DenseResourceElementsAttr12getRawHandleEv"
    ),
    "Operation::getPropertiesAsAttribute": "_ZN4mlir9Operation24getPropertiesAsAttributeEv",
    "OperationFingerPrint": "_ZN4mlir20OperationFingerPrintC2EPNS_9OperationEb",
    "ValueRange::dereference_iterator": "_ZN4mlir10ValueRange20dereference_iteratorE",
    "replaceOp(values)": f"{_REWRITER}9replaceOpEPNS_9OperationENS_10ValueRangeE",
    "replaceOp(op)": f"{_REWRITER}9replaceOpEPNS_9OperationES2_",
    "eraseOp": f"{_REWRITER}7eraseOpEPNS_9OperationE",
}
"""How the mangled name of each starts."""
OPTIONAL = {
    "replaceOpWithMultiple": f"{_REWRITER}21replaceOpWithMultipleEPNS_9OperationEON4llvm11Small",
    "replaceAllUsesWith": f"{_REWRITER}18replaceAllUsesWithENS_5ValueENS_10ValueRangeE",
}
"""Those that only later versions of LLVM have."""

WORD = ctypes.c_size_t
_BUFFER = 1 << 20


class _Span(ctypes.Structure):
    """An ArrayRef, which is returned in two registers."""

    _fields_ = (("start", WORD), ("length", WORD))
    start: int
    length: int


def scratch(words: int) -> tuple[object, int]:
    """Zeroed memory, which lasts as long as the object, and its address."""
    memory = (WORD * words)()
    return memory, ctypes.addressof(memory)


class Library:
    """None of these calls lets go of the GIL."""

    def __init__(self, addresses: Mapping[str, int]) -> None:
        self.addresses = addresses
        self._functions: dict[int, Callable[..., int]] = {}

    def at(self, address: int) -> Callable[..., int]:
        """The function at an address. It is given six words, of which it reads those it has."""
        if address not in self._functions:
            self._functions[address] = ctypes.PYFUNCTYPE(WORD, *[WORD] * 6)(address)
        return self._functions[address]

    def call(self, name: str, a: int, b: int = 0, c: int = 0, d: int = 0) -> int:
        return self.at(self.addresses[name])(a, b, c, d, 0, 0)

    def holds(self, name: str, argument: int) -> bool:
        return bool(self.call(name, argument) & 0xFF)

    def span(self, name: str, argument: int) -> tuple[int, int]:
        found: _Span = _RETURNS_SPAN(self.addresses[name])(argument)
        return found.start, found.length


_RETURNS_SPAN = ctypes.PYFUNCTYPE(_Span, WORD)


class Stream:
    """An `llvm::raw_ostream` at `address`. What outgrows its buffer goes to a file in memory."""

    def __init__(self, library: Library) -> None:
        self._file = os.memfd_create("irstep")
        self._stream, self.address = scratch(64)
        self._buffer, self._start = scratch(_BUFFER >> 3)
        library.call("raw_fd_ostream", self.address, self._file)
        at = self.address >> 3
        # The buffer's start, end and cursor.
        WORDS[at + 2], WORDS[at + 3], WORDS[at + 4] = (
            self._start,
            self._start + _BUFFER,
            self._start,
        )
        self._cursor = at + 4

    def take_short(self) -> bytes:
        end, WORDS[self._cursor] = WORDS[self._cursor], self._start
        return BYTES[self._start : end].tobytes()

    def take(self) -> str:
        data = self.take_short()
        if size := os.lseek(self._file, 0, os.SEEK_CUR):
            data = os.pread(self._file, size, 0) + data
            os.lseek(self._file, 0, os.SEEK_SET)
        return data.decode(errors="surrogateescape")

    def close(self) -> None:
        os.close(self._file)
