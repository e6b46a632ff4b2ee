"""Trackers in any language that speak TraX, the VOT challenge's protocol."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import trackbench
from trackbench import Image, Reply, TrackbenchError, TrackerError
from trackbench_trackers.adapters import import_log
from trackbench_trackers.adapters.trackers_ini import from_command, from_ini

CONNECT_SECONDS = 120
PARTING_SECONDS = 1
LOG_PIECES = 4000
PRINT_VERSIONS = """
import platform
print("version: python " + platform.python_version())
from importlib import metadata
for name in ("numpy", "torch"):
    for found in metadata.distributions(name=name):
        print("version: " + name + " " + found.version)
"""


class Trax:
    """A TraX program, from an `entry` of a `trackers.ini` or from a `command` line.

    As in the VOT toolkit, the program is started afresh for every initialisation: many accept
    only one. That start-up is never timed. `python` is the interpreter that `--python` names.
    """

    def __init__(
        self, ini: str = "trackers.ini", entry: str = "", command: str = "", python: str = ""
    ) -> None:
        try:
            self._trax = import_module("trax")
        except ImportError:
            raise TrackbenchError("TraX trackers need vot-trax: pip install vot-trax") from None
        if bool(entry) == bool(command):
            raise TrackbenchError("give --tracker trackers.ini:NAME, or --set command='PROGRAM'")
        self._program = (
            from_ini(Path(ini), entry, python) if entry else from_command(command, Path.cwd())
        )
        self._python = python
        # The other entries in the file are no part of this tracker.
        self.source_excerpts = {Path(ini): self._program.entry} if entry else {}
        self._imported: set[str] = set()
        self._cleanup = ExitStack()
        try:
            self._start()
            if others := sorted(set(self._client.channels) - {"color"}):
                raise TrackbenchError(
                    f"the TraX program asks for {' and '.join(others)} images, and trackbench "
                    "passes only color"
                )
        except BaseException:
            self.close()
            raise
        self.wants_polygon = "polygon" in self._client.region_formats
        self.wants_mask = "mask" in self._client.region_formats
        if interpreter := self._program.python or ([python] if python else []):
            self.program_versions = self._versions(interpreter)

    @property
    def source_files(self) -> list[Path]:
        """The files on its command line, and the Python files that it has imported so far."""
        self._read_import_log()
        return [*self._program.source_files, *map(Path, sorted(self._imported))]

    def before_init(self) -> None:
        if not self._is_fresh:
            self._start()

    def init(self, image: Image, region: Any, image_file: str | None = None) -> None:
        self.before_init()  # for callers other than trackbench
        self._is_fresh, arguments = False, self._program.arguments
        objects = [(self._region(region), arguments)]
        self._talk(self._client.initialize, self._image(image, image_file), objects, arguments)

    def update(self, image: Image, image_file: str | None = None) -> Reply:
        objects, _ = self._talk(self._client.frame, self._image(image, image_file), {}, [])
        region, properties = objects[0]
        if region.type == "special":
            return None
        if region.type == "mask":
            x, y = region.offset()
            found: Any = _in_image(region.array(), x, y, image.shape[:2])
        else:
            found = region.bounds() if region.type == "rectangle" else list(region)
        return {"region": found, "confidence": _confidence(properties)}

    def close(self) -> None:
        self._cleanup.close()

    def _start(self) -> None:
        from trax.client import Client

        self.close()
        keep, program = self._cleanup.enter_context, self._program
        self._folder = Path(keep(tempfile.TemporaryDirectory(prefix="trax")))
        self._hook_folder = Path(keep(tempfile.TemporaryDirectory(prefix="trax")))
        shutil.copy(import_log.__file__, self._hook_folder / "sitecustomize.py")
        self._cleanup.callback(self._read_import_log)
        command, environment = self._launch(program.command)
        if program.uses_socket:
            listener = keep(socket.create_server(("127.0.0.1", 0)))
            environment["TRAX_SOCKET"] = str(listener.getsockname()[1])
        self._errors = keep((self._folder / "stderr.log").open("w+", errors="replace"))
        self._log: deque[str] = deque(maxlen=LOG_PIECES)
        try:
            self._process = process = subprocess.Popen(
                command,
                cwd=self._folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=self._errors if program.uses_socket else subprocess.PIPE,
                stderr=self._errors,
            )
        except OSError as error:
            raise TrackbenchError(f"cannot start {program.command[0]}: {error.strerror}") from None
        keep(process)
        self._cleanup.callback(self._stop, process)
        pipes = [pipe.fileno() for pipe in (process.stdin, process.stdout) if pipe]
        stream = listener.fileno() if program.uses_socket else tuple(pipes)
        self._client = self._talk(Client, stream, CONNECT_SECONDS, self._log.append)
        self._cleanup.callback(self._client.quit)
        self._is_fresh, self._images_sent = True, 0

    def _versions(self, interpreter: list[str]) -> dict[str, str]:
        """Ask the program's Python for its version and those of its libraries, as far as it can."""
        command, environment = self._launch([*interpreter, "-c", PRINT_VERSIONS])
        run = subprocess.run(
            command, cwd=self._folder, env=environment, capture_output=True, errors="replace"
        )
        return dict(re.findall(r"^version: (\w+) (\S+)$", run.stdout, re.MULTILINE))

    def _launch(self, command: list[str]) -> tuple[list[str], dict[str, str]]:
        """Return how to start a command as the program is started, and its variables."""
        environment = dict(os.environ)
        if self._python:
            command, environment = trackbench.activated(self._python, command)
        environment |= {**self._program.variables, "TRAX": "1", "PYTHONUNBUFFERED": "1"}
        hook = ("PYTHONPATH", [self._hook_folder])
        for name, folders in (*self._program.search_paths.items(), hook):
            if parts := [*map(str, folders), *filter(None, [environment.get(name)])]:
                environment[name] = os.pathsep.join(parts)
        return command, environment

    def _read_import_log(self) -> None:
        with suppress(FileNotFoundError):  # It has imported nothing, or is not in Python.
            listed = os.fsdecode((self._hook_folder / import_log.LOG_NAME).read_bytes())
            self._imported.update(listed.split("\0")[:-1])

    @staticmethod
    def _stop(process: subprocess.Popen[bytes]) -> None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(PARTING_SECONDS)
        process.kill()

    def _talk(self, request: Callable[..., Any], *arguments: object) -> Any:
        """On a fault, report what the program itself printed."""
        try:
            return request(*arguments)
        except self._trax.TraxException as error:
            self._stop(self._process)
            self._errors.seek(0)
            printed = [line for line in "".join(self._log).splitlines() if "@@TRAX" not in line]
            output = "\n".join([*printed[-20:], *self._errors.read().splitlines()[-40:]])
            raise TrackerError(
                f"{self._program.command[0]} stopped speaking TraX ({error}). It printed:\n{output}"
            ) from None

    def _image(self, image: Image, file: str | None) -> dict[str, Any]:
        """Return the dataset's file, or else one in a lossless format that is quick to write."""
        if "path" not in self._client.image_formats:
            return {"color": self._trax.MemoryImage.create(image)}
        if file:
            return {"color": self._trax.FileImage.create(str(Path(file).absolute()))}
        # Some wrappers read the first image only after asking for the second.
        self._images_sent += 1
        (self._folder / f"{self._images_sent - 3:08d}.bmp").unlink(missing_ok=True)
        path = str(self._folder / f"{self._images_sent:08d}.bmp")
        cv2.imwrite(path, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        return {"color": self._trax.FileImage.create(path)}

    def _region(self, region: Any) -> Any:
        """The library converts a rectangle for a program that wants something else."""
        if isinstance(region, np.ndarray) and region.ndim == 2:
            x, y, width, height = cv2.boundingRect(region.astype(np.uint8))
            return self._trax.Mask.create(
                region[y : y + height, x : x + width].astype(np.uint8), x, y
            )
        if len(region) == 4:
            return self._trax.Rectangle.create(*region)
        return self._trax.Polygon.create(list(zip(region[::2], region[1::2], strict=True)))


def _in_image(
    pixels: NDArray[np.uint8], x: int, y: int, shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    """Return a mask of the image's size, with `pixels` at (x, y) and cut at the edges.

    Example:
        >>> _in_image(np.ones((2, 2), np.uint8), -1, 1, (2, 3)).astype(int).tolist()
        [[0, 0, 0], [1, 0, 0]]
    """
    mask = np.zeros(shape, dtype=bool)
    inside = pixels[max(-y, 0) : max(shape[0] - y, 0), max(-x, 0) : max(shape[1] - x, 0)]
    mask[max(y, 0) :, max(x, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return mask


def _confidence(properties: dict[str, str]) -> float | None:
    text = properties.get("confidence")
    try:
        return float(text) if text else None
    except ValueError:
        raise TrackerError(f"the TraX program's confidence is {text!r}, no number") from None
