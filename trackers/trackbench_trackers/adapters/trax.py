"""Trackers in any language that speak TraX, the VOT challenge's protocol."""

import os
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

from trackbench import Image, Reply, TrackbenchError
from trackbench_trackers.adapters.trackers_ini import from_command, from_ini

CONNECT_SECONDS = 120
PARTING_SECONDS = 1
LOG_PIECES = 4000


class Trax:
    """A TraX program, from an `entry` of a `trackers.ini` or from a `command` line.

    As in the VOT toolkit, the program is started afresh for every initialisation: many accept
    only one. That start-up counts as part of the initialisation's time.
    """

    def __init__(self, ini: str = "trackers.ini", entry: str = "", command: str = "") -> None:
        try:
            self._trax = import_module("trax")
        except ImportError:
            raise TrackbenchError("TraX trackers need vot-trax: pip install vot-trax") from None
        if bool(entry) == bool(command):
            raise TrackbenchError("give --tracker trackers.ini:NAME, or --set command='PROGRAM'")
        self._program = from_ini(Path(ini), entry) if entry else from_command(command, Path.cwd())
        self.source_files = self._program.source_files
        # The other entries in the file are no part of this tracker.
        self.source_excerpts = {Path(ini): self._program.entry} if entry else {}
        self._cleanup = ExitStack()
        self._is_fresh = False
        self._start()
        self.wants_polygon = "polygon" in self._client.region_formats

    def init(self, image: Image, region: tuple[float, ...]) -> None:
        if not self._is_fresh:
            self._start()
        self._is_fresh = False
        objects = [(self._region(region), self._program.arguments)]
        self._talk(self._client.initialize, self._image(image), objects, self._program.arguments)

    def update(self, image: Image) -> Reply:
        objects, _ = self._talk(self._client.frame, self._image(image), {}, [])
        region = objects[0][0]
        if region.type == "special":
            return None
        if region.type == "mask":
            x, y, width, height = cv2.boundingRect(region.array())
            return (x + region.offset[0], y + region.offset[1], width, height) if width else None
        return np.array(region.bounds() if region.type == "rectangle" else list(region))

    def close(self) -> None:
        self._cleanup.close()

    def _start(self) -> None:
        from trax.client import Client

        self.close()
        keep, program = self._cleanup.enter_context, self._program
        self._folder = Path(keep(tempfile.TemporaryDirectory(prefix="trax")))
        environment = {**os.environ, **program.environment, "TRAX": "1"}
        if program.uses_socket:
            listener = keep(socket.create_server(("127.0.0.1", 0)))
            environment["TRAX_SOCKET"] = str(listener.getsockname()[1])
        self._errors = keep((self._folder / "stderr.log").open("w+", errors="replace"))
        self._log: deque[str] = deque(maxlen=LOG_PIECES)
        try:
            self._process = process = subprocess.Popen(
                program.command,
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
            raise TrackbenchError(
                f"{self._program.command[0]} stopped speaking TraX ({error}). It printed:\n{output}"
            ) from None

    def _image(self, image: Image) -> dict[str, Any]:
        """A file, which nearly all trackers accept, in a lossless format that is quick to write."""
        if "path" not in self._client.image_formats:
            return {"color": self._trax.MemoryImage.create(image)}
        # Some wrappers read the first image only after asking for the second.
        self._images_sent += 1
        (self._folder / f"{self._images_sent - 3:08d}.bmp").unlink(missing_ok=True)
        path = str(self._folder / f"{self._images_sent:08d}.bmp")
        cv2.imwrite(path, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        return {"color": self._trax.FileImage.create(path)}

    def _region(self, region: tuple[float, ...]) -> Any:
        """The library converts a rectangle for a program that wants something else."""
        if len(region) == 4:
            return self._trax.Rectangle.create(*region)
        return self._trax.Polygon.create(list(zip(region[::2], region[1::2], strict=True)))
