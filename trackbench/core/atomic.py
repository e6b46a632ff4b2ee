"""Write files so that a reader sees the old content or the new, and never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFTS = ".[0-9]*.draft.*"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder to, which becomes `path` if the block succeeds.

    Args:
        path: Where the finished file belongs. Its folder is made if it is missing.

    Example:
        >>> with replacing(Path("notes/today.txt")) as draft:
        ...     _ = draft.write_text("done")
        ...     Path("notes/today.txt").exists()
        False
        >>> Path("notes/today.txt").read_text()
        'done'
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.draft.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)
