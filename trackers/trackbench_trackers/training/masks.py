"""Training sets that mark their objects with masks: DAVIS videos and DUTS stills."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from trackbench import Box, Image, TrackbenchError, read_image

SMALLEST_SIDE_PX = 16
SMALLEST_FILL = 0.2  # a kite's lines can stretch a box over the whole image


@dataclass(frozen=True)
class MaskedImage:
    """An image, its object's mask, and the box around that mask."""

    image_path: Path
    mask_path: Path
    box: Box

    def image(self) -> Image:
        return read_image(self.image_path)

    def mask(self) -> Image:
        """255 on the object and 0 elsewhere; (height, width, 3)."""
        return _read_mask(self.mask_path)


def read_davis(folder: Path) -> list[list[MaskedImage]]:
    """The usable frames of each video under `JPEGImages/480p` and `Annotations/480p`."""
    videos = [
        _read_folder(video, folder / "Annotations" / "480p" / video.name)
        for video in sorted(folder.glob("JPEGImages/480p/*"))
    ]
    if not any(videos):
        raise TrackbenchError(
            f"no DAVIS videos in {folder}: expected JPEGImages/480p/<video>/*.jpg and "
            "Annotations/480p/<video>/*.png, from https://davischallenge.org"
        )
    return [video for video in videos if video]


def read_duts(folder: Path) -> list[MaskedImage]:
    """The usable stills under `DUTS-TR-Image` and `DUTS-TR-Mask`."""
    stills = _read_folder(folder / "DUTS-TR-Image", folder / "DUTS-TR-Mask")
    if not stills:
        raise TrackbenchError(
            f"no DUTS images in {folder}: expected DUTS-TR-Image/*.jpg and DUTS-TR-Mask/*.png, "
            "from http://saliencydetection.net/duts"
        )
    return stills


def _read_folder(images: Path, masks: Path) -> list[MaskedImage]:
    """Images paired with masks by name, without those whose object is absent, tiny or wiry."""
    found = []
    for image_path in sorted(images.glob("*.jpg")):
        mask_path = masks / f"{image_path.stem}.png"
        mask = _read_mask(mask_path)[..., 0]
        x, y, width, height = cv2.boundingRect(mask)
        is_solid = np.count_nonzero(mask) >= SMALLEST_FILL * width * height
        if is_solid and min(width, height) >= SMALLEST_SIDE_PX:
            found.append(MaskedImage(image_path, mask_path, (x, y, width, height)))
    return found


def _read_mask(path: Path) -> Image:
    return (read_image(path) > 127).astype(np.uint8) * np.uint8(255)
