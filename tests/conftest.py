import json
import os
import tarfile
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from trackbench import open_dataset
from trackbench.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
SHARED = os.environ.get("TRACKBENCH_SHARED") and Path(os.environ["TRACKBENCH_SHARED"]).resolve()


class Cli:
    """The command line, run in this process. Arguments after the first are passed as they are."""

    def __call__(self, words, *more, status=0):
        result = CliRunner().invoke(main, [*words.split(), *map(str, more)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def refusal(self, words, *more):
        return self(words, *more, status=1).stderr

    def rows(self, words, *more, status=0):
        return json.loads(self(words, *more, "--format", "json", status=status).stdout)

    def row(self, words, *more, status=0):
        (row,) = self.rows(words, *more, status=status)
        return row


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def plugin():
    """Writes a tracker's source to a file, and returns its `file.py:Class`."""

    def write(source, name="T", file="tracker.py"):
        Path(file).write_text(textwrap.dedent(source))
        return f"{file}:{name}"

    return write


@pytest.fixture(scope="session")
def demo_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    open_dataset("demo", root)
    return root


@pytest.fixture(scope="session")
def shared():
    if not SHARED:
        pytest.skip("set TRACKBENCH_SHARED to the folder of real data")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared, tmp_path_factory):
    """Whole benchmarks' annotations under `datasets`, and published results under `results`."""
    folder = tmp_path_factory.mktemp("reference")
    with tarfile.open(shared / "reference.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
