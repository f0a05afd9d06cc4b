"""The compilers that can be recorded: how each is recognised, and how it is made to run a probe."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from .symbols import loaded

PIPELINE = "builtin.module(canonicalize)"


@dataclass(frozen=True)
class Compiler:
    """`package` holds its extension modules, and `library` is how the name of the file with MLIR
    in it starts. `canonicalize` runs that pass on the text in a file. `bindings` is the package
    of MLIR's Python bindings, if it has them."""

    name: str
    package: str
    library: str
    canonicalize: Callable[[Path], None]
    bindings: str | None = None
    has_scf: bool = True


def run_tool(path: str, words: Sequence[str]) -> int:
    """Do what the tool `words[0]` does, all of which is in the library at `path`."""
    library, name = ctypes.CDLL(path, os.RTLD_GLOBAL), Path(words[0]).name
    count = len(words)
    vector = (ctypes.c_char_p * (count + 1))(*map(os.fsencode, words))
    if hasattr(library, "ireeOptRunMain"):
        main = library.ireeOptRunMain if name.endswith("-opt") else library.ireeCompilerRunMain
        return int(main(count, vector))
    registry = ctypes.create_string_buffer(1024)
    library._ZN4mlir15DialectRegistryC1Ev(registry)
    library._ZN4mlir19registerAllDialectsERNS_15DialectRegistryE(registry)
    library._ZN4mlir21registerAllExtensionsERNS_15DialectRegistryE(registry)
    library._ZN4mlir17registerAllPassesEv()
    main = library._ZN4mlir11MlirOptMainEiPPcN4llvm9StringRefERNS_15DialectRegistryE
    main.restype = ctypes.c_bool
    title = os.fsencode(name)
    return 0 if main(count, vector, title, ctypes.c_size_t(len(title)), registry) else 1


def _with_bindings(package: str, context: object, file: Path) -> None:
    module = import_module(f"{package}.ir").Module.parse(file.read_text(), context)
    manager = import_module(f"{package}.passmanager").PassManager.parse(PIPELINE, context)
    manager.run(module.operation)


def _tensorflow(file: Path) -> None:
    import_module("tensorflow").mlir.experimental.run_pass_pipeline(
        file.read_text(), "canonicalize"
    )


def _litert(file: Path) -> None:
    context = import_module("litert_converter.mlir.ir").Context()
    import_module("litert_converter.converter_api_ext").prepare_mlir_context(context)
    _with_bindings("litert_converter.mlir", context, file)


def _jaxlib(file: Path) -> None:
    context = import_module("jax._src.interpreters.mlir").make_ir_context()
    _with_bindings("jaxlib.mlir", context, file)


def _iree(file: Path) -> None:
    _tool("libIREECompiler", file)


def _mlir(file: Path) -> None:
    _tool("libMLIR", file)


def _tool(library: str, file: Path) -> None:
    words = ["probe-opt", str(file), f"--pass-pipeline={PIPELINE}", "-o", os.devnull]
    run_tool(loaded(library) or "", words)


COMPILERS = (
    Compiler("TensorFlow", "tensorflow", "libtensorflow_framework", _tensorflow, has_scf=False),
    Compiler(
        "litert-converter",
        "litert_converter",
        "libLiteRTCompilerMLIR",
        _litert,
        "litert_converter.mlir",
        has_scf=False,
    ),
    Compiler("jaxlib", "jaxlib", "libjax_common", _jaxlib, "jaxlib.mlir"),
    Compiler("IREE", "iree", "libIREECompiler", _iree, "iree.compiler"),
    Compiler("MLIR", "", "libMLIR", _mlir),
)


def unsuited_platform() -> str | None:
    if sys.platform != "linux" or os.uname().machine != "x86_64":
        return "patterns are recorded only on Linux on x86-64"
    return None
