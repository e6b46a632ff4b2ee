"""The other toolkits and an earlier trackbench, each in an environment of its own."""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

HERE = Path(__file__).parent.absolute()
RELEASE, RELEASE_COMMIT = "0.2.0", "8cd24f2"
OURSELVES = "trackbench"
REQUIREMENTS = {
    "got10k": ["got10k==0.1.3", "six", "numpy==1.23.5"],
    "vot": ["vot-toolkit==0.9.0", "attributee==0.1.9"],
    "vot-resets": ["vot-toolkit==0.7.4", "attributee==0.1.9"],  # the last that runs resets
    "vot-anchors": ["vot-toolkit==0.7.1", "attributee==0.1.9"],
    "numpy": ["numpy==1.23.5"],  # a tracker's own environment
}


def title(name: str) -> str:
    return name if name == OURSELVES else REQUIREMENTS[name][0].replace("==", " ")


def program(name: str, script: str | None, environments: Path) -> list[str | Path]:
    """How to start a peer."""
    if name == OURSELVES:
        return [sys.executable, Path(sys.executable).with_name("trackbench")]
    return [interpreter(name, environments), HERE / (script or f"peer_{name.partition('-')[0]}.py")]


def interpreter(name: str, environments: Path) -> Path:
    """The Python of an environment that is installed from PyPI on first use."""
    folder, wanted = environments / name, " ".join(REQUIREMENTS[name])
    if not _holds(folder, wanted):
        _install(folder, *REQUIREMENTS[name])
        (folder / "installed").write_text(wanted)
    return folder / "bin/python"


def earlier_release(environments: Path) -> Path:
    """The Python of an environment in which `RELEASE` is built from git on first use.

    It borrows this environment's libraries, so that only trackbench differs between the two.
    """
    folder, libraries = environments / RELEASE, sysconfig.get_path("purelib")
    wanted = f"{RELEASE_COMMIT} {libraries}"
    if not _holds(folder, wanted):
        with tempfile.TemporaryDirectory() as scratch:
            archive = f"{scratch}/trackbench.tar"
            export = ["git", "archive", "--prefix=trackbench/", "-o", archive, RELEASE_COMMIT]
            subprocess.run(export, cwd=HERE.parent, check=True)
            _install(folder, "--no-deps", archive)
        (packages,) = folder.glob("lib/*/site-packages")
        (packages / "libraries.pth").write_text(libraries)
        (folder / "installed").write_text(wanted)
    return folder / "bin/python"


def _holds(folder: Path, wanted: str) -> bool:
    return (folder / "installed").exists() and (folder / "installed").read_text() == wanted


def _install(folder: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
    pip = [folder / "bin/python", "-I", "-m", "pip"]
    subprocess.run([*pip, "install", "-q", *arguments], check=True)
