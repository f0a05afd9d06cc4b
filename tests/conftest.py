"""Fixtures for all tests."""

import gc
import uuid

import platformdirs
import pytest

from irstep.rewrites.audit.workers import cores


def pytest_xdist_auto_num_workers():
    """One more than there are cores, as the tests of the app often wait."""
    return cores() + 1


def pytest_collection_finish():
    """The tests and their cases stay to the end, so the collector need not walk them."""
    gc.freeze()


@pytest.fixture(autouse=True)
def early_collection():
    """A command that runs in this process raises the threshold, for a run that keeps its data."""
    gc.set_threshold(2000, 10, 100)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Work in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def state_folder(tmp_path_factory, monkeypatch):
    """Recent files and typed history go to a folder of the test's own."""
    folder = tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    monkeypatch.setattr(platformdirs, "user_state_path", lambda name: folder / name)
    return folder / "irstep"
