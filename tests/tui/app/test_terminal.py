"""The app on a real pseudo-terminal: piped input, and no worker left behind."""

import os
import select
import signal
import subprocess
import sys
import time
from base64 import b64encode
from pathlib import Path

import pytest

from irstep.tui.cli.commands.demo import EXAMPLES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Terminal:
    def __init__(self, *words, stdin=None, program=None):
        self.master, slave = os.openpty()
        command = [*(program or [Path(sys.executable).with_name("irstep")]), *words]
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


def test_no_argument_asks_for_a_file_and_the_terminal_gets_what_is_copied():
    terminal = Terminal()
    wait_for(lambda: terminal.shows("Recent files and demos"))
    os.write(terminal.master, f"{EXAMPLES / 'tour.mlir'}\r".encode())
    wait_for(lambda: terminal.shows("Conv2D"))
    os.write(terminal.master, b"Y")
    # OSC 52, which reaches the user's own clipboard over SSH.
    wait_for(lambda: terminal.shows("\x1b]52;c;" + b64encode(b'%conv = "tf.Conv2D').decode()))
    os.write(terminal.master, b"q")
    wait_for(terminal.has_ended)
    assert terminal.process.returncode == 0


@pytest.mark.parametrize("how", [b"q", b"\x03", "closed", signal.SIGTERM, signal.SIGKILL])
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


@pytest.mark.parametrize("delay", [0, 0.02, 0.05])
def test_a_terminal_that_closes_before_the_first_frame_leaves_no_process(delay):
    terminal = Terminal("demo")
    wait_for(lambda: terminal.shows("\x1b[?1049h"))
    time.sleep(delay)
    children = terminal.children()
    os.close(terminal.master)
    wait_for(lambda: not any(map(is_running, [terminal.process.pid, *children])))
    assert terminal.process.wait() == 128 + signal.SIGHUP


def test_sigterm_ends_a_rule_that_holds_the_gil(scratch):
    Path("r.py").write_text("import itertools, os\nos.mkdir('begun')\nsum(itertools.repeat(0))")
    terminal = Terminal(EXAMPLES / "tour.mlir", "--rules", "r.py")
    wait_for(lambda: not terminal.has_ended() and Path("begun").exists())
    children = terminal.children()
    terminal.process.terminate()
    wait_for(terminal.has_ended)
    wait_for(lambda: not any(map(is_running, children)))
    assert terminal.shows("\x1b[?1049l")


def test_a_crash_of_the_screen_names_the_file_with_its_traceback(scratch, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    code = "from irstep.tui import app, cli; app.Main.show = None; exit(cli.main(['demo']))"
    terminal = Terminal(program=[sys.executable, "-c", code])
    wait_for(terminal.has_ended)
    (kept,) = scratch.glob("irstep-crash-*")
    assert terminal.process.returncode == 2 and terminal.shows(str(kept))
    assert "_read_news" in kept.read_text() and not terminal.shows("Traceback")
