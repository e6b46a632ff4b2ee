"""What the tests and the docstrings' examples share."""

import os

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:
    # Two workers' threads that spin for the same cores make torch ten times slower.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRACKBENCH_DATA", raising=False)
