"""The passes that litert-converter registers no name for. Its library exports their makers."""

import ctypes
from pathlib import Path

from litert_converter import converter_api_ext as api
from litert_converter.mlir import passmanager

MAKERS = {
    "tfl-prepare-tf": "_ZN4mlir3TFL19CreatePrepareTFPassEv",
    "tfl-legalize-tf": "_ZN4mlir3TFL20CreateLegalizeTFPassEv",
}
_CAPSULE = b"litert_converter.mlir.passmanager.PassManager._CAPIPtr"


class _UniquePointer(ctypes.Structure):
    """C++ returns one through memory, as C does a struct of more than two words."""

    _fields_ = (("held", ctypes.c_void_p), ("padding", ctypes.c_void_p * 2))


def run_unnamed(name, module):
    """With its default options, on each function."""
    library = ctypes.CDLL(str(Path(api.__file__).with_name("libLiteRTCompilerMLIR.so")))
    make = ctypes.CFUNCTYPE(_UniquePointer)((MAKERS[name], library))
    adding = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
    opening = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    manager = passmanager.PassManager("func.func")
    address = opening(("PyCapsule_GetPointer", ctypes.pythonapi))(manager._CAPIPtr, _CAPSULE)
    adding(("mlirPassManagerAddOwnedPass", library))(address, make().held)
    for function in module.body:
        manager.run(function.operation)
