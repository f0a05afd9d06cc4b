"""The HTML page of steps, driven by its keys in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from irstep.tui.draw.export.files import export_steps
from irstep.tui.draw.export.pictures import Picture
from tests.tui.draw.samples import ODD_NAMES, batch_norm_step, odd_picture

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --dump-dom"
DRIVER = """<script>
const seen = KEYS.map((key) => {
  if (key === "click") document.querySelectorAll("nav button")[1].click();
  else document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  const text = (selector) => document.querySelector(selector)?.textContent;
  const shown = [...document.querySelectorAll(".node")]
    .filter((node) => getComputedStyle(node).visibility === "visible");
  return {
    title: text("h2"), note: text("header li"), diff: text(".diff"), boxes: shown.length,
    entry: text("[aria-current]"), view: text("[aria-pressed=true]"), op: text(".node text"),
    scripts: document.scripts.length,
  };
});
document.body.innerHTML = "<output></output>";
document.querySelector("output").textContent = JSON.stringify(seen);
</script>"""


def press(page, keys):
    """What the page shows after each key."""
    page.write_text(page.read_text() + DRIVER.replace("KEYS", json.dumps(keys)))
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    profile = f"--user-data-dir={page.parent / 'profile'}"
    command = [CHROMIUM, *FLAGS.split(), *as_root, profile, page.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return json.loads(html.unescape(re.search("<output>(.*)</output>", done.stdout)[1]))


@pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")
def test_the_keys_step_and_switch_views_and_names_stay_text(tmp_path):
    steps = [
        Picture((batch_norm_step(),), f"step {n}", notes=(f"tfrt +{n}",), diff=(f"+ %{n}",))
        for n in (1, 2, 3)
    ]
    page = tmp_path / "steps.html"
    export_steps([*steps, *map(odd_picture, ODD_NAMES)], page, "</title><script>x()</script>")
    assert not re.search(r'(src|href)="[^#]|url\(|@import', page.read_text())
    script = [
        ("ArrowLeft", 1, "both", 10),
        ("ArrowRight", 2, "both", 10),
        (" ", 2, "after", 9),
        (" ", 2, "before", 3),
        ("ArrowDown", 3, "before", 3),
        (" ", 3, "both", 10),
        ("Home", 1, "both", 10),
        ("click", 2, "both", 10),
        ("ArrowUp", 1, "both", 10),
    ]
    keys = [key for key, *_ in script] + ["End"] + ["ArrowLeft"] * (len(ODD_NAMES) - 1)
    states = press(page, keys)
    for (_, n, view, boxes), state in zip(script, states, strict=False):
        assert (state["title"], state["view"], state["boxes"]) == (f"step {n}", view, boxes)
        assert (state["note"], state["diff"]) == (f"tfrt +{n}", f"+ %{n}")
        assert state["entry"].startswith(f"step {n}")
    for shown, state in zip(reversed(ODD_NAMES.values()), states[len(script) :], strict=True):
        assert {state[part] for part in ("title", "note", "diff", "op")} == {shown}
        assert state["scripts"] == 2
