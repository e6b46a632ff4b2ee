"""See which files of a results folder a command has written."""

from pathlib import Path


def stamps(folder):
    """For every file under a folder but the locks, what changes if it is written or moved."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(p.relative_to(folder)): (p.stat().st_ino, p.stat().st_mtime_ns) for p in paths}


def runs_made_by(command, label_folder):
    """Call `command`, and return the names of the runs' files that it has written."""
    before = stamps(label_folder)
    command()
    written = (name for name, stamp in stamps(label_folder).items() if before.get(name) != stamp)
    return sorted(name for name in written if name.endswith(".txt") and "_time" not in name)
