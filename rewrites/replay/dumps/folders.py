"""Puts the files of a dump folder in order, by the naming scheme of the tool that wrote them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.syntax.loading import read_source

from .dump import BANNER, Banner, Dump, Moment

_CONVERTER = re.compile(r"([0-9a-f]{8})\.(?:.*\.)?([^.]+)_(before|after)")
_CONVERTER_START = re.compile(r"(?:.*\.)?before_all")
_REPRODUCER = "crash_repro"
_BRIDGE_PASS = re.compile(r"(.*)\.(\d{4,})\.[^.]+\.(before|after)_(.+)")
_BRIDGE_STAGE = re.compile(r"(.*)\.(\d{4,})\.[^.]+\.(.+)_(before|after)")
_BRIDGE_OLDER = re.compile(r"(\d{4,})_mlir_bridge_(.+)_(before|after)")
_REPEAT = re.compile(r"(.+?)(?:_(\d+))?")
_TREE_FILE = re.compile(r"(\d+(?:_\d+)*)_.+")
_TREE_FOLDER = re.compile(r"[^_]+_[^_]+_(.*)")
_TREE_ROOT = "builtin_module_"
_LANDMARKS = (
    "compile_graph_setup_before",
    "compile_graph_setup_after",
    "compile_mlir_shape_refiner",
    "build_hlo_tf_after",
)
"""The files without a counter that TensorFlow writes for one XLA compilation, in their order."""
_HEAD = 4096


@dataclass(frozen=True)
class Compilation:
    """`cut` names the pass within which the files end, if no failure explains that."""

    label: str
    dumps: list[Dump]
    cut: str | None = None


def stem_of(path: Path) -> str | None:
    """The name of an MLIR file without its ending; None for any other file."""
    name = path.name.removesuffix(".gz")
    return name.removesuffix(".mlir") if name.endswith(".mlir") else None


def head_of(path: Path, size: int = _HEAD) -> str:
    try:
        with path.open("rb") as file:
            return file.read(size).decode(errors="replace")
    except OSError:
        return ""


def is_tree(folder: Path) -> bool:
    """Whether `--mlir-print-ir-tree-dir` made `folder` for a module."""
    return folder.resolve().name.startswith(_TREE_ROOT)


def compilations_in(files: Sequence[Path]) -> list[Compilation]:
    """The compilations that the MLIR files of one folder record."""
    named = {stem: path for path in files if (stem := stem_of(path)) is not None}
    return [*_converter(named), *_bridge(named)]


def tree_dumps(folder: Path) -> list[Dump]:
    """A file's counters are those of the ops around it, then its own. They do not order two
    functions, so the functions take turns."""
    found = []
    for path in folder.rglob("*.mlir"):
        if name := _TREE_FILE.fullmatch(path.stem):
            counters = tuple(map(int, name.group(1).split("_")))
            dump = _dump(path, Moment.AFTER, path.stem)
            within = tuple(map(_symbol_of, path.parent.relative_to(folder).parts))
            found.append((counters, path, replace(dump, within=within)))
    moments = {dump.banner.moment for _, _, dump in found}
    turns: Counter[tuple[Path, tuple[int, ...]]] = Counter()
    holders = {outer for _, path, _ in found for outer in path.parent.parents}
    keys = {}
    for counters, path, dump in sorted(found, key=lambda entry: entry[:2]):
        turn = turns[path.parent, counters[:-1]]
        turns[path.parent, counters[:-1]] += 1
        takes_turns = len(counters) == 2 and path.parent not in holders
        place = counters[0], turn // len(moments) if takes_turns else 0
        folders = path.parent.relative_to(folder).parts
        keys[dump] = place, list(zip(folders, counters[1:], strict=False))
    return sorted(keys, key=keys.__getitem__)


def _symbol_of(folder: str) -> str | None:
    """A folder is named for an op and its symbol, as in `func_func_main`."""
    found = _TREE_FOLDER.fullmatch(folder)
    name = found.group(1) if found else folder
    return None if name == "no-symbol-name" else name


def _dump(path: Path, moment: Moment, name: str) -> Dump:
    found = BANNER.match(head_of(path))
    return Dump(Banner.of(found) if found else Banner(moment, name), partial(read_source, path))


def _converter(files: dict[str, Path]) -> Iterator[Compilation]:
    entries = [found for stem in files if (found := _CONVERTER.fullmatch(stem))]
    closed = {found.group(1, 2) for found in entries if found.group(3) == "after"}

    def place(found: re.Match[str]) -> tuple[int, bool, bool, bool]:
        # A pass that holds others shares its number with the first of them, but ends later.
        is_after, is_plain = found.group(3) == "after", found.group(1, 2) in closed
        return int(found.group(1), 16), is_after, is_plain, "PassAdaptor" in found.group(2)

    if not entries:
        return
    entries.sort(key=place)
    dumps = [_dump(files[e.group()], Moment(e.group(3)), e.group(2)) for e in entries]
    start, cut = _unfinished(dumps), None
    if start is not None and any(_REPRODUCER in stem for stem in files):
        # The converter prints nothing after a pass that fails, so the state before it stands in.
        holds_others = [e.group(1) for e in entries[start:]].count(entries[start].group(1)) > 1
        last = len(dumps) - 1 if holds_others else start
        failure = Banner(Moment.AFTER, dumps[start].banner.name, failed=True)
        dumps.insert(last + 1, Dump(failure, dumps[last].read))
    elif start is not None:
        cut = dumps[start].banner.title
    starts = [path for stem, path in files.items() if _CONVERTER_START.fullmatch(stem)]
    first = [_dump(path, Moment.BETWEEN, "the input") for path in starts[:1]]
    yield Compilation("", first + dumps, cut)


def _unfinished(dumps: Sequence[Dump]) -> int | None:
    """The `before` dump of the innermost pass that began and did not end, a real one if any."""
    started: list[int] = []
    for index, dump in enumerate(dumps):
        if dump.banner.moment is Moment.BEFORE:
            started.append(index)
        elif same := [start for start in started if dumps[start].banner.name == dump.banner.name]:
            del started[started.index(same[-1]) :]
    real = [start for start in started if not dumps[start].banner.is_adaptor]
    return max(real or started, default=None)


def _bridge(files: dict[str, Path]) -> list[Compilation]:
    """Each run of numbered files goes after the landmark that shows its first state."""
    runs = [*_older_runs(files), *_numbered_runs(files)]
    landmarks: dict[int, list[tuple[int, Path]]] = defaultdict(list)
    for stem, path in files.items():
        found = _REPEAT.fullmatch(stem)
        if found and found.group(1) in _LANDMARKS:
            landmarks[int(found.group(2) or 0)].append((_LANDMARKS.index(found.group(1)), path))
    joined = []
    for _, marks in sorted(landmarks.items()):
        dumps = []
        for index, path in sorted(marks):
            mark = _dump(path, Moment.BETWEEN, _LANDMARKS[index])
            dumps.append(mark)
            run = next((run for run in runs if _same_text(run.dumps[0], mark)), None)
            if run is not None:
                runs.remove(run)
                dumps += run.dumps
        joined.append(Compilation("", dumps))
    return joined + runs


def _same_text(a: Dump, b: Dump) -> bool:
    try:
        return a.digest == b.digest
    except IrstepError:
        return False


def _numbered_runs(files: dict[str, Path]) -> list[Compilation]:
    """A graph's compilation ends where one of its pipelines starts for the second time."""
    entries = []
    for stem, path in files.items():
        if found := _BRIDGE_PASS.fullmatch(stem):
            dump = _dump(path, Moment(found.group(3)), found.group(4))
        elif found := _BRIDGE_STAGE.fullmatch(stem):
            dump = _dump(path, Moment.BETWEEN, f"{found.group(3)}_{found.group(4)}")
        else:
            continue
        entries.append((int(found.group(2)), found.group(1), dump))
    runs: list[Compilation] = []
    latest: dict[str, Compilation] = {}
    for _, graph, dump in sorted(entries, key=lambda entry: entry[:2]):
        run = latest.get(graph)
        starts = dump.banner.moment is Moment.BETWEEN and dump.banner.name.endswith("_before")
        if run is None or (starts and any(d.banner == dump.banner for d in run.dumps)):
            run = latest[graph] = Compilation(graph, [])
            runs.append(run)
        run.dumps.append(dump)
    return runs


def _older_runs(files: dict[str, Path]) -> list[Compilation]:
    """Every change has its file, so a state that no pass led to starts another compilation."""
    entries = [found for stem in files if (found := _BRIDGE_OLDER.fullmatch(stem))]
    runs: list[Compilation] = []
    for found in sorted(entries, key=lambda found: int(found.group(1))):
        dump = _dump(files[found.group()], Moment(found.group(3)), found.group(2))
        known = runs[-1].dumps if runs else []
        if not known or (dump.banner == known[0].banner and not _same_text(dump, known[-1])):
            runs.append(Compilation("mlir_bridge", []))
        runs[-1].dumps.append(dump)
    return runs
