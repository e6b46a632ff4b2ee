"""One annotated target in one video."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from trackbench.core.frames import ImageFolder, VideoFile
from trackbench.core.mask_list import MaskList
from trackbench.core.masks import Mask
from trackbench.core.regions import Flags, Floats, Regions, enclosing_boxes, is_present
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError

BACKWARD_BLOCK_BYTES = 128 * 2**20


@dataclass(frozen=True, eq=False)
class Annotation:
    """A region for each frame: NaN where there is none, and its box where it is a mask."""

    regions: Regions
    masks: MaskList | None = None


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target's annotations, and where its frames are. Scoring needs no frames on disk.

    Attributes:
        name: Its name in the dataset, and in result files.
        truth: A region per frame, counted from zero; (frames, 4 or more).
        frames: The folder of images, or the video.
        origin: What the dataset's files, and its result files, call the first pixel: 0 or 1.
        stated_size: Width and height, where the annotations give them.
        tags: Per-frame labels, such as occlusion.
        attributes: Labels of the whole sequence.
        absent: Frames in which the dataset says that the target cannot be seen.
        poor_starts: Frames on which no TRE run may start.
        lead_in: Annotated frames before the official start, which some toolkits include.
        is_withheld: Only the first frame's truth is public; a server scores the rest.
        sentence: The target in words, where the dataset describes it.
        truth_file: The file that `truth` was read from, if there is one.
        masks: The masks among the truth, each of which has its box in `truth`.
        first_mask: A mask to start from, where the truth itself is boxes.
        objects: Each target by its id, if there are several. `truth` is then the first one's.
        ignored: For each frame, the pixels that count for no overlap.
        anchors: For each frame, 1 if a run starts there going forward, −1 going backward, or 0.
        fps: The frame rate that the annotations state.
        lacks_attributes: This copy has no file or row that says which attributes it has.

    Example:
        >>> import trackbench
        >>> (blur,) = trackbench.open_dataset("demo", sequences=["blur"]).sequences
        >>> len(blur), blur.size, blur.boxes.shape, list(blur.tags)
        (32, (320, 240), (32, 4), ['blur'])
    """

    name: str
    truth: Regions
    frames: ImageFolder | VideoFile
    origin: int = 0
    stated_size: tuple[int, int] | None = None
    tags: Mapping[str, Flags] = field(default_factory=dict)
    attributes: tuple[str, ...] = ()
    absent: Flags | None = None
    poor_starts: tuple[range, ...] = ()
    lead_in: Regions = field(default_factory=lambda: np.empty((0, 4)))
    is_withheld: bool = False
    sentence: str | None = None
    truth_file: Path | None = None
    masks: MaskList | None = None
    first_mask: Mask | None = None
    objects: Mapping[str, Annotation] = field(default_factory=dict)
    ignored: Annotation | None = None
    anchors: Floats | None = None
    fps: int | None = None
    lacks_attributes: bool = False

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def boxes(self) -> Regions:
        """The truth as upright boxes; (frames, 4)."""
        return enclosing_boxes(self.truth)

    @cached_property
    def visible(self) -> Flags:
        """Frames with a target to start on or to lose."""
        has_size: Flags = (self.boxes[:, 2] > 0) & (self.boxes[:, 3] > 0) & is_present(self.boxes)
        return has_size if self.absent is None else has_size & ~self.absent

    @cached_property
    def valid(self) -> Flags:
        """Frames that OTB's scorer accepts: in one-based files, all four numbers are positive."""
        positive = self.boxes + np.array([1, 1, 0, 0]) > 0
        return np.asarray(positive[:, 0 if self.origin else 2 :].all(axis=1))

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height of the frames."""
        size = self.stated_size or self.frames.size()
        if size is None:
            raise TrackbenchError(
                f"{self.name}: overlap is cut at the image's edge, but its size is unknown; put "
                f"the first frame in {self.frames.path} or, in VOT's layout, add width= and "
                "height= to the file `sequence`"
            )
        return size

    @property
    def last_pixel(self) -> tuple[int, int]:
        """Its column and row: how far VOT looks when it decides on a failure."""
        return self.size[0] - 1, self.size[1] - 1

    def with_target(self, target: str | None) -> "Sequence":
        """Return the sequence with one of its `objects` as the truth, or as it is for None."""
        if target is None:
            return self
        chosen = self.objects[target]
        return replace(self, truth=chosen.regions, masks=chosen.masks, objects={})

    def mask_at(self, frame: int) -> Mask | None:
        """Return the target's mask on a frame, if it has one."""
        if frame == 0 and self.first_mask:
            return self.first_mask
        return self.masks.get(frame) if self.masks else None

    def fingerprint(self) -> bytes:
        """Return bytes that differ if the masks or the further objects do; none without them."""
        parts = [self.masks.fingerprint()] if self.masks else []
        parts += [repr(tuple(self.first_mask)).encode()] if self.first_mask else []
        for target, one in self.objects.items():
            parts += [target.encode(), one.regions.tobytes()]
            parts += [one.masks.fingerprint()] if one.masks else []
        return b"".join(parts)

    def images(self, frames: range) -> Iterator[Image]:
        """Yield the RGB images of consecutive frames, forward or backward; each is a new array."""
        if frames.step > 0:
            yield from islice(self.frames.read(frames.start, len(self)), len(frames))
            return
        width, height = self.size
        count = max(BACKWARD_BLOCK_BYTES // (3 * width * height), 1)
        for first in range(0, len(frames), count):  # A video can only be decoded forward.
            block = sorted(frames[first : first + count])
            yield from reversed(list(self.frames.pick(block, len(self))))

    def source_files(self) -> list[str]:
        """Return the path of the video, or of each frame's image."""
        if isinstance(self.frames, VideoFile):
            return [str(self.frames.path)]
        return [f"{self.frames.path}/{name}" for name in self.frames.files(len(self))]

    def image_files(self) -> list[str] | None:
        """Return each frame's file, if other programs would read the same pixels from it."""
        if isinstance(self.frames, ImageFolder) and self.frames.is_as_stored():
            return self.source_files()
        return None

    def check_frames(self) -> None:
        """Refuse to run on frames that do not match the annotations one to one."""
        count = self.frames.count(len(self))
        if count != len(self):
            gap = self.frames.first_gap()
            raise TrackbenchError(
                f"{self.name} has {len(self)} annotations but {count} frames in {self.frames.path}"
                + (f"; image {gap} is missing" if gap else "")
                + "; fetch or copy the sequence again"
            )
        if self.is_withheld and (gap := self.frames.first_gap()):  # Its length is their count.
            raise TrackbenchError(f"image {gap} is missing in {self.frames.path}; copy it again")
        self.frames.size()
