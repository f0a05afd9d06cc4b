"""The layout process: it answers, can be stopped, restarts, and does not outlive its parent."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from irstep.ir.errors import IrstepError
from irstep.tui.draw.layout.arrange import layout
from irstep.tui.draw.layout.worker import Cancelled, LayoutWorker
from tests.tui.draw.samples import batch_norm_step, residual_chain

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads process states in /proc")

STUCK_PYGRAPHVIZ = """
import ctypes, os, pathlib
pathlib.Path(__file__).with_name("pid").write_text(f"{os.getpid()} ")
ctypes.PyDLL(None).sleep(600)  # As dot does, this keeps the GIL.
"""


@pytest.fixture
def worker():
    with closing(LayoutWorker()) as worker:
        yield worker


@pytest.fixture
def stuck(tmp_path, monkeypatch):
    """Makes new children hang in dot. Gives a function that waits for one, and returns its pid."""
    (tmp_path / "pygraphviz.py").write_text(STUCK_PYGRAPHVIZ)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    note = tmp_path / "pid"

    def wait():
        wait_until(lambda: note.exists() and note.read_text().endswith(" "))
        return int(note.read_text())

    return wait


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_it_gives_the_same_layout_quietly_and_restarts_after_a_crash(worker, capfd):
    assert worker.pid is None
    first = worker.layout(residual_chain(3), 80)
    assert first == layout(residual_chain(3), 80)
    os.kill(worker.pid, signal.SIGKILL)
    step = residual_chain(3, 1, 0)
    assert worker.layout(step, 80, first) == layout(step, 80, first)
    pid = worker.pid
    worker.cancel()
    assert worker.layout(step, 80) == layout(step, 80) and worker.pid == pid
    worker.close()
    assert not alive(pid) and capfd.readouterr() == ("", "")
    with pytest.raises(Cancelled):
        worker.layout(step, 80)


def test_cancel_stops_a_running_job(worker, stuck, monkeypatch):
    with ThreadPoolExecutor() as pool:
        job = pool.submit(worker.layout, batch_norm_step(), 80)
        pid = stuck()
        worker.cancel()
        assert isinstance(job.exception(), Cancelled) and not alive(pid)
    monkeypatch.delenv("PYTHONPATH")
    assert worker.layout(batch_norm_step(), 80).width == 80


def test_a_time_out_is_an_error(worker, stuck):
    worker.timeout = 0.2
    with pytest.raises(IrstepError, match=r"more than 0\.2 s"):
        worker.layout(batch_norm_step(), 80)
    assert worker.pid is None


@pytest.mark.parametrize(
    ("fault", "message"),
    [("raise ImportError", "needs Graphviz"), ("import os; os._exit(3)", "stopped unexpectedly")],
)
def test_a_failure_in_the_child_is_an_error(worker, tmp_path, monkeypatch, fault, message):
    (tmp_path / "pygraphviz.py").write_text(fault)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(IrstepError, match=message):
        worker.layout(batch_norm_step(), 80)


def test_the_child_dies_with_its_parent_even_inside_dot(stuck):
    program = (
        "from irstep.tui.draw.layout.worker import LayoutWorker\n"
        "from tests.tui.draw.samples import batch_norm_step\n"
        "LayoutWorker(timeout=600).layout(batch_norm_step(), 80)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=Path(__file__).parents[3]) as parent:
        try:
            pid = stuck()
            assert alive(pid)
        finally:
            parent.kill()
    wait_until(lambda: not alive(pid))
