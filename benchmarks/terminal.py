"""Drives the real app on a pseudo-terminal, and times what it paints."""

import os
import random
import select
import signal
import struct
import subprocess
import tempfile
import time

from benchmarks.measure import IRSTEP

_PATIENCE = 600
KEYS = {"scroll": (b"\x1b[6~", 20), "step": (b"n", 50)}
"""Each key, and how often ResNet-50 has room for it."""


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
            if not select.select([self.master], [], [], _PATIENCE)[0]:
                raise SystemExit(f"the app never painted {text}")
            seen = seen[-len(text) * 4 :] + os.read(self.master, 1 << 16)

    def press(self, key: bytes, awaited: str) -> float:
        """The time until `awaited` is painted."""
        started = time.perf_counter()
        os.write(self.master, key)
        self.wait_for(awaited)
        return time.perf_counter() - started

    def drain(self, quiet: float) -> None:
        while select.select([self.master], [], [], quiet)[0]:
            os.read(self.master, 1 << 16)

    def slowest_keys(self, name: str) -> float:
        """The 95th percentile of the time from a key to the graph's last row being written."""
        times, (key, count) = [], KEYS[name]
        for _ in range(count):
            self.drain(0.15 + random.random() / 20)
            times.append(self.press(key, "\x1b[36;"))
        return sorted(times)[round(0.95 * len(times)) - 1]

    def close(self) -> None:
        self.child.send_signal(signal.SIGKILL)
        self.child.wait()
        os.close(self.master)
        self.state.cleanup()
