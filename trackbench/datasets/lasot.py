"""LaSOT's layout: `<class>/<class>-<n>/` with `img/`, boxes counted from one, and absence flags."""

from functools import partial
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.sequence import Sequence
from trackbench.datasets.listing import Listing, only_listed, read_frame_flags, read_truth
from trackbench.errors import TrackbenchError

TEST_SEQUENCES_PER_CLASS = 4


def find(folder: Path) -> Listing:
    """The sequences in `testing_set.txt`, or all without that file. Class folders are optional."""
    flags = sorted([*folder.glob("*/out_of_view.txt"), *folder.glob("*/*/out_of_view.txt")])
    found: Listing = {path.parent.name: partial(_load, path.parent) for path in flags}
    return only_listed(found, folder / "testing_set.txt")


def find_test_set(folder: Path) -> Listing:
    """As `find`, but never with training sequences mixed in."""
    found = find(folder)
    classes = [name.rpartition("-")[0] for name in found]
    is_too_many = any(classes.count(name) > TEST_SEQUENCES_PER_CLASS for name in set(classes))
    if is_too_many and not (folder / "testing_set.txt").exists():
        raise TrackbenchError(
            f"{folder} holds training sequences too; put LaSOT's testing_set.txt in that folder"
        )
    return found


def _load(folder: Path) -> Sequence:
    truth = read_truth(folder / "groundtruth.txt", origin=1)
    tags = {
        tag: read_frame_flags(folder / f"{tag}.txt", len(truth))
        for tag in ("full_occlusion", "out_of_view")
    }
    absent = tags["full_occlusion"] | tags["out_of_view"]
    return Sequence(folder.name, truth, ImageFolder(folder / "img"), 1, tags=tags, absent=absent)
