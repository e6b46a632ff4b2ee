"""A small synthetic dataset in VOT's layout: a sequence for each classic difficulty."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from trackbench.core.regions import Floats
from trackbench.core.text_files import format_rows

SEED = 2027
WIDTH, HEIGHT = 320, 240
TEXTURE_PX = 96
LENGTHS = {
    "occlusion": 48,
    "size_change": 40,
    "rotation": 44,
    "illum_change": 36,
    "blur": 32,
    "distractor": 52,
}


def generate(folder: Path, lengths: dict[str, int] = LENGTHS) -> None:
    """Write the dataset, which appears whole or not at all. Sequences are named for their tag."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".demo") as scratch:
        draft = Path(scratch, "demo")
        for number, (tag, length) in enumerate(lengths.items()):
            _write_sequence(draft / tag, tag, length, np.random.default_rng([SEED, number]))
        (draft / "list.txt").write_text("".join(f"{tag}\n" for tag in lengths))
        try:
            draft.rename(folder)
        except OSError:
            if not (folder / "list.txt").exists():  # or else another process was quicker
                raise


def _write_sequence(folder: Path, tag: str, length: int, rng: Generator) -> None:
    (folder / "color").mkdir(parents=True)
    scene, target = _clouds(rng, WIDTH, HEIGHT), _pattern(rng)
    lookalike, pillar = 0.6 * target + 0.4 * _pattern(rng), _clouds(rng, TEXTURE_PX, TEXTURE_PX)
    size, sway, heading = rng.uniform(38, 54, 2), rng.uniform(20, 40), rng.choice([-1, 1])
    outlines, tagged = [], []
    for frame, time in enumerate(np.linspace(-1, 1, length)):
        # The difficulty builds up to the middle of the sequence, and is absent at both ends.
        strength = max(0.0, 1 - (time / 0.6) ** 2)
        amount = {name: strength * (name == tag) for name in LENGTHS}
        offset = np.array([heading * time * 2 * length, sway * np.sin(time * length / 16)])
        centre = np.array([WIDTH, HEIGHT]) / 2 + offset
        outline = _outline(centre, size * (1 + 0.5 * amount["size_change"]), amount["rotation"])

        image = scene
        if amount["distractor"]:
            passing = centre + np.array([-heading * 90 * time, size[1] * 1.1])
            image = _draw(image, lookalike, _outline(passing, size))
        image = _draw(image, target, outline)
        is_tagged = strength > 0
        if tag == "occlusion":
            image = _draw(image, pillar, _outline(np.array([WIDTH, HEIGHT]) / 2, [22, HEIGHT]))
            is_tagged = abs(offset[0]) < (size[0] + 22) / 2
        streak = 1 + 2 * int(np.ceil(8 * amount["blur"]))
        image = np.asarray(cv2.blur(image * (1 - 0.7 * amount["illum_change"]), (streak, 1)))
        noisy = np.clip(image + rng.normal(0, 2, image.shape), 0, 255).astype(np.uint8)
        jpeg = cv2.imencode(".jpg", noisy)[1]
        (folder / "color" / f"{frame + 1:08d}.jpg").write_bytes(jpeg.tobytes())
        outlines.append(outline.ravel())
        tagged.append(is_tagged)

    (folder / "groundtruth.txt").write_text("\n".join(format_rows(np.array(outlines), 2)) + "\n")
    (folder / f"{tag}.tag").write_text("".join(f"{int(flag)}\n" for flag in tagged))
    (folder / "sequence").write_text(
        f"channels.color=color/%08d.jpg\nformat=default\nfps=30\nname={tag}\n"
        f"width={WIDTH}\nheight={HEIGHT}\n"
    )


def _clouds(rng: Generator, width: int, height: int) -> Floats:
    """Soft, dull noise at three scales."""
    layers = [rng.normal(0, 1, (height // cell, width // cell, 3)) for cell in (48, 16, 6)]
    smooth = [cv2.resize(one, (width, height), interpolation=cv2.INTER_CUBIC) for one in layers]
    noise = np.tensordot([22, 12, 7], smooth, 1)
    return np.asarray(120 + 0.4 * noise + noise.mean(axis=2, keepdims=True))


def _pattern(rng: Generator) -> Floats:
    """Bright discs on a plain card."""
    card = np.full((TEXTURE_PX, TEXTURE_PX, 3), rng.uniform(30, 225, 3))
    for x, y, radius in rng.integers([8, 8, 7], [88, 88, 22], (10, 3)).tolist():
        cv2.circle(card, (x, y), radius, rng.uniform(0, 255, 3).tolist(), thickness=cv2.FILLED)
    return np.asarray(cv2.blur(card, (2, 2)), dtype=np.float64)


def _outline(centre: Floats, size: Floats | list[int], radians: float = 0.0) -> Floats:
    """The corners of a rotated rectangle, rounded as they are stored; (4, 2)."""
    cos, sin = np.cos(radians), np.sin(radians)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * size / 2
    return np.asarray(centre + corners @ np.array([[cos, sin], [-sin, cos]])).round(2)


def _draw(image: Floats, texture: Floats, outline: Floats) -> Floats:
    """Lay a square texture over `outline`."""
    square = np.array([[0, 0], [TEXTURE_PX, 0], [TEXTURE_PX, TEXTURE_PX]])
    # OpenCV puts a pixel's centre, not its corner, on whole numbers.
    warp = cv2.getAffineTransform(*((p - 0.5).astype(np.float32) for p in (square, outline[:3])))
    opaque = np.dstack([texture, np.ones(texture.shape[:2])]).astype(np.float32)
    layer = cv2.warpAffine(opaque, warp, (WIDTH, HEIGHT))
    return np.asarray(layer[..., :3] + (1 - layer[..., 3:]) * image)
