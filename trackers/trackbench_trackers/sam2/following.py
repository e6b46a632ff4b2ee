"""Segment a target in a crop that follows it, and search the frame while it is absent."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from trackbench import Image
from trackbench_trackers.sam2.bank import MemoryBank
from trackbench_trackers.sam2.encoder import Features
from trackbench_trackers.sam2.first_mask import first_mask
from trackbench_trackers.sam2.network import Floats, Network, probabilities
from trackbench_trackers.sam2.regions import *
from trackbench_trackers.sam2.views import View, search_views

X = dict(context=4.0, long=1.8, least=64, rate=.15, recent=3, stride=1, motion=.0, vel=0., present=0., sure_q=0., sure_p=0., refind=.6,
  pin=0, init='single', clip=0, hard=0, inside=1, initctx=0, search=1, area=0, near=0, vouch=0, gain=0, jump=9)
X.update(initctx=1.5,clip=1,motion=.3,near=1,vouch=6,sure_q=.5,stride=3,vel=.5)


@dataclass(frozen=True)
class _Candidate:
    view: View
    features: Features
    logits: Floats
    edges: Vector
    pointer: Tensor
    quality: float
    presence: float
    confidence: float
    has_look_alike: bool


def _main_parts(logits, expected=None):
    count, labels, stats, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count == 1:
        return None
    areas = stats[:, 4].astype(float); areas[0] = 0
    edges = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]].astype(float)
    kept = areas > 0.1 * areas.max()
    if expected is not None and X['near'] and kept.sum() > 1:
        main = max(np.flatnonzero(kept), key=lambda i: (overlap(edges[i], expected), areas[i]))
        zone = np.r_[np.minimum(edges[main, :2], expected[:2]), np.maximum(edges[main, 2:], expected[2:])]
        kept &= [overlap(e, zone) > 0 for e in edges]
    stray = ~kept; stray[0] = False
    return np.where(stray[labels], -logits, logits), np.r_[edges[kept, :2].min(0), edges[kept, 2:].max(0)]


def _lit(crop):
    if not X['gain']: return crop
    n = len(crop) // 4
    level = crop[n:-n:4, n:-n:4].mean()
    return cv2.convertScaleAbs(crop, alpha=float(np.clip(X['gain'] / max(level, 1), 1, 3)))


class CropSegmenter:
    def __init__(self, network: Network, image: Image, prompt: Prompt) -> None:
        self._network, px = network, network.size_px
        self._frame = np.array(image.shape[1::-1], dtype=np.float64)
        self._centre, self._size = centre_and_size(prompt.edges)
        self._velocity, self._side = np.zeros(2), self._side_for(self._size)
        view = self._view(self._centre, self._side)
        features = network.encode(_lit(view.cut(image, px)))
        self.first_mask = mask = prompt.pixels if prompt.is_mask else first_mask(network, image, prompt)
        cut = (view.cut(mask.view(np.uint8) * np.uint8(255), px, (0,)) > 127).astype(np.float32)
        pointer = network.segment_box(features, view.within(prompt.edges, px)).pointers[0]
        self._bank = MemoryBank(network, network.memorise(features, cut), pointer, X['recent'])
        self._search: Iterator[View] | None = None
        self._since_pin = 0

    def _view(self, centre, side):
        return View.around(centre, side, self._frame) if X['inside'] else View(centre - side / 2, side)

    def _side_for(self, size):
        return max(X['context'] * np.sqrt(size.prod()), X['long'] * size.max(), X['least'])

    def step(self, image: Image) -> Sighting:
        self._frame = np.array(image.shape[1::-1], dtype=np.float64)
        expected = self._centre + X['vel'] * self._velocity
        found = self._look(image, self._view(expected, self._side), expected)
        if found is None or found.presence + X['vouch'] * overlap(found.edges, np.r_[expected - self._size / 2, expected + self._size / 2]) <= X['present']:
            self._search = self._search or search_views(self._centre, self._side, self._frame)
            other = self._look(image, next(self._search), expected) if X['search'] else None
            if other is None or other.confidence < X['refind']:
                self._velocity *= 0.5
                return Sighting(None, found.confidence if found else 0.0)
            found = other
        centre, size = centre_and_size(found.edges)
        jump = abs(np.log(size / self._size)).sum()
        self._velocity = np.zeros(2) if self._search else (self._velocity + centre - self._centre) / 2
        self._centre, self._size, self._search = centre, np.sqrt(size * self._size), None
        self._side *= (self._side_for(size) / self._side) ** X['rate']
        self._since_pin += 1
        if found.quality > X['sure_q'] and found.presence > X['sure_p'] and jump < X['jump']:
            soft = probabilities(found.logits, self._network.size_px)
            memory = self._network.memorise(found.features, (soft > .5).astype('f') if X['hard'] else soft)
            self._bank.add(memory, found.pointer, X['stride'])
            if X['pin'] and found.has_look_alike and found.quality > .75 and self._since_pin > 5 and abs(np.log(size / self._size)).sum() < .15:
                self._bank.pin(memory); self._since_pin = 0
        mask = found.view.paste(found.logits, self._frame)
        return Sighting(mask if mask.any() else None, found.confidence)

    def _look(self, image, view, centre):
        features = self._network.encode(_lit(view.cut(image, self._network.size_px)))
        p = self._bank.propose(features)
        cell, origin = view.side / p.logits.shape[1], np.tile(view.corner, 2)
        expected = (np.r_[centre - self._size / 2, centre + self._size / 2] - origin) / cell
        parts = {i: r for i, l in enumerate(p.logits) if (r := _main_parts(l, expected))}
        if not parts:
            return None
        def score(i):
            e = parts[i][1]
            return p.qualities[i] + X['motion'] * overlap(e, expected) - X['area'] * abs(np.log((e[2:] - e[:2]) * cell / self._size)).sum()
        best = max(parts, key=score)
        logits, edges = parts[best]
        alike = min(overlap(edges, e) for _, e in parts.values()) < .7
        return _Candidate(view, features, logits, edges * cell + origin, p.pointers[best], float(p.qualities[best]), p.presence, p.confidence(best), alike)
