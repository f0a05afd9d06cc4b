"""Reads a compiler's log of `IR Dump` banners."""

from irstep.rewrites.replay.opening import find_replays

from .dump_folder import replay_part
from .part import Part
from .registry import Input, Takes, reader


@reader(Takes.TEXT)
def log(given: Input) -> list[Part] | None:
    replays = find_replays(given.path, given.source, given.opt)
    return None if replays is None else list(map(replay_part, replays))
