"""Fills this folder from the running app: `make screenshots`."""

import asyncio
import os
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
os.environ.pop("NO_COLOR", None)

from irstep.tui.cli import main as irstep  # noqa: E402
from tests.tui.app.driving import demo, driving  # noqa: E402

SHARED = HERE.parents[1] / "shared"
WIDE = (150, 46)
SHOTS = {
    "stepping": (demo("tour"), WIDE, "n"),
    "recording": (demo("recording"), WIDE, "x"),
    "small-terminal": (demo("tour"), (80, 24), "n n"),
    "checker": (demo("l2-bug"), WIDE, "x"),
    "gradient": (demo("gradient"), WIDE, "n n n"),
    "gather-gradient": (demo("gather-gradient"), WIDE, "n n"),
    "loop-gradient": (demo("loop-gradient"), WIDE, "n n n"),
    "why-not": (demo("why-not"), WIDE, "w"),
    "cycle": (demo("cycle"), WIDE, "c $"),
    "what-if": (demo("tour"), WIDE, "y"),
    "quantize": (demo("quantize"), WIDE, "c"),
    "clusters": (demo("xla-cluster"), WIDE, "c a"),
    "tablegen": (demo("tablegen"), WIDE, "n"),
    "heat-light": (
        (SHARED / "models/resnet50.tf.mlir", "--theme", "light"),
        WIDE,
        "H T down enter",
    ),
    "outline": ((SHARED / "models/bert_encoder.tf.mlir",), WIDE, "Z t o"),
    "replay": ((SHARED / "dumps/tflite-converter",), WIDE, "b 'op:tfl.l2_normalization enter c"),
}


async def capture(name, words, size, keys):
    async with driving(*words, size=size) as app:
        await app.press(keys)
        svg = app.app.export_screenshot(title="irstep")
    # Without the web fonts the file needs no network.
    svg = re.sub(r"@font-face \{[^}]*\}", "", svg).replace("<svg ", '<svg xml:space="preserve" ', 1)
    svg = svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,")
    (HERE / f"{name}.svg").write_text(svg, encoding="utf-8")
    print(f"screenshots/{name}.svg")


for name, (words, size, keys) in SHOTS.items():
    if Path(words[0]).exists():
        asyncio.run(capture(name, words, size, keys))
    else:
        print(f"kept {name}.svg as it is: it needs ../shared")
irstep(["export", *demo("tour"), "--step", "1", "-o", str(HERE / "export.svg")])
