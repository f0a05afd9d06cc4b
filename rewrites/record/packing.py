"""Packs a spool into a saved run."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED

from irstep.ir.errors import IrstepError
from irstep.rewrites.saved.archive import Member, write_archive
from irstep.rewrites.saved.fields import Record

from .dumps import stored
from .events import History, read_history
from .inside.spool import DUMPS, EVENTS, HINTS, LOST, NOTES, SKIPPED, WEIGHTS, Spool
from .weights import transposes


def said(spool: Path, name: str) -> list[str]:
    """What the recorder wrote to one of the spool's lists."""
    file = spool / name
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    return list(dict.fromkeys(map(json.loads, lines)))


def pack(
    spool: Path, path: Path, disabled: Sequence[str], setting: Record | None = None
) -> tuple[int, list[str]]:
    """Gives the number of compilations, and what there is to remark about them. One that changed
    nothing is kept only if no other did."""
    histories = {file: read_history(_events(file)) for file in spool.glob(f"*/{EVENTS}")}
    begun = {file: history for file, history in histories.items() if history.changes}
    dumps = [each for each in spool.glob(f"*/{DUMPS}") if any(map(Path.is_file, each.rglob("*")))]
    busy = {file: history for file, history in begun.items() if len(history.changes) > 1}
    kept = busy if busy or dumps else begun
    notes = said(spool, NOTES)
    if len(begun) < len(histories):
        notes.append("a compilation ended before its first state was recorded")
    if not kept and not dumps:
        raise IrstepError("; ".join(["the command ran no MLIR pass", *notes, *said(spool, HINTS)]))
    if skipped := [text for text in disabled if text in said(spool, SKIPPED)]:
        notes.append(f"recorded without the patterns whose names hold {', '.join(skipped)}")
    parts, members, plain = list[Record](), list[Member](), set[str]()
    for number, source in enumerate(sorted([*kept, *dumps]), 1):
        if source in kept:
            parts.append(_summary(kept[source]))
            members.append(Member(f"{number}/{EVENTS}", partial(_events, source), ZIP_DEFLATED))
        else:
            files, weights = stored(source, Spool(str(spool)), spool / DUMPS)
            parts.append({"dumps": files})
            plain |= weights
    texts = sorted(spool.glob(f"{DUMPS}/*"))
    members += [Member(f"{DUMPS}/{file.name}", file.read_bytes, ZIP_DEFLATED) for file in texts]
    terms = (term for history in kept.values() for term in history.terms if term[0] == "weights")
    types = {str(name): str(type_) for _, type_, name in terms if name not in plain}
    transposed = transposes(spool / WEIGHTS, types)
    for name in sorted(plain | types.keys() - transposed.keys()):
        members.append(Member(f"{WEIGHTS}/{name}", (spool / WEIGHTS / name).read_bytes, ZIP_STORED))
    head = {"notes": notes, "parts": parts, "transposed": transposed, "setting": setting or {}}
    write_archive(path, head, members)
    return len(parts), notes + [history.cut_off for history in kept.values() if history.cut_off]


def _events(file: Path) -> bytes:
    """A last line without its end is one that the process did not live to finish."""
    data = file.read_bytes()
    return data[: data.rfind(b"\n") + 1] + (b'["lost"]\n' if file.with_name(LOST).exists() else b"")


def _summary(history: History) -> Record:
    return {
        "label": f"{history.compiler}, {history.passes:,} passes",
        "changes": len(history.changes) - 1,
        "failed": history.failed,
        "cut_off": history.cut_off,
    }
