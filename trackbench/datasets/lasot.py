"""LaSOT's layout: `<class>/<class>-<n>/` with `img/`, boxes counted from one, and absence flags."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from trackbench.datasets import pysot_json
from trackbench.datasets.folders import FolderReader, first_of
from trackbench.datasets.listing import Listing, only_listed
from trackbench.errors import TrackbenchError

TEST_SEQUENCES_PER_CLASS = 4
ABSENCES = ("full_occlusion", "out_of_view")
LIST_FILES = ("testing_set.txt", "sequence_evaluation_config/testing_set.txt")
EXTENSION_CLASSES = (
    *("atv", "badminton", "cosplay", "dancingshoe", "footbag", "frisbee", "jianzi", "lantern"),
    *("misc", "opossum", "paddle", "raccoon", "rhino", "skatingshoe", "wingsuit"),
)

in_folders = FolderReader(
    frames="{name}/img",
    parts=("", "*"),  # The folders of the classes are optional.
    marker="{name}/out_of_view.txt",
    list_file="testing_set.txt",
    origin=1,
    tags={tag: f"{{name}}/{tag}.txt" for tag in ABSENCES},
    absent_tags=ABSENCES,
    sentences=("{name}/nlp.txt",),
    may_be_one_sequence=True,
)
in_toolkit = FolderReader(
    truth="{name}.txt",
    frames="{name}/img",
    parts=("annos", ""),
    marker="absent/{name}.txt",
    origin=1,
    tags={"absent": "absent/{name}.txt"},
    absent_tags=("absent",),
    sentences=("nlp/{name}.txt",),
)
_in_json = partial(pysot_json.find, origin=1)
find_extension = first_of(replace(in_folders, list_file=None), in_toolkit, _in_json)


def find(folder: Path) -> Listing:
    """List the download, or else the toolkit's `annos/`, or else pysot's JSON."""
    if found := in_folders(folder):
        return found
    found = in_toolkit(folder) or _in_json(folder)
    return only_listed(found, _list_file(folder) or folder / LIST_FILES[0])


def only_test_set(found: Listing, folder: Path) -> Listing:
    """Refuse a copy with training sequences in it and no list to tell them apart."""
    found = {name: load for name, load in found.items() if class_of(name) not in EXTENSION_CLASSES}
    is_too_many = max(Counter(map(class_of, found)).values(), default=0) > TEST_SEQUENCES_PER_CLASS
    if is_too_many and not _list_file(folder):
        raise TrackbenchError(
            f"{folder} holds training sequences too; put LaSOT's testing_set.txt in that folder"
        )
    return only_listed(found, listed) if (listed := _list_file(folder)) else found


def only_extension(found: Listing, folder: Path) -> Listing:
    """Leave out LaSOT's own sequences, where both are in one folder."""
    kept = {name: load for name, load in found.items() if class_of(name) in EXTENSION_CLASSES}
    return kept or found


def class_of(name: str) -> str:
    return name.rpartition("-")[0]


def _list_file(folder: Path) -> Path | None:
    return next(filter(Path.is_file, map(folder.joinpath, LIST_FILES)), None)
