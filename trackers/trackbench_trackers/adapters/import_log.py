"""Have a TraX program in Python list the source files that it imports, other than libraries.

This file is copied as `sitecustomize.py` into a folder at the head of the program's PYTHONPATH, so
that Python runs it first. The list is written to `imports.log` in that folder.
"""

import os
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader

LOG_NAME = "imports.log"


def install() -> None:
    """Log each source file from now on, and hand over to the environment's own `sitecustomize`."""
    folder, standard_library = os.path.dirname(__file__), os.path.dirname(os.__file__) + os.sep  # noqa: PTH120
    log_path, get_code = os.path.join(folder, LOG_NAME), SourceFileLoader.get_code  # noqa: PTH118

    def logged(loader: SourceFileLoader, name: str) -> object:
        path = os.path.abspath(loader.path)  # noqa: PTH100 (pathlib would slow every start)
        is_installed = "/site-packages/" in path or "/dist-packages/" in path
        if not (is_installed or path.startswith(standard_library)):
            with suppress(OSError), open(log_path, "ab") as log:  # noqa: PTH123
                log.write(os.fsencode(path) + b"\0")
        return get_code(loader, name)

    sys.path.remove(folder)
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this
    SourceFileLoader.get_code = logged  # type: ignore[assignment,method-assign]


if __name__ == "sitecustomize":
    install()
