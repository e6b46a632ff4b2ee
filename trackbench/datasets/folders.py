"""The one reader for layouts with a file of boxes and a folder of images for each sequence."""

import glob
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from trackbench.core.frames import ImageFolder
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_text
from trackbench.datasets.attributes import with_attributes
from trackbench.datasets.listing import (
    Listing,
    Reader,
    only_listed,
    read_frame_flags,
    read_truth,
    withheld,
)
from trackbench.errors import TrackbenchError


@dataclass(frozen=True)
class FolderReader:
    """A layout as data. In its paths, `{name}` stands for a sequence's name, and `*` for any text.

    Called with a dataset's folder, it lists the sequences there without reading them.

    Attributes:
        truth: The file of boxes. Each such file is a sequence.
        frames: The folder of images, or several of which the first that is there counts.
        parts: Patterns for the subfolders that these paths start from, such as `val` or `*`.
        marker: A file that finds the sequences in place of `truth`, to tell similar layouts apart.
        list_file: The file, in the dataset's folder or a part's, that says which sequences count.
        origin: What the files call the first pixel: 0 or 1.
        has_polygons: A row may be a polygon.
        tags: For each tag, the file with its flag for every frame.
        absent_tags: The tags that mean that the target cannot be seen.
        attributes: A file with a flag for each of the `attribute_names`, if it is there.
        sentences: Files that describe the target in words. The first that is there counts.
        may_withhold: A single row of truth is a test sequence, which a server scores.
        may_be_one_sequence: The dataset's folder may itself be the only sequence's.
        refine: Takes the loaded sequence and its part's folder, and adds what is particular.

    Example:
        >>> boxes = Path("drones/anno/car.txt")
        >>> boxes.parent.mkdir(parents=True)
        >>> _ = boxes.write_text("1,1,20,10\\n2,1,20,10\\n")
        >>> reader = FolderReader(truth="anno/{name}.txt", frames="images/{name}", origin=1)
        >>> car = reader(Path("drones"))["car"]()
        >>> car.boxes[0].tolist(), car.frames.path.as_posix()
        ([0.0, 0.0, 20.0, 10.0], 'drones/images/car')
    """

    truth: str = "{name}/groundtruth.txt"
    frames: str | tuple[str, ...] = "{name}"
    parts: tuple[str, ...] = ("",)
    marker: str | None = None
    list_file: str | None = None
    origin: int = 0
    has_polygons: bool = False
    tags: Mapping[str, str] = field(default_factory=dict)
    absent_tags: tuple[str, ...] = ()
    attributes: str | None = None
    attribute_names: tuple[str, ...] = ()
    sentences: tuple[str, ...] = ()
    may_withhold: bool = False
    may_be_one_sequence: bool = False
    refine: Callable[[Sequence, Path], Sequence] | None = None

    def __call__(self, folder: Path) -> Listing:
        found: Listing = {}
        for pattern in self.parts:
            for part in sorted(folder.glob(f"{pattern}/")) if pattern else [folder]:
                names = [] if part != folder and part.name.startswith(".") else self._names(part)
                present: Listing = {name: partial(self._load, part, name) for name in names}
                found |= present if part == folder else self._listed(present, part)
        if not found and self.may_be_one_sequence:
            load = partial(self._load, folder.parent, folder.name)
            is_one = file_of(folder.parent, self.marker or self.truth, folder.name).is_file()
            found = {folder.name: load} if is_one and not folder.name.startswith(".") else {}
        return self._listed(found, folder)

    def _names(self, part: Path) -> list[str]:
        template = self.marker or self.truth
        pieces = (re.escape(piece).replace(r"\*", "[^/]*") for piece in template.split("{name}"))
        before, after, *more = pieces
        path = re.compile(f"{before}([^/]+)" + r"(?:\1)".join([after, *more]))
        files = glob.glob(template.format(name="*"), root_dir=part)  # noqa: PTH207 (much faster)
        in_order = sorted(file.split(os.sep) for file in files)  # noqa: PTH206
        matches = (path.fullmatch("/".join(file)) for file in in_order)
        return list(dict.fromkeys(match[1] for match in matches if match))

    def _listed(self, found: Listing, folder: Path) -> Listing:
        return only_listed(found, folder / self.list_file) if self.list_file else found

    def _load(self, part: Path, name: str) -> Sequence:
        def path(template: str) -> Path:
            return file_of(part, template, name)

        truth_file = path(self.truth)
        truth = read_truth(truth_file, self.origin, polygons=self.has_polygons)
        places = (self.frames,) if isinstance(self.frames, str) else self.frames
        frames = ImageFolder(path(_first_present(part, places, name) or places[0]))
        is_withheld = self.may_withhold and len(truth) == 1
        tag_files = {} if is_withheld else self.tags
        tags = {tag: read_frame_flags(path(file), len(truth)) for tag, file in tag_files.items()}
        absences = [tags[tag] for tag in self.absent_tags if tag in tags]
        described = _first_present(part, self.sentences, name)
        sequence = Sequence(
            name,
            withheld(truth, frames.count()) if is_withheld else truth,
            frames,
            self.origin,
            tags=tags,
            absent=np.any(absences, axis=0) if absences else None,
            is_withheld=is_withheld,
            sentence=read_text(path(described)).strip() if described else None,
            truth_file=truth_file,
        )
        if self.attributes:
            sequence = with_attributes(sequence, path(self.attributes), self.attribute_names)
        return self.refine(sequence, part) if self.refine else sequence


def file_of(folder: Path, template: str, name: str) -> Path:
    """Return a sequence's file. If a `*` in the template matches several, that is refused."""
    if "*" not in template:
        return folder / template.format(name=name)
    found = sorted(folder.glob(template.replace("*", "[!.]*").format(name=glob.escape(name))))
    if len(found) > 1:
        raise TrackbenchError(f"{found[0]} and {found[1]} are both for {name}; keep one")
    return found[0] if found else folder / template.replace("*", name).format(name=name)


def _first_present(folder: Path, templates: tuple[str, ...], name: str) -> str | None:
    """Return the first template whose file is there. Making a `Path` of each would be slow."""
    present = (one for one in templates if os.access(f"{folder}/{one.format(name=name)}", os.F_OK))
    return next(present, None)


def first_of(*readers: Reader) -> Reader:
    """Return a reader that lists a folder as the first of these that finds anything."""
    return lambda folder: next(filter(None, (reader(folder) for reader in readers)), {})


def all_of(*readers: Reader) -> Reader:
    """Return a reader that lists what any of these finds."""
    return lambda folder: {name: load for one in readers for name, load in one(folder).items()}
