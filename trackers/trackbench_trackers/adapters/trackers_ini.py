"""Read an entry of vot-toolkit's `trackers.ini` as a program to start."""

import configparser
import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trackbench import TrackbenchError

PROTOCOLS = ("trax", "traxpython", "traxmatlab", "traxoctave")
OTHER_PROTOCOLS = ("folder", "folderpython", "foldermatlab", "folderoctave", "python")


@dataclass(frozen=True)
class Program:
    """A command that speaks TraX.

    Attributes:
        command: The program and its arguments.
        source_files: Its code, as far as that is known before it runs.
        variables: What is set in its environment.
        search_paths: The folders to put first in variables such as PYTHONPATH.
        arguments: What is sent to it with every initialisation.
        uses_socket: It speaks over a local port, and not over its standard streams.
        entry: The entry as text. Records hold a digest of this, so its form must stay.
        python: The words that start its Python, if the entry or the user names one.
    """

    command: list[str]
    source_files: list[Path]
    variables: dict[str, str] = field(default_factory=dict)
    search_paths: dict[str, list[Path]] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    uses_socket: bool = False
    entry: str = ""
    python: list[str] = field(default_factory=list)


def from_command(command: str, folder: Path) -> Program:
    """Trackers start in a temporary folder, so words that are files in `folder` become absolute."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise TrackbenchError(f"cannot read the TraX command {command!r}: {error}") from None
    if not words:
        raise TrackbenchError("the TraX command is empty")
    # Unlike pathlib, os.path takes words that are too long to be a path.
    files = {word: folder / word for word in words if os.path.isfile(folder / word)}  # noqa: PTH113
    return Program([str(files.get(word, word)) for word in words], [*files.values()])


def from_ini(path: Path, name: str, python: str = "") -> Program:
    """Return the program of an entry. `python` replaces the interpreter that the entry names."""
    entry, as_written = _read_entry(path, name)
    folder, protocol, command = path.parent.absolute(), _protocol(entry, path), entry["command"]
    paths = [folder / part for part in entry.get("paths", "").split(os.pathsep)]
    linked = [folder / part for part in entry.get("linkpaths", "").split(os.pathsep) if part]
    search_paths, sources = {"LD_LIBRARY_PATH": linked}, []
    interpreter = [python] if python else []
    if protocol == "trax":
        native = from_command(command, folder)
        words, sources = native.command, native.source_files
    elif protocol == "traxpython":
        search_paths["PYTHONPATH"] = paths
        if entry.get("python") and not python:
            interpreter = from_command(entry["python"], folder).command
        words = [*interpreter] or [sys.executable]
        is_module = re.fullmatch(r"[\w.]+", command)
        words += ["-m", command] if is_module else ["-c", f"import sys\n{command}"]
    else:
        quoted = [str(place).replace("'", "''") for place in paths]
        script = "".join(f"addpath('{place}'); " for place in quoted) + command
        if protocol == "traxmatlab":
            words = [entry.get("matlab", "matlab"), "-batch", script]
        else:
            words = ["octave", "--no-gui", "--eval", script]
        sources = _matlab_files(command, paths)
    variables = {k.upper(): os.path.expandvars(v) for k, v in _prefixed(entry, "env_").items()}
    socket = entry.get("socket", str(protocol == "traxmatlab")).lower()
    if (uses_socket := configparser.ConfigParser.BOOLEAN_STATES.get(socket)) is None:
        raise TrackbenchError(f"{path}: socket is {entry['socket']!r}, and must be true or false")
    arguments = _prefixed(entry, "arg_")
    return Program(
        words, sources, variables, search_paths, arguments, uses_socket, as_written, interpreter
    )


def _read_entry(path: Path, name: str) -> tuple[dict[str, str], str]:
    """Return an entry's values, with `%%` and `%(key)s` replaced, and its text without that."""
    parser = configparser.ConfigParser()
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeError:
        raise TrackbenchError(f"cannot read {path}: save it as UTF-8") from None
    except (OSError, configparser.Error) as error:
        raise TrackbenchError(f"cannot read {path}: {error}") from None
    if not parser.has_option(name, "command"):
        raise TrackbenchError(
            f"{path} has no entry {name!r} with a command; it has {', '.join(parser.sections())}"
        )
    raw = {key: parser.get(name, key, raw=True) for key in parser[name]}

    def value(key: str) -> str:
        try:
            return parser.get(name, key)
        except configparser.InterpolationError:  # A lone % can only mean itself.
            return raw[key]

    return {key: value(key) for key in raw}, repr(raw)


def _protocol(entry: Mapping[str, str], path: Path) -> str:
    protocol = entry.get("protocol", "trax")
    if protocol in OTHER_PROTOCOLS:
        raise TrackbenchError(
            f"{path}: vot-toolkit's {protocol!r} protocol is not supported. Use a TraX protocol, "
            "such as traxpython, or run the tracker's class as file.py:Class with --python"
        )
    if protocol not in PROTOCOLS:
        raise TrackbenchError(f"{path}: protocol {protocol!r} is none of {', '.join(PROTOCOLS)}")
    return protocol


def _prefixed(entry: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {key.removeprefix(prefix): text for key, text in entry.items() if key.startswith(prefix)}


def _matlab_files(command: str, folders: list[Path]) -> list[Path]:
    """Return the files in `folders` whose functions the command names, or those files do."""
    unused = {file.stem: file for folder in reversed(folders) for file in folder.glob("*.m")}
    texts, used = [command], []
    while texts:
        for name in sorted(unused.keys() & re.findall(r"\w+", texts.pop())):
            used.append(unused.pop(name))
            texts.append(used[-1].read_text(errors="replace"))
    return used
