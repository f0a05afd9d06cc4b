"""Writing a folder of exports: all of its files or none, and never over someone else's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.files import temporary_in

from .svg import SIGNATURE

INDEX = "index.html"
_OWN_NAME = re.compile(rf"step-\d+\.svg|{re.escape(INDEX)}")


def step_file(number: int) -> str:
    return f"step-{number:03}.svg"


def write_folder(path: Path, files: Iterable[tuple[str, str]]) -> None:
    """Put `files`, each a name and a text, in place of the export that `path` held before."""
    try:
        existed = path.is_dir()
        if not existed and (path.exists() or path.is_symlink()):
            raise IrstepError(f"cannot write {path}: it is not a folder")
        # Drawn first, since signals wait for as long as the temporary folder is there.
        texts = dict(files)
        with temporary_in(path if existed else path.parent) as (staging, signals):
            staging.mkdir()
            for name, text in texts.items():
                if (path / name).exists() and not _is_export(path / name):
                    raise IrstepError(f"{path / name} is in the way, and irstep did not write it")
                (staging / name).write_bytes(text.encode())
            if signals:
                return
            if existed:
                _swap_in(staging, path)
            else:
                staging.rename(path)
    except OSError as error:
        raise IrstepError(f"cannot write {path}: {error.strerror or error}") from error


def holds_export(path: Path) -> bool:
    return path.is_dir() and any(map(_is_export, path.iterdir()))


def _is_export(path: Path) -> bool:
    if not _OWN_NAME.fullmatch(path.name) or not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(1024)


def _swap_in(staging: Path, folder: Path) -> None:
    """Move the old export out and the new one in. If a move fails, take the others back."""
    moves = [(old, staging / f"old-{old.name}") for old in folder.iterdir() if _is_export(old)]
    moves += [(new, folder / new.name) for new in staging.iterdir()]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    finally:
        if len(done) < len(moves):
            for source, target in reversed(done):
                target.replace(source)
