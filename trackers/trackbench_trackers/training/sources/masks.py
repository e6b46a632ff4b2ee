"""Sets that mark their objects with masks: DAVIS, DUTS, FBMS and SegTrackV2."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from trackbench import Image, TrackbenchError, read_image
from trackbench_trackers.training.sources.track import ImageFiles, Track

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".ppm", ".pgm", ".tif", ".tiff", ".webp")
SMALLEST_SIDE_PX = 16
SMALLEST_FILL = 0.2  # a kite's lines can stretch a box over the whole image


@dataclass(frozen=True)
class MaskedVideo:
    """Annotated frames, with one mask file for each of their objects. A still has one frame."""

    video: str
    images: Sequence[Path]
    masks: Sequence[Sequence[Path]]

    def frame(self, index: int) -> tuple[Image, Image]:
        """Read an image and its segments: 0 on the background and 1, 2, … on the objects."""
        image = read_image(self.images[index])
        segments = np.zeros(image.shape[:2], dtype=np.uint8)
        for number, path in enumerate(self.masks[index], start=1):
            if (mask := read_mask(path)).shape != segments.shape:
                raise TrackbenchError(f"{path} and {self.images[index]} differ in size")
            segments[mask > 0] = number
        return image, segments

    def image_files(self) -> Iterable[str]:
        return map(str, self.images)

    def mask_files(self) -> Iterable[str]:
        return (str(path) for frame in self.masks for path in frame)

    def annotations(self) -> bytes:
        """Return everything but the pixels, in a form that can be compared."""
        return f"{self.video} {[len(frame) for frame in self.masks]}".encode(errors="replace")


def read_mask(path: Path) -> Image:
    """Read a white, coloured or 0/1 mask as 1 on the object; (height, width)."""
    brightness = reduce(np.maximum, read_image(path).transpose(2, 0, 1))
    return np.asarray(brightness > brightness.max() // 2, dtype=np.uint8)


def images_in(folder: Path) -> list[Path]:
    """List a folder's images in the order of their numbers, so that 2 comes before 10."""
    paths = [path for path in folder.glob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES]
    return sorted(paths, key=lambda path: (_numbers(path), path.name))


def paired_by_name(images: Sequence[Path], masks: Path) -> list[list[Path]]:
    """Find each image's mask: the file in `masks` with the same name and any image suffix."""
    by_name = {path.stem.lower(): path for path in images_in(masks)}
    if missing := [path for path in images if path.stem.lower() not in by_name]:
        raise TrackbenchError(f"{missing[0]} has no mask of the same name in {masks}")
    return [[by_name[path.stem.lower()]] for path in images]


def read_davis(folder: Path) -> list[MaskedVideo]:
    """JPEGImages/480p/<video>/ and Annotations/480p/<video>/, from https://davischallenge.org"""
    videos = {video.name: images_in(video) for video in sorted(folder.glob("JPEGImages/480p/*/"))}
    return [
        MaskedVideo(name, images, paired_by_name(images, folder / "Annotations" / "480p" / name))
        for name, images in videos.items()
    ]


def read_duts(folder: Path) -> list[MaskedVideo]:
    """DUTS-TR-Image/ and DUTS-TR-Mask/, from http://saliencydetection.net/duts"""
    images = images_in(folder / "DUTS-TR-Image")
    masks = paired_by_name(images, folder / "DUTS-TR-Mask")
    return [MaskedVideo(one.stem, [one], [mask]) for one, mask in zip(images, masks, strict=True)]


def read_segtrack(folder: Path) -> list[MaskedVideo]:
    """JPEGImages/<video>/ and GroundTruth/<video>/, with a subfolder for each of several objects"""
    videos = []
    for video in sorted(folder.glob("JPEGImages/*/")):
        truth, images = folder / "GroundTruth" / video.name, images_in(video)
        # Masks are not always named like their frames, so they pair in order.
        objects = {one: images_in(one) for one in sorted(truth.glob("*/")) or [truth]}
        for one, masks in objects.items():
            if len(masks) != len(images):
                raise TrackbenchError(f"{one} has {len(masks)} masks for {len(images)} frames")
        videos.append(MaskedVideo(video.name, images, list(zip(*objects.values(), strict=True))))
    return videos


def read_fbms(folder: Path) -> list[MaskedVideo]:
    """Trainingset/<video>/ with GroundTruth/ inside: black PNGs with the objects in white"""
    videos = []
    for video in sorted(folder.glob("Trainingset/*/")):
        frames = {_numbers(path)[-1:]: path for path in images_in(video)}
        masks = [path for path in images_in(video / "GroundTruth") if path.suffix.lower() == ".png"]
        if not masks or any(len(np.unique(read_image(path))) > 2 for path in masks):
            raise TrackbenchError(
                f"{video / 'GroundTruth'} needs binary PNG masks: copies of FBMS differ in what "
                "other values mean, so convert them to white objects on black"
            )
        if strays := [path for path in masks if _numbers(path)[-1:] not in frames]:
            raise TrackbenchError(f"{video} has no frame with the number of {strays[0].name}")
        images = [frames[_numbers(path)[-1:]] for path in masks]
        videos.append(MaskedVideo(video.name, images, [[path] for path in masks]))
    return videos


@dataclass(frozen=True)
class _MaskFiles:
    paths: Sequence[Path]

    def __call__(self, index: int) -> Image:
        return read_mask(self.paths[index])

    def files(self) -> Iterable[str]:
        return map(str, self.paths)


def as_tracks(videos: Iterable[MaskedVideo]) -> list[Track]:
    """Make a track of each object, without the frames in which it is absent, tiny or thin."""
    tracks = []
    for video in videos:
        for masks in zip(*video.masks, strict=True):
            boxes = {n: box for n, path in enumerate(masks) if (box := _usable_box(path))}
            if boxes:
                numbers = [(_numbers(video.images[n]) or (n,))[-1] % 2**63 for n in boxes]
                track = Track(
                    video.video,
                    np.array(numbers),
                    np.array(list(boxes.values()), dtype=np.float64),
                    ImageFiles(video.images[0].parent, [video.images[n].name for n in boxes]),
                    _MaskFiles([masks[n] for n in boxes]),
                )
                tracks.append(track)
    return tracks


def _usable_box(path: Path) -> Sequence[int] | None:
    mask = read_mask(path)
    _, _, width, height = box = cv2.boundingRect(mask)
    is_solid = np.count_nonzero(mask) >= SMALLEST_FILL * width * height
    return box if is_solid and min(width, height) >= SMALLEST_SIDE_PX else None


def _numbers(path: Path) -> tuple[int, ...]:
    return tuple(int(digits) for digits in re.findall(r"\d+", path.stem))
