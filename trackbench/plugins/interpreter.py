"""Find a tracker's own Python, and start it as if its environment had been activated."""

import json
import os
import shutil
import site
import sys
from pathlib import Path

from trackbench.errors import TrackbenchError
from trackbench.plugins.portable.watcher import TOOLKIT_PACKAGES

TOOLKIT = Path(__file__).parents[1]
ACTIVATE_CONDA = (
    'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done; exec "$@"'
)


def find_interpreter(python: str | Path) -> Path:
    """Return the interpreter that a path or a command names, or that a folder holds.

    Links are not followed, since a venv's interpreter is a link to one without its packages.
    """
    path = Path(python).expanduser()
    if path.is_dir():
        candidates = [path / name for name in ("bin/python", "bin/python3", "python", "python3")]
    else:
        candidates = [path, Path(shutil.which(path) or path)]
    for candidate in candidates:
        if candidate.is_file() and os.access(candidate, os.X_OK):
            return candidate.absolute()
    raise TrackbenchError(
        f"--python {python} is neither an interpreter nor a folder with bin/python; "
        "`conda env list` shows the folders of conda's environments"
    )


def activated(python: str | Path, command: list[str]) -> tuple[list[str], dict[str, str]]:
    """Prepare a command to run in a tracker's environment, as if that had been activated.

    Args:
        python: An interpreter or an environment's folder, as for `--python`.
        command: The program and its arguments.

    Returns:
        The command to start, and its environment variables. Nothing in those leads to trackbench's
        own packages, unless the environment is trackbench's.

    Example:
        >>> command, variables = activated(sys.executable, ["python", "--version"])
        >>> variables["PATH"].startswith(str(Path(sys.executable).parent))
        True
    """
    interpreter = find_interpreter(python)
    if any(interpreter.parents[1].glob("etc/conda/activate.d/*.sh")):
        command = ["bash", "-c", ACTIVATE_CONDA, "bash", *command]
    return command, _variables_for(interpreter)


def _variables_for(python: Path) -> dict[str, str]:
    prefix = python.parents[1]
    dropped = ("PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV")
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    if prefix != Path(sys.prefix):
        for name in (
            "PYTHONPATH",
            "LD_LIBRARY_PATH",
            "QT_QPA_PLATFORM_PLUGIN_PATH",
            "QT_QPA_FONTDIR",
        ):
            folders = variables.pop(name, "").split(os.pathsep)
            if kept := [folder for folder in folders if folder and not _is_ours(folder)]:
                variables[name] = os.pathsep.join(kept)
        if TOOLKIT.is_relative_to(site.getusersitepackages()):
            variables["PYTHONNOUSERSITE"] = "1"
    variables["PATH"] = os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)])
    if (prefix / "conda-meta").is_dir():
        variables["CONDA_PREFIX"] = str(prefix)
        if (state := prefix / "conda-meta/state").is_file():  # from `conda env config vars set`
            variables |= json.loads(state.read_bytes()).get("env_vars", {})
    elif (prefix / "pyvenv.cfg").is_file():
        variables["VIRTUAL_ENV"] = str(prefix)
    return variables


def _is_ours(folder: str) -> bool:
    """Tell whether a folder holds trackbench, or lies among the libraries installed for it."""
    holds_toolkit = any(Path(folder, name, "__init__.py").is_file() for name in TOOLKIT_PACKAGES)
    return holds_toolkit or any(map(Path(folder).is_relative_to, site.getsitepackages()))
