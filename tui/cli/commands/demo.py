"""`irstep demo`: opens the app on a bundled example.

An example is a `.mlir` file that starts with a `// DEMO:` sentence and its `// ARGS:`.
One more is a recording, which `examples/convert.py` made.
"""

from __future__ import annotations

import shlex
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.tui.cli.arguments import parse_arguments
from irstep.tui.cli.output import say

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
DEFAULT = "tour"


@dataclass(frozen=True)
class Demo:
    about: str
    words: tuple[str, ...]
    """Its command line, after `irstep`."""


def demos() -> dict[str, Demo]:
    found = {}
    for path in sorted(EXAMPLES.glob("*.mlir")):
        about, flags, *_ = path.read_text(encoding="utf-8").split("\n", 2)
        if about.startswith("// DEMO:"):
            words = map(_located, shlex.split(flags.removeprefix("// ARGS:")))
            found[path.stem] = Demo(about.removeprefix("// DEMO:").strip(), (str(path), *words))
    about = "The real TFLite converter, recorded. x goes to the pattern that changed the numbers."
    return found | {"recording": Demo(about, (str(EXAMPLES / "recording.irstep"),))}


def _located(word: str) -> str:
    names = word.split(",")
    return ",".join(str(EXAMPLES / name) if (EXAMPLES / name).is_file() else name for name in names)


def main(arguments: Namespace) -> int:
    known, name = demos(), arguments.name or DEFAULT
    if name == "list":
        for each, demo in known.items():
            say(f"{each:<20}{demo.about}")
        return 0
    if name not in known:
        raise IrstepError(f"there is no demo '{name}'; there are {', '.join(known)}")
    from . import app

    flags = parse_arguments(known[name].words)
    flags.ascii, flags.theme = arguments.ascii, arguments.theme
    return app.main(flags)
