"""The app on a real pseudo-terminal: piped input, and no worker left behind."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from irstep.tui.cli.demo import EXAMPLES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Terminal:
    def __init__(self, *words, stdin=None):
        self.master, slave = os.openpty()
        command = [Path(sys.executable).with_name("irstep"), *words]
        environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "120", "LINES": "40"}
        self.process = subprocess.Popen(
            command,
            stdin=stdin or slave,
            stdout=slave,
            stderr=slave,
            env=environment,
            start_new_session=True,
        )
        os.close(slave)
        self.seen = b""

    def shows(self, text):
        try:
            while select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 1 << 16)
        except OSError:
            pass
        return text.encode() in self.seen

    def children(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for task in tasks for pid in task.read_text().split()]

    def has_ended(self):
        self.shows("")
        return self.process.poll() is not None


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_piped_input_still_takes_keys():
    with (EXAMPLES / "tour.mlir").open() as file:
        terminal = Terminal("-", "--rules", "batch-norm", stdin=file)
    wait_for(lambda: terminal.shows("Conv2D"))
    os.write(terminal.master, b"n")
    wait_for(lambda: terminal.shows("Rsqrt"))
    os.write(terminal.master, b"q")
    wait_for(terminal.has_ended)
    assert terminal.process.returncode == 0


@pytest.mark.parametrize("how", [b"q", b"\x03", "closed", signal.SIGHUP, signal.SIGKILL])
def test_no_worker_is_left_behind(how):
    terminal = Terminal("demo")
    wait_for(lambda: terminal.shows("Conv2D"))
    workers = terminal.children()
    assert workers
    if isinstance(how, bytes):
        os.write(terminal.master, how)
    elif how == "closed":
        os.close(terminal.master)
    else:
        terminal.process.send_signal(how)
    wait_for(terminal.has_ended)
    wait_for(lambda: not any(map(is_running, workers)))
    assert not terminal.shows("Traceback")
