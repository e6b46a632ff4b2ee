import os
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def bare_venv(tmp_path_factory):
    """Makes a venv that holds links to some of this one's distributions, and nothing else."""

    def make(*names):
        folder = tmp_path_factory.mktemp("venv")
        venv.create(folder, symlinks=True)
        (packages,) = folder.glob("lib/*/site-packages")
        for installed in map(distribution, names):
            for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
                (packages / top).symlink_to(installed.locate_file(top))
        return folder

    return make


@pytest.fixture(scope="session")
def environment(bare_venv):
    """A tracker's own environment: the one in $TRACKBENCH_OLD_PYTHON, or a venv with numpy."""
    if folder := os.environ.get("TRACKBENCH_OLD_PYTHON"):
        assert Path(folder).is_absolute()
        assert Path(folder) != Path(sys.prefix)
        return Path(folder)
    return bare_venv("numpy")


@pytest.fixture(params=["here", "in its own environment"])
def anywhere(request, environment):
    """The options for each of the two interpreters that a tracker can run in."""
    return [] if request.param == "here" else ["--python", environment]
