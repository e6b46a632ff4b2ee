"""The other toolkits and an earlier trackbench, each in an environment of its own."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent.absolute()
ENVIRONMENTS = HERE.parent / os.environ.get("BENCH_ENVIRONMENTS", "build/bench/environments")
RELEASE, RELEASE_COMMIT = "0.2.0", "8cd24f2"
OURSELVES = "trackbench"
REQUIREMENTS = {
    "got10k": ["got10k==0.1.3", "six", "numpy==1.23.5"],
    "vot": ["vot-toolkit==0.9.0", "attributee==0.1.9"],
    "vot-resets": ["vot-toolkit==0.7.4", "attributee==0.1.9"],  # the last that runs resets
    "vot-anchors": [
        "vot-toolkit==0.7.1",
        "attributee==0.1.9",
        "phx-class-registry<5",
        "matplotlib<3.9",
    ],
    "numpy": ["numpy==1.23.5"],  # a tracker's own environment
}


def title(name: str) -> str:
    return name if name == OURSELVES else REQUIREMENTS[name][0].replace("==", " ")


def program(name: str, script: str | None) -> list[str | Path]:
    """How to start a peer."""
    if name == OURSELVES:
        return [sys.executable, Path(sys.executable).with_name("trackbench")]
    return [interpreter(name), HERE / (script or f"peer_{name.partition('-')[0]}.py")]


@cache
def interpreter(name: str) -> Path:
    """The Python of the environment of that name, into which pip installs whatever it lacks."""
    return _install(ENVIRONMENTS / name, *REQUIREMENTS[name])


@cache
def earlier_release() -> Path:
    """The Python of an environment in which `RELEASE` is built from git on first use.

    It borrows this environment's libraries, so that only trackbench differs between the two.
    """
    folder = ENVIRONMENTS / RELEASE
    if not (folder / "bin/trackbench").exists():
        with tempfile.TemporaryDirectory() as scratch:
            archive = f"{scratch}/trackbench.tar"
            export = ["git", "archive", "--prefix=trackbench/", "-o", archive, RELEASE_COMMIT]
            subprocess.run(export, cwd=HERE.parent, check=True)
            _install(folder, "--no-deps", archive)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/python"


def _install(folder: Path, *arguments: str) -> Path:
    python = folder / "bin/python"
    if not (folder / "bin/pip").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [python, "-I", "-m", "pip", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-q", *arguments], check=True)
    return python
