"""Recognises a compiler's dumps in a text or a folder, and offers each compilation as a replay."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from irstep.ir.errors import IrstepError, Source
from irstep.ir.module import Module
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.templates import expand_templates

from .dumps.dump import Banner, Dump, Moment
from .dumps.folders import compilations_in, head_of, is_tree, stem_of, tree_dumps
from .dumps.generic import OptTool
from .dumps.logs import Log, read_log
from .dumps.states import States

if TYPE_CHECKING:
    from irstep.rewrites.history.step import Stage
    from irstep.rewrites.rules.rule import Rule

_DEEPEST = 3
_LOG_ENDINGS = (".log", ".txt", ".err", ".out")
_LOG_HEAD = 1 << 20


@dataclass(frozen=True)
class Replay:
    """`load` parses the first state afresh. `stages` takes the rules that may explain pieces.

    `failed` names the passes that failed. `cut_off` says where the dumps end too soon.
    """

    label: str
    load: Callable[[], Module]
    stages: Callable[[Sequence[Rule]], list[Stage]]
    notes: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    cut_off: str | None = None


def find_replays(
    path: str, source: Source | None, opt: OptTool | None = None
) -> list[Replay] | None:
    """The replays in `source`, or without one in the folder `path`; None for plain MLIR text."""
    if source is not None:
        log = read_log(source)
        return None if log is None else [_of_log(Path(source.name).name, log, opt)]
    found = list(_in_folder(Path(path), Path(path), _DEEPEST, opt))
    if not found:
        raise IrstepError(
            f"{path} is a folder with no dumps and no .mlir files; "
            "docs/dumps.md shows how to get them from TensorFlow, LiteRT, JAX and mlir-opt"
        )
    totals, seen = Counter(replay.label for replay in found), Counter[str]()
    for index, replay in enumerate(found):
        seen[replay.label] += 1
        if totals[replay.label] > 1:
            found[index] = replace(replay, label=f"{replay.label} #{seen[replay.label]}")
    return found


def pair_stage(after: Module, name: str, rules: Sequence[Rule] = ()) -> Stage:
    """The stage that turns a module into `after`, piece by piece."""
    from .stages import module_stage

    return module_stage(after, name, rules)


def _in_folder(folder: Path, top: Path, depth: int, opt: OptTool | None) -> Iterator[Replay]:
    label = folder.relative_to(top).as_posix() if folder != top else top.resolve().name
    if is_tree(folder) and (dumps := tree_dumps(folder)):
        yield replay_of(label, dumps, opt=opt)
        return
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        if folder != top:
            return
        raise IrstepError(f"cannot read {folder}: {error.strerror or error}") from error
    files = [entry for entry in entries if entry.is_file()]
    compilations = compilations_in(files)
    for compilation in compilations:
        cut_off = compilation.cut and f"the dumps are cut off within {compilation.cut}"
        yield replay_of(f"{label} {compilation.label}".strip(), compilation.dumps, cut_off, opt)
    for file in files:
        name = file.relative_to(top).as_posix()
        is_mlir = stem_of(file) is not None
        if is_mlir and compilations:
            continue
        if (is_mlir or file.suffix in _LOG_ENDINGS) and (log := _log_in(file)):
            yield _of_log(name, log, opt)
        elif is_mlir:
            dump = Dump(Banner(Moment.BETWEEN, name), partial(_expanded, file))
            yield replay_of(name, [dump], opt=opt)
    for entry in entries if depth else ():
        if entry.is_dir():
            yield from _in_folder(entry, top, depth - 1, opt)


def _expanded(file: Path) -> Source:
    return expand_templates(read_source(file))


def _log_in(file: Path) -> Log | None:
    try:
        log = read_log(read_source(file)) if "IR Dump " in head_of(file, _LOG_HEAD) else None
    except IrstepError:
        return None
    return log if log and log.dumps else None


def _of_log(label: str, log: Log, opt: OptTool | None) -> Replay:
    where = f"the dump {log.cut.moment.value} {log.cut.title}" if log.cut else None
    if not log.dumps:
        raise IrstepError(f"{label} is cut off in {where}, which is its first")
    cut_off = where and f"the log is cut off in {where}"
    if not cut_off and _lacks_its_end(log.dumps):
        cut_off = f"the log is cut off within {log.dumps[-1].banner.title}"
    states = States([replace(dump, opt=opt) for dump in log.dumps])
    replay = _replay(label, states, cut_off)
    notes = [
        f"the dumps of @{name} do not follow from each other, so they are taken for functions of "
        "several modules; --mlir-print-ir-module-scope prints the modules"
        for name in states.doubled
    ]
    return replace(replay, notes=(*replay.notes, *notes))


def _lacks_its_end(dumps: Sequence[Dump]) -> bool:
    """Whether the last pass has no `After` dump, in a log that has one for every other pass,
    even for a pass that changed nothing."""
    pairs = [
        (a, b)
        for a, b in pairwise(dumps)
        if (a.banner.moment, b.banner) == (Moment.BEFORE, replace(a.banner, moment=Moment.AFTER))
    ]
    started, ended = (
        {dump.banner.name for dump in dumps[:-1] if dump.banner.moment is moment}
        for moment in (Moment.BEFORE, Moment.AFTER)
    )
    is_open = dumps[-1].banner.moment is Moment.BEFORE and started <= ended
    return is_open and any(
        a.is_readable and b.is_readable and a.digest == b.digest for a, b in pairs
    )


def replay_of(
    label: str, dumps: Sequence[Dump], cut_off: str | None = None, opt: OptTool | None = None
) -> Replay:
    return _replay(label, States([replace(d, opt=opt) for d in dumps] if opt else dumps), cut_off)


def _replay(label: str, states: States, cut_off: str | None) -> Replay:
    dumps = states.dumps

    def stages(rules: Sequence[Rule]) -> list[Stage]:
        # Imported late: stepping needs NumPy and networkx, which listing and printing do not.
        from .stages import dump_stages

        return dump_stages(states, rules)

    notes = [f"{cut_off}; the passes up to there are replayed"] if cut_off else []
    first = dumps[0].banner
    if first.moment is Moment.AFTER:
        notes.append(
            f"the first dump is from after {first.name}, so what came before is not shown; "
            "--mlir-print-ir-before-all prints that too"
        )
    has_after = any(dump.banner.moment is Moment.AFTER for dump in dumps)
    if dumps[-1].banner.moment is Moment.BEFORE and not cut_off and not has_after:
        notes.append(
            f"the last dump is from before {dumps[-1].banner.title}, so its work is not shown; "
            "--mlir-print-ir-after-all prints that too"
        )
    failures = [dump.banner for dump in dumps if dump.banner.failed]
    real = [banner for banner in failures if not banner.is_adaptor]
    failed = tuple(dict.fromkeys(banner.title for banner in real or failures))
    notes += [f"{name} failed" for name in failed]
    return Replay(label, states.first, stages, tuple(notes), failed, cut_off)
