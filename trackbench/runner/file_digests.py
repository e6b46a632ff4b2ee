"""Name and digest the files and the environment variables that a loaded tracker uses."""

import hashlib
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from trackbench.runner.devices import SHARED_OUT_VARIABLES
from trackbench.store.privacy import secret_digest
from trackbench.store.tracker_files import VARIABLE, TrackerFiles, code_digest, file_digest, name_of

READS_VARIABLE = re.compile(rb"""(?:environ\[|environ\.get\(|getenv\()\s*["'](\w+)["']""")


class FileDigests:
    """Remembers each file's name and digest as they were when the tracker first used it."""

    def __init__(self) -> None:
        self._started_ns = time.time_ns()
        self._environment = dict(os.environ)
        self._variables: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._digests: dict[str, str | None] = {}
        self._code: dict[str, str | None] = {}

    def of(
        self, paths: Mapping[str, list[str]], excerpts: Mapping[str, str], roots: list[str]
    ) -> TrackerFiles:
        """Return the digests of a `Watcher`'s paths. An excerpt stands for its whole file."""
        for path, text in excerpts.items():
            self._digests.setdefault(path, hashlib.sha256(text.encode()).hexdigest())
        inputs = {*paths["inputs"], *excerpts}
        for path in sorted({*inputs, *paths["opened"]} - self._digests.keys()):
            self._digests[path] = file_digest(Path(path))
            if path.endswith(".py"):
                self._code[path] = code_digest(Path(path))
                self._add_variables(Path(path))

        def named(digests: Mapping[str, str | None], wanted: set[str]) -> dict[str, str]:
            found = ((path, digests.get(path)) for path in sorted(wanted))
            return {self._name(path, roots): digest for path, digest in found if digest}

        return TrackerFiles(
            named(self._digests, inputs),
            named(self._code, inputs),
            named(self._digests, set(paths["opened"]) - inputs) | self._variables,
            [self._name(path, roots) for path in paths["written"]],
        )

    def edited(self, modules: list[str]) -> list[str]:
        """Name the files that have been written since the tracker was loaded.

        Its `modules` are left out, since Python reads each only once. Other source counts: a TraX
        program reads its own at every start.
        """
        names = []
        for path in self._names.keys() - set(modules):
            with suppress(OSError):
                if Path(path).stat().st_mtime_ns > self._started_ns:
                    names.append(self._names[path])
        return names

    def _add_variables(self, source: Path) -> None:
        """Digest the environment variables that a module reads by name."""
        with suppress(OSError):
            for name in map(bytes.decode, set(READS_VARIABLE.findall(source.read_bytes()))):
                if name not in SHARED_OUT_VARIABLES:
                    value = self._environment.get(name)
                    digest = "not set" if value is None else secret_digest(name, value)
                    self._variables[VARIABLE + name] = digest

    def _name(self, path: str, roots: list[str]) -> str:
        if path not in self._names:
            name = name_of(path, roots)
            self._names[path] = name_of(path, []) if name in self._names.values() else name
        return self._names[path]
