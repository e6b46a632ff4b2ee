"""The two multi-domain trackers. The numbers are those of MDNet's PyTorch code."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from trackbench import Box, Image, TrackbenchError
from trackbench_trackers.inference.precision import (
    FLOAT_FORMATS,
    choose_device,
    learning_precision,
    prepare,
    wait_for,
)
from trackbench_trackers.mdcnn.boxes import Boxes, BoxSampler, centred, cornered
from trackbench_trackers.mdcnn.classifier import Classifier
from trackbench_trackers.mdcnn.features import CropExtractor, PooledExtractor
from trackbench_trackers.mdcnn.regression import BoxRegressor
from trackbench_trackers.mdcnn.released import LOADERS
from trackbench_trackers.weights.checkpoint import SHIPPED

Extractor = CropExtractor | PooledExtractor

CANDIDATES = BoxSampler("gaussian", 0.6, 1.05)
POSITIVES = BoxSampler("gaussian", 0.1, 1.3, overlap=(0.7, 1))
NEGATIVES = BoxSampler("uniform", 2, 1.3, overlap=(0, 0.3))
FIRST_NEGATIVES = BoxSampler("uniform", 1, 1.6, overlap=(0, 0.5))
FAR_NEGATIVES = BoxSampler("whole", overlap=(0, 0.5))
REGRESSED = BoxSampler("uniform", 0.3, 1.6, aspect=1.1, overlap=(0.6, 1))
BEST = 5
WIDEST_SHIFT = 1.5
LONG_TERM, SHORT_TERM = 100, 30  # successful frames that are remembered
LONG_TERM_EVERY = 10
FIRST_STEPS, FIRST_RATE = 50, 5e-4
UPDATE_STEPS, UPDATE_RATE = 15, 1e-3
# Only pooled features need these: the scales that get a map, and regions for far negatives.
FIRST_LEVELS, LEVELS = (-8, -5, -3, -1, 1, 3, 5, 8), (-1, 1)
FAR_REGIONS = 4


class MultiDomainTracker:
    """Scores boxes around the last one, and learns from the frames in which it found the target."""

    def __init__(
        self, name: str, weights: Path, features: str, precision: str, device: str, seed: int
    ) -> None:
        if features not in ("pooled", "crops"):
            raise TrackbenchError(f"features is pooled or crops, not {features!r}")
        network, calibration = LOADERS[name].load(weights)
        self.device = choose_device(device)
        geometry, is_pooled = network.geometry, features == "pooled"
        side = geometry.region_px if is_pooled else geometry.crop_px
        layers = network.dense_trunk() if is_pooled else network.trunk
        trunk = prepare(layers, calibration, precision, self.device, (1, 3, side, side))
        self.precision = trunk.precision
        self._trunk, self._geometry, self._is_pooled = trunk, geometry, is_pooled
        self._shared = network.shared
        learning = "float32"
        if self.precision != "float32":
            learning = learning_precision("auto", self.device)
        self._dtype = FLOAT_FORMATS[learning]
        self.resolved_settings = {
            "device": self.device.type,
            "precision": self.precision,
            "learning_precision": learning,
        }
        self.source_files = [weights.absolute()]
        self._rng = np.random.default_rng(seed)
        if is_pooled:  # Kernels are built on first use, which must not fall inside a timed call.
            blank = np.zeros((side, side, 3), dtype=np.uint8)
            for levels in (FIRST_LEVELS, LEVELS):
                self._extractor_for(blank, np.full(4, 64.0), levels)

    def init(self, image: Image, box: Box) -> None:
        """Learn the classifier and the box regressor from samples of the first frame."""
        torch.manual_seed(self._rng.integers(2**63))  # for fc6, shuffles and dropout
        self._target, self._image_size = centred(box), image.shape[1::-1]
        self._frame_number, self._shift = 0, CANDIDATES.shift
        extractor = self._extractor_for(image, self._target, FIRST_LEVELS)
        positives = self._extract(extractor, self._draw(extractor, POSITIVES, 500))
        near = self._extract(extractor, self._draw(extractor, FIRST_NEGATIVES, 2500))
        negatives = torch.cat([near, *self._far_negatives(image, extractor)])

        classifier = self._classifier = Classifier(self._shared, self.device, self._dtype)
        classifier.learn(classifier.optimiser(FIRST_RATE), positives, negatives, FIRST_STEPS)
        self._optimiser = classifier.optimiser(UPDATE_RATE)
        self._positives = deque([positives], LONG_TERM)
        self._negatives = deque(
            [self._extract(extractor, self._draw(extractor, NEGATIVES, 200))], SHORT_TERM
        )

        boxes = self._draw(extractor, REGRESSED, 1000)
        areas = boxes[:, 2:].prod(axis=1) / self._target[2:].prod()
        boxes = np.vstack([self._target, boxes[(areas >= 1) & (areas <= 2)]])
        self._regressor = BoxRegressor(extractor.extract(boxes), boxes, self._target)
        wait_for(self.device)

    def update(self, image: Image) -> Box:
        """Return the target's box in the next frame."""
        self._frame_number += 1
        # 1. Score candidates around the last box, and move to the mean of the best.
        # Their centres are in the image, so the search region's must be too.
        self._target[:2] = self._target[:2].clip(0, self._image_size)
        extractor = self._extractor_for(image, self._target, LEVELS)
        candidates = self._draw(extractor, replace(CANDIDATES, shift=self._shift), 256)
        candidates = np.vstack(
            [candidates, np.tile(self._target, (max(BEST - len(candidates), 0), 1))]
        )
        features = extractor.extract(candidates)
        scores, best = self._classifier.scores(features).topk(BEST)
        boxes = candidates[best.tolist()]
        self._target = boxes.mean(axis=0)
        # 2. If the target is lost, search more widely, and learn from the recent frames.
        if scores.mean() <= 0:
            self._shift = min(1.1 * self._shift, WIDEST_SHIFT)
            self._learn(SHORT_TERM)
            wait_for(self.device)
            return cornered(self._target)

        # 3. Otherwise collect samples, and now and then learn from all that are remembered.
        self._shift = CANDIDATES.shift
        self._positives.append(self._extract(extractor, self._draw(extractor, POSITIVES, 50)))
        self._negatives.append(self._extract(extractor, self._draw(extractor, NEGATIVES, 200)))
        if self._frame_number % LONG_TERM_EVERY == 0:
            self._learn(LONG_TERM)
        # 4. Regress the best boxes. That is only reported: the search goes on from their mean.
        return cornered(self._regressor.refine(features[best], boxes).mean(axis=0))

    def _extractor_for(self, image: Image, target: Boxes, levels: tuple[int, ...]) -> Extractor:
        if self._is_pooled:
            return PooledExtractor(self._trunk, self._geometry, image, target, levels)
        return CropExtractor(self._trunk, self._geometry, image)

    def _draw(self, extractor: Extractor, sampler: BoxSampler, count: int) -> Boxes:
        boxes = sampler.draw(self._target, 2 * count, self._image_size, self._rng)
        return boxes[extractor.covers(boxes)][:count]

    def _extract(self, extractor: Extractor, boxes: Boxes) -> Tensor:
        return extractor.extract(boxes).to(self._dtype)

    def _far_negatives(self, image: Image, extractor: Extractor) -> list[Tensor]:
        boxes = FAR_NEGATIVES.draw(self._target, 2500, self._image_size, self._rng)
        found = []
        while True:
            is_covered = extractor.covers(boxes)
            found.append(self._extract(extractor, boxes[is_covered]))
            boxes = boxes[~is_covered]
            if not len(boxes) or len(found) > FAR_REGIONS:
                return found
            extractor = self._extractor_for(image, boxes[0], ())

    def _learn(self, frames: int) -> None:
        positives = torch.cat(list(self._positives)[-frames:])
        self._classifier.learn(
            self._optimiser, positives, torch.cat([*self._negatives]), UPDATE_STEPS
        )


class MDNet(MultiDomainTracker):
    """The multi-domain network of Nam and Han (2016)."""

    def __init__(
        self,
        weights: str | Path = SHIPPED / "mdnet.safetensors",
        features: str = "pooled",
        precision: str = "auto",
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        super().__init__("mdnet", Path(weights), features, precision, device, seed)


class SalienceMDCNN(MultiDomainTracker):
    """A multi-domain CNN on VGG-16, whose first layers come from a salience network."""

    def __init__(
        self,
        weights: str | Path = SHIPPED / "salience-mdcnn.safetensors",
        features: str = "pooled",
        precision: str = "auto",
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        super().__init__("salience-mdcnn", Path(weights), features, precision, device, seed)
