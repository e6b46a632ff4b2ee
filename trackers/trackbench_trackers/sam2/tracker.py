"""The tracker `sam2`: its settings, and the form of its replies."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from trackbench import Image, TrackbenchError
from trackbench_trackers.inference.precision import choose_device
from trackbench_trackers.sam2.arithmetic import choose_arithmetic
from trackbench_trackers.sam2.boxes import RotatedBoxes, UprightBoxes
from trackbench_trackers.sam2.encoder import TRAINED_PX
from trackbench_trackers.sam2.following import CropSegmenter
from trackbench_trackers.sam2.loading import find_files
from trackbench_trackers.sam2.network import Network
from trackbench_trackers.sam2.reference import WholeFrameSegmenter
from trackbench_trackers.sam2.regions import Pixels, Prompt

CROP_PX = 320
SIZES_PX = range(128, TRAINED_PX + 1, 32)


class Sam2:
    """Tracks with SAM 2.1, which it neither trains nor changes.

    Args:
        model: `tiny`, `small`, `base-plus`, `large`, a name on Hugging Face, or a folder.
        whole_frame: Run SAM 2.1 as it was published, and not on a crop. This is the reference.
        size_px: The side of the network's input. By default `CROP_PX`, or 1024 for the whole frame.
        precision: `auto`, `int8`, `bfloat16`, `float16` or `float32`.
        device: Where to compute.

    Raises:
        TrackbenchError: If a setting is wrong, or transformers or the model cannot be had.
    """

    deterministic = True
    wants_polygon = True
    wants_mask = True

    @torch.inference_mode()
    def __init__(
        self,
        model: str = "tiny",
        whole_frame: bool = False,
        size_px: int | None = None,
        precision: str = "auto",
        device: str = "auto",
    ) -> None:
        if whole_frame not in (True, False):
            raise TrackbenchError(f"whole_frame is true or false, not {whole_frame!r}")
        if size_px is None:
            size_px = TRAINED_PX if whole_frame else CROP_PX
        if not isinstance(size_px, int) or size_px not in SIZES_PX:
            raise TrackbenchError(f"size_px is a multiple of 32 from 128 to 1024, not {size_px!r}")
        where = choose_device(device)
        if whole_frame and precision == "auto" and where.type == "cpu":
            precision = "float32"
        arithmetic = choose_arithmetic(precision, where)
        self.precision = arithmetic.precision
        self.resolved_settings = {
            "device": where.type,
            "precision": self.precision,
            "attention": str(arithmetic.dtype).removeprefix("torch."),
        }
        self.source_files = find_files(model)
        self._network = Network(
            self.source_files[0].parent, size_px, arithmetic, where, pads=whole_frame
        )
        self._kind = WholeFrameSegmenter if whole_frame else CropSegmenter
        if not whole_frame:  # Kernels are built on first use, which must not be in a timed call.
            blank = np.zeros((size_px, size_px, 3), dtype=np.uint8)
            self.init(blank, (32, 32, 48, 48))
            self.update(blank)

    @torch.inference_mode()
    def init(
        self, image: Image, box: ArrayLike, has_masks: bool = True, has_polygons: bool = False
    ) -> None:
        """Start on a target.

        Args:
            image: RGB; (height, width, 3).
            box: x, y, width and height; a polygon's x, y pairs; or a mask of the image's size.
            has_masks: Reply with masks.
            has_polygons: Without `has_masks`, reply with rotated boxes and not upright ones.
        """
        prompt = Prompt.read(box, image.shape)
        self._segmenter = self._kind(self._network, image, prompt)
        first = self._segmenter.first_mask
        if not first.any():
            first = prompt.pixels
        self._as_region: Callable[[Pixels], Any]
        if has_masks:
            self._as_region = np.asarray
        elif has_polygons:
            self._as_region = RotatedBoxes(prompt.corners, first)
        else:
            self._as_region = UprightBoxes(prompt.edges, first)

    @torch.inference_mode()
    def update(self, image: Image) -> dict[str, Any]:
        """Return the target's `region`, or None if it is absent, and a `confidence` from 0 to 1."""
        mask, confidence = self._segmenter.step(image)
        return {"region": None if mask is None else self._as_region(mask), "confidence": confidence}
