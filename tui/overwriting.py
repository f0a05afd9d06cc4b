"""The files that a command reads, so that none of them is written over."""

from __future__ import annotations

import enum
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.files import suffix_of


class Holds(enum.Enum):
    """How much of the input's MLIR an output holds, with every function."""

    NO_PART = enum.auto()
    ONE_PART = enum.auto()
    ALL_PARTS = enum.auto()


Expand = Callable[[str, Sequence[str]], Iterator[tuple[Path, str]]]
"""From a flag's value and the `-I` folders, the files that it stands for, each with its name."""


def _file(name: str, _: Sequence[str]) -> Iterator[tuple[Path, str]]:
    yield Path(name), name


def _document(name: str, _: Sequence[str]) -> Iterator[tuple[Path, str]]:
    if name == "-":
        yield Path("/dev/stdin"), "on standard input"
        return
    yield Path(name), name
    seen = set[str]()
    for folder, inner, files in os.walk(name, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            inner.clear()
        seen.add(real)
        for file in files:
            yield Path(folder, file), f"{Path(folder, file)}, in the folder {name}"


def _rules(spec: str, include_dirs: Sequence[str]) -> Iterator[tuple[Path, str]]:
    for name in dict.fromkeys([spec, *map(str.strip, spec.split(","))]):
        if name.lower().endswith(".td"):
            yield Path(name), name
            for path in _included(Path(name), include_dirs):
                yield path, f"{path}, which {name} includes"
        elif name.lower().endswith(".py"):
            yield from _script(name, include_dirs)


def _included(path: Path, include_dirs: Sequence[str]) -> list[Path]:
    from irstep.rewrites.tablegen.language.includes import Reader
    from irstep.rewrites.tablegen.search import IncludeSearch

    search, found = IncludeSearch(path, include_dirs), []

    def find(name: str, includer: Path) -> Path | None:
        found.append(search.find(name, includer))
        return found[-1]

    # A fault in the file is reported when its rules are loaded.
    with suppress(IrstepError, RecursionError):
        Reader(find).read(path)
    return [each for each in found if each is not None]


def _script(name: str, _: Sequence[str]) -> Iterator[tuple[Path, str]]:
    from modulefinder import ModuleFinder

    yield Path(name), name
    finder = ModuleFinder([str(Path(os.path.realpath(name)).parent)])
    with suppress(OSError, SyntaxError, ValueError):
        finder.run_script(name)
    for module in finder.modules.values():
        if file := vars(module)["__file__"]:
            yield Path(file), f"{file}, which {name} imports"


def _word(word: str, _: Sequence[str]) -> Iterator[tuple[Path, str]]:
    for name in (word, word.partition("=")[2], shutil.which(word) or ""):
        if name:
            yield Path(name), name


INPUTS: dict[str, tuple[str, Expand]] = {
    "input": ("the input", _document),
    "model": ("the model", _document),
    "after": ("the second input", _document),
    "rules": ("the rule file", _rules),
    "before_grad": ("the rule file", _rules),
    "gradients": ("the gradient file", _script),
    "library": ("the library", _file),
    "inputs": ("the --inputs file", _file),
    "words": ("the recorded command's file", _word),
    "expect": ("the --expect file", _file),
}
"""Every flag that names something to read, by its argparse `dest`."""


def spare_inputs(path: Path, flags: Mapping[str, object], holds: Holds) -> None:
    """Raise if writing `path` would replace a file that `flags` name, other than by writing a
    whole module back over its own `.mlir`."""
    for flag, words in inputs_at(path, flags):
        refusal = f"will not write {path}: it is {words}"
        if flag != "input" or holds is Holds.NO_PART:
            raise IrstepError(refusal)
        if Path(str(flags["input"])).is_dir() or not _loses_nothing(path, holds):
            raise IrstepError(f"{refusal}; only a whole module may replace its own .mlir")


def inputs_at(path: Path, flags: Mapping[str, object]) -> list[tuple[str, str]]:
    """The flag and the description of each input that is the file or folder at `path`."""
    # Unlike Path's, these are False for a name that is too long or forbidden.
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113
        return []
    include_dirs = _values(flags.get("include_dirs"))
    return [
        (flag, f"{role} {name}")
        for flag, (role, expand) in INPUTS.items()
        for value in _values(flags.get(flag))
        for file, name in expand(value, include_dirs)
        if is_same_file(path, file)
    ]


def _loses_nothing(path: Path, holds: Holds) -> bool:
    from irstep.rewrites.run.document import open_document

    if {suffix_of(path), suffix_of(path.resolve())} != {".mlir"}:
        return False
    parts = open_document(str(path)).parts
    is_plain = all(part.text is not None for part in parts)
    return is_plain and (len(parts) == 1 or holds is Holds.ALL_PARTS)


def is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _values(given: object) -> list[str]:
    return [str(each) for each in (given if isinstance(given, list | tuple) else [given]) if each]
