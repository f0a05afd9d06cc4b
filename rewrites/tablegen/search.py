"""Where an include is looked for, and which includes the prelude stands in for."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

_OURS_IF_ABSENT = re.compile(
    r"mlir/(Dialect/(?P<dialect>\w+)/.*|Interfaces/\w+|Pass/PassBase|IR/(AttrTypeBase|Builtin\w+"
    r"|Common(Attr|Type)Constraints|Constraints|(Dialect|Op|Pattern)Base|EnumAttr|Interfaces"
    r"|(OpAsm|RegionKind)Interface|Properties|SymbolInterfaces|TensorEncoding|Traits|Utils))\.td"
    r"|stablehlo/dialect/(Base|ChloOps|StablehloOps)\.td"
)
_VENDORED = ("", "third_party/xla/xla/mlir_hlo", "xla/mlir_hlo")


@dataclass
class IncludeSearch:
    """`absent` collects the dialects of MLIR's whose definitions were included but not found."""

    root: Path
    folders: Sequence[str]
    absent: set[str] = field(default_factory=set)

    def find(self, name: str, includer: Path) -> Path | None:
        given = [Path(folder).expanduser() for folder in self.folders]
        above = [*includer.resolve().parents, *self.root.resolve().parents]
        for base in dict.fromkeys([includer.parent, *given, *above]):
            for inner in _VENDORED:
                # Unlike Path.is_file, this is False for a name that is too long or forbidden.
                if os.path.isfile(path := base / inner / name):  # noqa: PTH113
                    return path
        if found := _OURS_IF_ABSENT.fullmatch(name):
            self.absent.add((found["dialect"] or "").lower())
            return None
        looked = ", in the -I folders" if given else ""
        raise FileNotFoundError(
            f"it is not beside this file{looked} or in a folder above; add its root with -I DIR"
        )
