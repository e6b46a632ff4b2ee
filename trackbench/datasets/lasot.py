"""LaSOT's layout: `<class>/<class>-<n>/` with `img/`, boxes counted from one, and absence flags."""

from collections import Counter
from pathlib import Path

from trackbench.datasets.folders import FolderReader
from trackbench.datasets.listing import Listing
from trackbench.errors import TrackbenchError

TEST_SEQUENCES_PER_CLASS = 4
ABSENCES = ("full_occlusion", "out_of_view")

find = FolderReader(
    frames="{name}/img",
    parts=("", "*"),  # The folders of the classes are optional.
    marker="{name}/out_of_view.txt",
    list_file="testing_set.txt",
    origin=1,
    tags={tag: f"{{name}}/{tag}.txt" for tag in ABSENCES},
    absent_tags=ABSENCES,
    sentences=("{name}/nlp.txt",),
)


def only_test_set(found: Listing, folder: Path) -> Listing:
    """Refuse a copy with training sequences in it and no list to tell them apart."""
    classes = Counter(name.rpartition("-")[0] for name in found)
    is_too_many = max(classes.values(), default=0) > TEST_SEQUENCES_PER_CLASS
    if is_too_many and not (folder / "testing_set.txt").exists():
        raise TrackbenchError(
            f"{folder} holds training sequences too; put LaSOT's testing_set.txt in that folder"
        )
    return found
