"""Refuses, before a framework loads it, a model that is damaged or would run code of its own."""

from __future__ import annotations

import builtins
import json
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

_NEVER = "which irstep never runs; export the model as a SavedModel, and open that"
_CODE_CLASSES = ("Lambda", "__lambda__", "TorchModuleWrapper", "TFSMLayer", "JaxLayer", "FlaxLayer")
_KERAS_MODULE = re.compile(
    r"keras|keras(\.src)?(\.legacy)?\.(activations|backend|constraints|dtype_policies|engine"
    r"|initializers|layers|models|ops|quantizers|regularizers)(\.\w+)*"
)
_PYTHON_OPS = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
_FILE_OPS = ("WriteFile", "Save", "SaveSlices", "SaveDataset", "SaveDatasetV2", "DatasetToTFRecord")
_CHECKPOINT_OPS = ("SaveV2", "MergeV2Checkpoints")
"""Every SavedModel has these, in a part of its graph that only saving runs."""
_MOST_CONFIG_BYTES = 1 << 27


class PlacedError(ValueError):
    """`place` is a byte offset, or the name of a node."""

    def __init__(self, message: str, place: int | str) -> None:
        super().__init__(message)
        self.place = place


def screen_nodes(nodes: Iterable[tuple[str, str]], are_run: bool = False) -> None:
    """Loading a SavedModel runs a part of its graph. Each node is a name and an op."""
    for name, op in nodes:
        if op in _PYTHON_OPS:
            raise PlacedError(f"{op} calls Python code, which irstep never runs", name)
        if op in _FILE_OPS or (are_run and op in _CHECKPOINT_OPS):
            raise PlacedError(f"{op} writes a file, so irstep does not load this model", name)


def screen_config(config: object, node: str = "model") -> None:
    """Keras ignores `safe_mode` for `.h5`, and some releases import any module that is named."""
    if isinstance(config, list):
        for item in config:
            screen_config(item, node)
    if not isinstance(config, dict):
        return
    kind, module, inner = config.get("class_name"), config.get("module"), config.get("config")
    node = str(inner.get("name", node)) if isinstance(inner, dict) else node
    if kind in _CODE_CLASSES:
        raise PlacedError(f"a {kind} layer holds code, {_NEVER}", node)
    # Keras files its own functions, such as relu, under "builtins".
    is_builtin = module == "builtins" and kind == "function" and not hasattr(builtins, str(inner))
    is_foreign = module and not is_builtin and not _KERAS_MODULE.fullmatch(str(module))
    if is_foreign or (module == "keras" and kind == "function" and "." in str(inner)):
        raise PlacedError(f"{module}.{kind} is custom code, {_NEVER}", node)
    for key, item in config.items():
        if key != "compile_config":
            screen_config(item, node)


def archive_config(path: Path) -> object:
    """That of a `.keras` file, or of the folder that it unzips to."""
    if path.is_dir():
        names, text = [each.name for each in path.iterdir()], (path / "config.json").read_bytes()
    else:
        names, text = _unzipped_config(path)
    if any(name.endswith(".npz") for name in names):
        raise ValueError("its weights are an .npz, which may hold pickled code; save it with h5")
    return json.loads(text)


def _unzipped_config(path: Path) -> tuple[list[str], bytes]:
    if not zipfile.is_zipfile(path):
        raise PlacedError("the file is cut off: the end of its zip is missing", path.stat().st_size)
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            try:
                with archive.open(member) as file:
                    while file.read(1 << 20):
                        pass
            except Exception as error:
                message = f"{member.filename} in it is damaged: {error}"
                raise PlacedError(message, max(member.header_offset, 0)) from error
        if "config.json" not in archive.namelist():
            raise ValueError("it has no config.json, so it is no Keras model")
        with archive.open("config.json") as file:
            return archive.namelist(), file.read(_MOST_CONFIG_BYTES)
