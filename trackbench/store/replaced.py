"""Keep the results that a run replaces, so that none is ever lost."""

import itertools
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

FOLDER_NAME = "replaced"


class ReplacedResults:
    """`RESULTS/replaced/<time>/`, which is made when first needed and is a results root itself.

    Attributes:
        roots: Each such folder that has been made.
    """

    def __init__(self, results: Path) -> None:
        self._parent = results / FOLDER_NAME
        self._lock = threading.Lock()
        self._root: Path | None = None
        self.roots: list[Path] = []

    def place_for(self, label_folder: Path) -> Path:
        """Return where the files of a label are kept."""
        with self._lock:
            if self._root is None:
                self._root = self._new_root()
                self.roots.append(self._root)
            return self._root / label_folder.parent.name / label_folder.name

    def begin_another(self) -> None:
        """Use a new folder from now on, for files that may have the names of those taken so far."""
        self._root = None

    def take(self, label_folder: Path, paths: Iterable[Path]) -> None:
        """Move those of a label's files that exist."""
        for path in filter(Path.exists, paths):
            target = self.place_for(label_folder) / path.relative_to(label_folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)

    def _new_root(self) -> Path:
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
        for name in itertools.chain([stamp], (f"{stamp}_{n}" for n in itertools.count(2))):
            with suppress(FileExistsError):
                (self._parent / name).mkdir(parents=True)
                break
        return self._parent / name
