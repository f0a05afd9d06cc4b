"""Fills this folder from the running app: `make screenshots`."""

import asyncio
import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import platformdirs

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
os.environ.pop("NO_COLOR", None)
STATE = tempfile.TemporaryDirectory()
platformdirs.user_state_path = lambda name: Path(STATE.name)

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
    "damage": (
        (
            *(SHARED / f"files/outlier2.{form}.tflite" for form in ("float", "int8")),
            "--inputs",
            SHARED / "files/outlier2.npz",
        ),
        WIDE,
        "D",
    ),
    "clusters": (demo("xla-cluster"), WIDE, "c a"),
    "tablegen": (demo("tablegen"), WIDE, "n"),
    "heat-light": (
        (SHARED / "models/resnet50.tf.mlir", "--theme", "light"),
        WIDE,
        "H T down enter",
    ),
    "outline": ((SHARED / "models/gpt_fwd.stablehlo.mlir",), WIDE, "/ 'block_0/ enter * o"),
    "replay": ((SHARED / "dumps/tflite-converter",), WIDE, "b 'op:tfl.l2_normalization enter c A"),
}


TOUR = {
    demo("tour"): [
        ("", "a model, as a graph"),
        ("n", "n takes a step"),
        ("n n", "n n: a gradient"),
    ],
    demo("l2-bug"): [("x", "x finds the step that changed the numbers")],
    demo("why-not"): [("w", "w tells why a rule did not fire")],
    SHOTS["replay"][0]: [(SHOTS["replay"][2], "every pass of a compiler's dumps")],
    SHOTS["outline"][0]: [
        ("/ 'block_0/ enter * H", "* shows repeated layers once, and H their cost")
    ],
}
SECONDS = 3


async def capture(words, size, scenes):
    """An SVG for each of the scenes, which are keys and a title."""
    found = []
    async with driving(*words, size=size) as app:
        for keys, title in scenes:
            await app.press(keys)
            svg = app.app.export_screenshot(title=title)
            # Without the web fonts the file needs no network.
            svg = re.sub(r"@font-face \{[^}]*\}", "", svg)
            svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
            found.append(svg.replace("Fira Code,", "DejaVu Sans Mono, Menlo, Consolas,"))
    return found


def animated(frames):
    """One SVG that shows each frame in turn; the first, where nothing may move."""
    box, count = re.search(r'viewBox="[^"]*"', frames[0])[0], len(frames)
    style = (
        f"@keyframes turn {{ 0% {{ opacity: 1 }} {100 / count:.2f}%, 100% {{ opacity: 0 }} }}"
        "@media (prefers-reduced-motion: no-preference) {"
        f" .frame {{ animation: turn {count * SECONDS}s step-end infinite }} }}"
    )
    groups = "".join(
        f'<g class="frame" opacity="{int(n == 0)}" style="animation-delay:{n * SECONDS}s">{svg}</g>'
        for n, svg in enumerate(frames)
    )
    return f'<svg xmlns="http://www.w3.org/2000/svg" {box}><style>{style}</style>{groups}</svg>'


def save(name, inputs, make):
    if all(Path(words[0]).exists() for words in inputs):
        (HERE / f"{name}.svg").write_text(make(), encoding="utf-8")
        print(f"screenshots/{name}.svg")
    else:
        print(f"kept {name}.svg as it is: it needs ../shared")


def shot(words, size, keys):
    return asyncio.run(capture(words, size, [(keys, "irstep")]))[0]


def tour():
    parts = (asyncio.run(capture(words, (132, 40), scenes)) for words, scenes in TOUR.items())
    return animated([frame for part in parts for frame in part])


for name, setting in SHOTS.items():
    save(name, setting[:1], partial(shot, *setting))
save("tour", TOUR, tour)
irstep(["export", *demo("l2-bug"), "--check", "-o", str(HERE / "export.svg")])
