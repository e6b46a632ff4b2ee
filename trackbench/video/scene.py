"""Compose a picture: a frame with regions on it, score maps and a legend."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.core.trajectory import Code, Trajectory
from trackbench.report.overlay import draw_line, draw_region
from trackbench.report.styles import Style

TEXT_PX, ROW_PX, GAP_PX, SWATCH_PX = 15, 24, 6, 60
MAP_PX = 160
PAPER = 255
STATES = {Code.FAILED: "failed", Code.SKIPPED: "waits", Code.INITIALISED: "starts"}


@dataclass(frozen=True)
class Layer:
    """A run for each target. `maps` holds score maps by frame, as (maps, side, side) levels."""

    label: str
    style: Style
    runs: list[Trajectory]
    maps: Mapping[int, Image] = field(default_factory=dict)


@dataclass(frozen=True)
class Scene:
    """A sequence with its layers, the last on top. Each run starts on the first frame."""

    sequence: Sequence
    layers: list[Layer]

    def pictures(self, frames: list[int], width_px: int) -> Iterator[Image]:
        """For each of the frames, which count from zero and ascend; all have one size."""
        width, height = self.size
        size = width_px, max(round(height * width_px / width), 1)
        images = self.sequence.frames.pick(frames, len(self.sequence))
        for frame, image in zip(frames, images, strict=True):
            maps = [_score_maps(layer, frame, width_px) for layer in self.layers if layer.maps]
            picture = self._annotated(image, frame, size)
            yield np.vstack([picture, *maps]) if maps else picture

    @cached_property
    def size(self) -> tuple[int, int]:
        return self.sequence.frames.size() or self.sequence.size

    def legend(self, width_px: int) -> Image:
        """A band with as many rows as the labels need."""
        places, x, y = [], GAP_PX, GAP_PX // 2
        words = [
            _text(layer.label)[:, : width_px - SWATCH_PX - 2 * GAP_PX] for layer in self.layers
        ]
        for text in words:
            if x + SWATCH_PX + text.shape[1] > width_px:
                x, y = GAP_PX, y + ROW_PX
            places.append((x, y))
            x += SWATCH_PX + text.shape[1] + 2 * GAP_PX
        band = _blank(y + ROW_PX + GAP_PX // 2, width_px)
        for layer, text, (x, y) in zip(self.layers, words, places, strict=True):
            band[y + 3 : y + ROW_PX - 3, x : x + SWATCH_PX] = 150  # White would not show on white.
            middle = y + ROW_PX / 2
            draw_line(band, np.array([[x + 5, middle], [x + SWATCH_PX - 5, middle]]), layer.style)
            _paste(band, text, x + SWATCH_PX, y)
        return band

    def _annotated(self, image: Image, frame: int, size: tuple[int, int]) -> Image:
        scale = np.divide(size, image.shape[1::-1])
        method = cv2.INTER_AREA if scale[0] < 1 else cv2.INTER_LINEAR
        picture = np.asarray(cv2.resize(image, size, interpolation=method), dtype=np.uint8)
        captions = [f"#{frame + 1}"]
        for layer in self.layers:
            for run in layer.runs:
                mask = run.masks.get(frame) if run.masks else None
                is_drawn = draw_region(picture, run.regions[frame], mask, layer.style, scale=scale)
                if not is_drawn and (state := _state(run, frame)):
                    captions.append(f"{layer.label} {state}")
        for number, caption in enumerate(dict.fromkeys(captions)):
            _paste(picture, _text(caption), 0, number * ROW_PX)
        return picture


def _state(run: Trajectory, frame: int) -> str | None:
    """Say why a run has nothing to draw on a frame, if it is known."""
    if run.codes[frame] == Code.REPORTED:
        return None if np.isnan(run.regions[frame, 0]) else "says absent"
    return STATES[run.codes[frame]] if frame else None


def _score_maps(layer: Layer, frame: int, width_px: int) -> Image:
    """Side by side under the label. A frame that the tracker did not search stays blank."""
    count = max(map(len, layer.maps.values()))
    side = max(min(MAP_PX, (width_px - GAP_PX) // count - GAP_PX), 1)
    panel = _blank(ROW_PX + side + GAP_PX, width_px)
    _paste(panel, _text(f"Score maps of {layer.label}"), 0, 0)
    for number, levels in enumerate(layer.maps.get(frame, ())):
        tile = cv2.resize(levels, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        coloured = np.asarray(cv2.applyColorMap(tile, cv2.COLORMAP_VIRIDIS), dtype=np.uint8)
        _paste(panel, coloured[..., ::-1], GAP_PX + number * (side + GAP_PX), ROW_PX)
    return panel


def _text(words: str) -> Image:
    font = _font()
    patch = Pillow.fromarray(_blank(ROW_PX, int(font.getlength(words)) + 2 * GAP_PX))
    ImageDraw.Draw(patch).text((GAP_PX, ROW_PX / 2), words, "black", font, anchor="lm")
    return np.asarray(patch)


@cache
def _font() -> ImageFont.FreeTypeFont:
    """The plots' font. OpenCV's own has only ASCII."""
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return ImageFont.truetype(str(path), TEXT_PX)  # Pillow 10.0 takes no Path.


def _blank(height_px: int, width_px: int) -> Image:
    return np.full((height_px, width_px, 3), PAPER, dtype=np.uint8)


def _paste(picture: Image, patch: Image, x: int, y: int) -> None:
    """As much of the patch as fits."""
    target = picture[y : y + patch.shape[0], x : x + patch.shape[1]]
    target[:] = patch[: target.shape[0], : target.shape[1]]
