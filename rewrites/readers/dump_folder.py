"""Reads a folder of a compiler's dumps, with a part for each compilation."""

from irstep.rewrites.replay.opening import Replay, find_replays

from .part import Part
from .registry import Input, Takes, reader


@reader(Takes.ANY_FOLDER)
def dump_folder(given: Input) -> list[Part]:
    return list(map(replay_part, find_replays(given.path, None, given.opt) or ()))


def replay_part(r: Replay) -> Part:
    return Part(r.label, 1, r.load, r.stages, r.notes, failed=r.failed, cut_off=r.cut_off)
