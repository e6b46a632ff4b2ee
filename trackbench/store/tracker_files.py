"""The digests of the files that a tracker uses, under names that give no folder away."""

import ast
import hashlib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trackbench.errors import TrackbenchError

ELSEWHERE = "elsewhere-"  # begins the name of a file that lies under none of the roots
VARIABLE = "$"  # begins the name of an environment variable
BUILT_IN_PACKAGE = "trackbench_trackers"


@dataclass(frozen=True)
class TrackerFiles:
    """SHA-256 digests by name. A name starts from the current folder, or from where imports do.

    Attributes:
        inputs: The tracker's own modules, and the files that it or its arguments name.
        code: For each Python file among them, a digest that ignores comments and layout.
        opened: The other files that it read, and its environment variables. They may not matter.
        outputs: The names of the files that it wrote.
    """

    inputs: Mapping[str, str] = field(default_factory=dict)
    code: Mapping[str, str] = field(default_factory=dict)
    opened: Mapping[str, str] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)

    @property
    def digests(self) -> dict[str, str]:
        return {**self.opened, **self.inputs}

    def merged(self, later: "TrackerFiles") -> "TrackerFiles":
        """Return these files and those that a run turned out to use. An input must not change."""
        outputs = {*self.outputs, *later.outputs}
        for name in (self.inputs.keys() & later.inputs.keys()) - outputs:
            if self.inputs[name] != later.inputs[name] and not self._has_code(name, later, name):
                raise TrackbenchError(f"{name} changed during the run; restore it, or use --force")
        inputs = _without({**later.inputs, **self.inputs}, outputs)
        opened = _without({**later.opened, **self.opened}, {*outputs, *inputs})
        code = _without({**later.code, **self.code}, outputs)
        return TrackerFiles(inputs, code, opened, sorted(outputs))

    def changes(self, now: "TrackerFiles", roots: list[str]) -> list["FileChange"]:
        """List the files that differ now. Contents count and not paths, so a project can move."""
        changes, known, loaded = [], set(self.digests.values()), now.digests
        for name, digest in _without(self.digests, {*self.outputs, *now.outputs}).items():
            twins = [name] if name in loaded else _namesakes(name, loaded)
            if twins:
                is_same = any(loaded[t] == digest or self._has_code(name, now, t) for t in twins)
                if name not in loaded:  # A namesake may be another of the recorded files.
                    is_same = is_same or all(loaded[twin] in known for twin in twins)
                if not is_same:
                    is_input = name in self.inputs or any(twin in now.inputs for twin in twins)
                    changes.append(FileChange(name, is_input, was_loaded=True))
            elif path := _locate(name, roots):
                has_code = name in self.code and self.code[name] == code_digest(path)
                if file_digest(path) != digest and not has_code:
                    changes.append(FileChange(name, name in self.inputs, was_loaded=False))
            elif name in self.inputs and _is_relative(name) and digest not in loaded.values():
                changes.append(FileChange(name, is_input=False, was_loaded=False))
        if self._inputs_beyond(now):  # Some have made way, as for another file's class of one name.
            new = now._inputs_beyond(self)
            changes += [FileChange(name, True, was_loaded=True, is_new=True) for name in new]
        return changes

    def brought_up_to(self, now: "TrackerFiles", roots: list[str]) -> "TrackerFiles":
        """Return the files as they are now, with those that only later frames make it load."""
        found = {
            name: path
            for name in self.digests.keys() - now.digests.keys()
            if _is_relative(name) and not is_built_in(name) and (path := _locate(name, roots))
        }
        digests = {name: file_digest(path) or "" for name, path in found.items()}
        return now.merged(
            TrackerFiles(
                {name: digest for name, digest in digests.items() if name in self.inputs},
                {name: code_digest(found[name]) or "" for name in found if name in self.code},
                {name: digest for name, digest in digests.items() if name in self.opened},
                [name for name in self.outputs if not Path(name).is_absolute()],
            )
        )

    def without_folders(self) -> "TrackerFiles":
        """Return the files with the absolute paths of a record of format 1 made into names."""

        def renamed(name: str) -> str:
            return name_of(name, []) if Path(name).is_absolute() else name

        opened = {renamed(name): digest for name, digest in self.opened.items()}
        return TrackerFiles(self.inputs, self.code, opened, list(map(renamed, self.outputs)))

    def _inputs_beyond(self, other: "TrackerFiles") -> list[str]:
        """Name the inputs that other files have neither by name nor by contents."""
        known = {*other.digests, *other.outputs, *other.digests.values(), *other.code.values()}
        return [
            name
            for name, digest in self.inputs.items()
            if known.isdisjoint((name, digest, self.code.get(name)))
        ]

    def _has_code(self, name: str, other: "TrackerFiles", other_name: str) -> bool:
        return name in self.code and self.code[name] == other.code.get(other_name)


@dataclass(frozen=True)
class FileChange:
    """A file that is gone, differs or is new, and whether the tracker has loaded it this time."""

    name: str
    is_input: bool
    was_loaded: bool
    is_new: bool = False

    @property
    def is_of_format_1(self) -> bool:
        """Whether it is from a record of format 1, which alone held absolute paths."""
        return Path(self.name).is_absolute()


def name_of(path: str, roots: Iterable[str]) -> str:
    """Return a path from the first root that holds it, or else its name and its folder's digest."""
    file = Path(path)
    for root in map(Path, roots):
        # A path from above the home folder would hold the user's name.
        if file.is_relative_to(root) and root not in Path.home().parents:
            return str(file.relative_to(root))
    return f"{ELSEWHERE}{hashlib.sha256(bytes(file.parent)).hexdigest()[:8]}/{file.name}"


def is_built_in(name: str) -> bool:
    """Tell whether a file is source of trackbench's own trackers and adapters."""
    return name.endswith(".py") and BUILT_IN_PACKAGE in Path(name).parts


def file_digest(path: Path) -> str | None:
    """Return the SHA-256 of a file; None for a folder, a pipe, or what cannot be read."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def code_digest(path: Path) -> str | None:
    """Return a digest of Python source that comments, docstrings and layout do not change."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return None
    for node in ast.walk(tree):
        has_body = isinstance(
            node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        )
        if has_body and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()


def _is_relative(name: str) -> bool:
    return not (name.startswith(ELSEWHERE) or Path(name).is_absolute())


def _namesakes(name: str, names: Iterable[str]) -> list[str]:
    """Return those of `names` that may be the same file as one that was recorded elsewhere."""
    if _is_relative(name):
        return []
    alike = [other for other in names if Path(other).name == Path(name).name]
    if name.startswith(ELSEWHERE):
        return alike
    return [one for one in alike if one.startswith(ELSEWHERE) or name.endswith(f"/{one}")]


def _locate(name: str, roots: list[str]) -> Path | None:
    return next((path for root in roots if (path := Path(root, name)).is_file()), None)


def _without(digests: Mapping[str, str], names: set[str]) -> dict[str, str]:
    return {name: digests[name] for name in sorted(digests.keys() - names)}
