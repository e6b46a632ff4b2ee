"""The other toolkits, each from PyPI in an environment of its own."""

import subprocess
import sys
from pathlib import Path

REQUIREMENTS = {
    "got10k": ["got10k==0.1.3", "six", "numpy==1.23.5"],
    "vot": ["vot-toolkit==0.9.0", "attributee==0.1.9"],
    "vot-resets": ["vot-toolkit==0.7.4", "attributee==0.1.9"],  # the last that runs resets
}


def title(name: str) -> str:
    return REQUIREMENTS[name][0].replace("==", " ")


def program(name: str, environments: Path) -> list[str | Path]:
    """How to start a peer, which is installed on first use."""
    python, installed = environments / name / "bin/python", environments / name / "installed"
    wanted = " ".join(REQUIREMENTS[name])
    if not installed.exists() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", environments / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *REQUIREMENTS[name]], check=True)
        installed.write_text(wanted)
    return [python, Path(__file__).with_name(f"peer_{name.partition('-')[0]}.py").absolute()]
