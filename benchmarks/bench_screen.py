"""Drawing: a whole export, the first graph on screen, and a key to its painted frame."""

import os
import random
import select
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import IRSTEP, MODELS, process, report

LARGE, RESNET = MODELS / "gpt_train_100k.stablehlo.mlir.gz", MODELS / "resnet50.tf.mlir"
BERT = MODELS / "bert_encoder.tf.mlir"
CAP = 60
KEYS = {b"\x1b[6~": 20, b"n": 50}
"""Page down and next step, and how often ResNet-50 has room for each."""
# Like a batch-norm step: one op becomes a handful.
RULE = """
from irstep.rewrites import rule, stablehlo, variables
(x,) = variables("x")

@rule(stablehlo.rsqrt(x))
def refine(m):
    y = 1 / stablehlo.sqrt(m[x])
    return y * (1.5 - 0.5 * m[x] * y * y)
"""


class Terminal:
    """The real app, on a pseudo-terminal of 160x50."""

    def __init__(self, *words: object) -> None:
        import fcntl
        import termios

        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "160", "LINES": "50"}
        self.state = tempfile.TemporaryDirectory()
        environment["XDG_STATE_HOME"] = self.state.name
        started = time.perf_counter()
        self.child = subprocess.Popen(
            [IRSTEP, *map(str, words)], stdin=slave, stdout=slave, stderr=slave, env=environment
        )
        os.close(slave)
        self.wait_for("▼")
        self.first_graph = time.perf_counter() - started

    def wait_for(self, text: str) -> None:
        seen = b""
        while text.encode() not in seen:
            if not select.select([self.master], [], [], CAP)[0]:
                raise SystemExit(f"the app never painted {text}")
            seen += os.read(self.master, 1 << 16)

    def drain(self, quiet: float) -> None:
        while select.select([self.master], [], [], quiet)[0]:
            os.read(self.master, 1 << 16)

    def slowest_keys(self, key: bytes) -> float:
        """The 95th percentile of the time from a key to the graph's last row being written."""
        times = []
        for _ in range(KEYS[key]):
            self.drain(0.15 + random.random() / 20)
            started = time.perf_counter()
            os.write(self.master, key)
            self.wait_for("\x1b[36;")
            times.append(time.perf_counter() - started)
        return sorted(times)[round(0.95 * len(times)) - 1]

    def close(self) -> None:
        self.child.send_signal(signal.SIGKILL)
        self.child.wait()
        os.close(self.master)
        self.state.cleanup()


def _export(folder: Path) -> None:
    ours = process([IRSTEP, "export", BERT, "-o", folder / "bert.svg"]).seconds
    opt = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if not opt or not shutil.which("dot"):
        print(f"skipped: mlir-opt or dot is absent; the export took {ours:.2f} s")
        return
    generic = folder / "bert.mlir"
    subprocess.run([IRSTEP, "print", "--generic", BERT, "-o", generic], check=True)
    started = time.perf_counter()
    flags = ["--allow-unregistered-dialect", "--view-op-graph", "-o", os.devnull]
    graph = subprocess.run([opt, *flags, generic], capture_output=True, check=True).stderr
    try:
        subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, timeout=CAP, check=True)
    except subprocess.TimeoutExpired:
        print(f"dot was stopped after {CAP} s")
    theirs = min(CAP, time.perf_counter() - started)
    detail = f"{ours:.2f} s against {theirs:.0f} s"
    report(
        "view-op-graph | dot over export of BERT",
        theirs / ours,
        "≥ 20",
        theirs >= 20 * ours,
        detail,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        _export(Path(name))
        rules = Path(name) / "rules.py"
        rules.write_text(RULE)
        info, firsts = process([IRSTEP, "info", LARGE]).seconds, []
        for _ in range(3):
            terminal = Terminal(LARGE)
            firsts.append(terminal.first_graph)
            terminal.close()
        first = min(firsts)
        detail = f"{first:.2f} s against {info:.2f} s"
        report("first graph over info, 100k ops", first / info, "≤ 2", first <= 2 * info, detail)
        figures = []
        for words in ((RESNET, "--rules", "batch-norm"), (LARGE, "--rules", rules)):
            terminal = Terminal(*words)
            terminal.wait_for("flops")
            figures.append([terminal.slowest_keys(key) for key in KEYS])
            terminal.close()
    for what, small, large in zip(("scroll", "step"), *figures, strict=True):
        detail = f"{large * 1000:.0f} ms against {small * 1000:.0f} ms"
        report(
            f"{what}, p95, 100k ops over ResNet-50",
            large / small,
            "≤ 1.5",
            large <= 1.5 * small,
            detail,
        )
