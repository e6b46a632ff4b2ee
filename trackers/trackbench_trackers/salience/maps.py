"""Write the salience maps of a user's images, and score them where there are masks."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from trackbench import Image, TrackbenchError, read_image, replacing
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.inference.precision import choose_device, without_tf32
from trackbench_trackers.salience.metrics import Histogram, histogram, pooled
from trackbench_trackers.salience.network import LOADER
from trackbench_trackers.training.sources.masks import MaskedVideo, images_in, paired_by_name
from trackbench_trackers.training.sources.mix import MASK_READERS, read_masked
from trackbench_trackers.weights.checkpoint import SHIPPED


class Salience:
    """Maps an RGB image to its salience, from 0 to 255; (height, width)."""

    def __init__(self, weights: str | Path | None = None, device: str = "auto") -> None:
        self._device = choose_device(device)
        path = Path(weights or SHIPPED / "salience.safetensors")
        network, _ = LOADER.load(path)
        self._network = network.to(self._device)

    @torch.inference_mode()
    @without_tf32()
    def __call__(self, image: Image) -> Image:
        side = self._network.side_px
        square = np.asarray(cv2.resize(image, (side, side)), dtype=np.uint8)
        logits = self._network(as_batch(square[None]).to(self._device))[0].cpu().numpy()
        enlarged = torch.from_numpy(cv2.resize(logits, image.shape[1::-1]))
        return enlarged.sigmoid().mul(255).round().byte().numpy()


def find_videos(path: Path, masks: Path | None) -> list[MaskedVideo]:
    """Read an image, a folder of stills or of videos, or a training set, with masks if given."""
    if path.is_file():
        groups = [[path]]
    else:
        stills = [[image] for image in images_in(path)]
        if not stills and not masks and path.name.lower().startswith(tuple(MASK_READERS)):
            return read_masked(path.name, path.parent)
        groups = stills or [frames for one in sorted(path.glob("*/")) if (frames := images_in(one))]
    if not groups:
        raise TrackbenchError(f"there are no images in {path}, or in the folders in it")
    images = [image for group in groups for image in group]
    if masks is None:
        paired: dict[Path, list[Path]] = {image: [] for image in images}
    elif masks.is_file() and len(images) == 1:
        paired = {images[0]: [masks]}
    else:
        paired, top = {}, path.parent if path.is_file() else path
        for group in [images] if images[0].parent == top else groups:
            found = paired_by_name(group, masks / group[0].parent.relative_to(top))
            paired.update(zip(group, found, strict=True))
    return [MaskedVideo(one[0].stem, one, [paired[image] for image in one]) for one in groups]


def write_maps(salience: Salience, videos: Sequence[MaskedVideo], out: Path) -> list[Histogram]:
    """Write a PNG per image under `out`, and return the histogram of each video with masks."""
    destinations, histograms = _destinations(videos, out), []
    for video in videos:
        frames = []
        for index, path in enumerate(video.images):
            image, segments = video.frame(index) if video.masks[index] else (read_image(path), None)
            found = salience(image)
            with replacing(destinations[path]) as draft:
                draft.write_bytes(cv2.imencode(".png", found)[1].tobytes())
            if segments is not None:
                frames.append(histogram(found, segments))
        if frames:
            histograms.append(pooled(frames))
    return histograms


def _destinations(videos: Sequence[MaskedVideo], out: Path) -> dict[Path, Path]:
    images = [image for video in videos for image in video.images]
    masks = [mask for video in videos for frame in video.masks for mask in frame]
    is_nested = len({image.parent for image in images}) > 1
    destinations = {
        image: out / (image.parent.name if is_nested else "") / f"{image.stem}.salience.png"
        for image in images
    }
    counts = Counter(path.resolve() for path in (*destinations.values(), *images, *set(masks)))
    for image, destination in destinations.items():
        if counts[destination.resolve()] > 1:
            raise TrackbenchError(
                f"the map of {image} would replace an input or another map, {destination}; "
                "rename the image or choose another --out"
            )
    return destinations
