"""The forms of sdy's ops that say how a value is spread over devices."""

from __future__ import annotations

from irstep.ir.types import I32

from .codecs import Codec, OneOf, Stripped
from .form import named, register
from .format import Format

_USING: dict[str, Codec] = {
    "sharding": Stripped("#sdy.sharding"),
    "direction": OneOf.numbered("NONE FORWARD BACKWARD BOTH", I32),
}

for _words, _text, _results in [
    ("sharding_constraint reshard", " %x:t $sharding:sharding attr-dict : !t", "t"),
    (
        "propagation_barrier",
        " %x:t allowed_direction=$allowed_direction:direction attr-dict : !t",
        "t",
    ),
    ("sharding_group", " %x:t group_id=$group_id:i64 attr-dict : !t", ""),
]:
    register(Format(_text, _results, using=_USING), *named("sdy", _words))
