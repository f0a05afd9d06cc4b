"""How a value is spread over devices, in a few signs."""

from __future__ import annotations

import re

from irstep.ir.attributes import DictAttr, ListAttr
from irstep.ir.core import Value

_KEY = "sdy.sharding"
_AXES = re.compile(r"#sdy\.sharding\w*<[^{]*((?:\{[^{}]*\}\w*[\s,]*)+)\]")


def sharding_label(value: Value) -> str:
    """` [d,-]` where the first axis is split along the mesh's axis `d`, and the second is not."""
    if value.op is not None:
        found = value.op.attributes.get(_KEY) or value.op.attributes.get("sharding")
    else:
        owner = value.block.parent if value.block else None
        listed = owner.attributes.get("arg_attrs") if owner else None
        own = listed.items[value.index :][:1] if isinstance(listed, ListAttr) else ()
        found = own[0].entries.get(_KEY) if own and isinstance(own[0], DictAttr) else None
    axes = _AXES.match(str(found)[:400]) if found is not None else None
    if axes is None:
        return ""
    splits = (re.findall(r'"([^"]*)"|(\?)', axis) for axis in re.findall(r"\{[^{}]*\}", axes[1]))
    return f" [{','.join('·'.join(map(''.join, names)) or '-' for names in splits)}]"
