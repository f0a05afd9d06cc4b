"""Fixtures for all tests."""

import uuid

import platformdirs
import pytest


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
