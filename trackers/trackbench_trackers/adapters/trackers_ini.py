"""Read an entry of vot-toolkit's `trackers.ini` as a program to start."""

import configparser
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

from trackbench import TrackbenchError


@dataclass(frozen=True)
class Program:
    """A command that speaks TraX. `arguments` are sent to it with every initialisation."""

    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    uses_socket: bool = False
    source_files: list[Path] = field(default_factory=list)
    entry: str = ""


def from_command(command: str, folder: Path) -> Program:
    """Trackers start in a temporary folder, so words that are files in `folder` become absolute."""
    words = shlex.split(command)
    if not words:
        raise TrackbenchError("the TraX command is empty")
    # Unlike pathlib, os.path takes words that are too long to be a path.
    files = {word: folder / word for word in words if os.path.isfile(folder / word)}  # noqa: PTH113
    return Program([str(files.get(word, word)) for word in words], source_files=[*files.values()])


def from_ini(path: Path, name: str) -> Program:
    parser = configparser.ConfigParser(interpolation=None, delimiters="=")
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"), str(path))
    except (OSError, UnicodeError, configparser.Error) as error:
        raise TrackbenchError(f"cannot read {path}: {error}") from None
    if not parser.has_option(name, "command"):
        raise TrackbenchError(
            f"{path} has no entry {name!r} with a command; it has {', '.join(parser.sections())}"
        )
    entry, folder = parser[name], path.parent.absolute()
    protocol, command = entry.get("protocol", "trax"), entry["command"]
    paths = [folder / part for part in entry.get("paths", "").split(os.pathsep) if part]
    environment = {
        key.removeprefix("env_").upper(): os.path.expandvars(value)
        for key, value in entry.items()
        if key.startswith("env_")
    }

    def prepend(variable: str, folders: list[Path]) -> None:
        earlier = environment.get(variable) or os.environ.get(variable)
        if folders:
            environment[variable] = os.pathsep.join([*map(str, folders), *filter(None, [earlier])])

    prepend(
        "LD_LIBRARY_PATH", [folder / p for p in entry.get("linkpaths", "").split(os.pathsep) if p]
    )
    if protocol == "trax":
        native = from_command(command, folder)
        words, sources = native.command, native.source_files
    elif protocol == "traxpython":
        prepend("PYTHONPATH", paths)
        is_module = re.fullmatch(r"[\w.]+", command)
        words = [entry.get("python", sys.executable), "-m" if is_module else "-c", command]
        sources = [file for place in paths for file in _python_files(place)]
    elif protocol in ("traxmatlab", "traxoctave"):
        quoted = [str(place).replace("'", "''") for place in paths]
        script = "".join(f"addpath('{place}'); " for place in quoted) + command
        is_matlab = protocol == "traxmatlab"
        words = (
            ["matlab", "-batch", script] if is_matlab else ["octave", "--no-gui", "--eval", script]
        )
        sources = [file for place in paths for file in place.rglob("*.m")]
    else:
        raise TrackbenchError(
            f"{path}: protocol {protocol!r} is not trax, traxpython, traxmatlab or traxoctave"
        )
    arguments = {k.removeprefix("arg_"): v for k, v in entry.items() if k.startswith("arg_")}
    uses_socket = entry.getboolean("socket", protocol == "traxmatlab")
    return Program(words, environment, arguments, bool(uses_socket), sources, repr(dict(entry)))


def _python_files(folder: Path) -> list[Path]:
    """What can be imported from a folder: its modules, and its packages' modules."""
    packages = (marker.parent for marker in folder.glob("*/__init__.py"))
    return [*folder.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))]
