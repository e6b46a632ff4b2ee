import numpy as np
import pytest
import torch
from torch.nn import functional

from trackbench_trackers.inference.crops import crop
from trackbench_trackers.siamvgg_rt.filters import KERNEL, OnlineFilters
from trackbench_trackers.siamvgg_rt.tracker import ResNetRealTime, SiamVGGRealTime


@pytest.fixture(scope="module", params=[SiamVGGRealTime, ResNetRealTime])
def tracker(request):
    return request.param()


def test_a_filter_is_a_convolution_that_learns_its_labels():
    torch.manual_seed(0)
    filters = OnlineFilters(slots=2, side=8, device=torch.device("cpu"))
    maps, labels = torch.randn(2, 3, 64, 128), torch.eye(64)[[27, 9, 50]]
    filters.start(0, maps[0], labels)
    scores = filters.scores(maps, filters.weights)[0]
    assert scores.clamp(min=0) == pytest.approx(labels, abs=0.05)
    assert not filters.weights[1].any()
    kernel = filters.weights[0].T.reshape(1, -1, KERNEL, KERNEL).flip(2, 3)
    convolved = functional.conv2d(maps[0].mT.unflatten(2, (8, 8)), kernel, padding="same")
    torch.testing.assert_close(scores, convolved.flatten(1))


def test_the_box_follows_a_change_of_shape(tracker, scene):
    (image, *_), (box, *_) = scene
    centre, size, grey = box[:2] + box[2:] / 2, box[2:], (99, 99, 99)
    tracker.init(crop(image, centre, (300, 300), 300, grey), (*(150 - size / 2), *size))
    for _ in range(12):
        found = tracker.update(crop(image, centre, (300 / 1.3, 300 / 0.8), 300, grey))
    assert found["region"][2:] == pytest.approx(size * (1.3, 0.8), rel=0.12)


def test_it_waits_out_blank_frames_and_finds_the_target_again(tracker, scene):
    (image, *_), (box, *_) = scene
    tracker.init(image, tuple(box))
    for _ in range(10):
        reply = tracker.update(np.zeros_like(image))
        assert reply["region"] == pytest.approx(box)
        assert 0 <= reply["confidence"] < 0.2
    for _ in range(3):
        found = tracker.update(np.roll(image, 50, axis=1))
    assert found["region"] == pytest.approx(box + np.array([50, 0, 0, 0]), abs=5)
    assert 0.5 < found["confidence"] <= 1


def test_a_look_alike_is_remembered_and_its_place_counts_less(scene):
    (image, *_), ((x, y, width, height), *_) = scene
    patch = crop(image, (x + width / 2, y + height / 2), (width, height), 44, (0, 0, 0))

    def frame(*corners):
        pixels = np.full((240, 240, 3), 110, dtype=np.uint8)
        for left, top in corners:
            pixels[top : top + 44, left : left + 44] = patch
        return pixels

    def last_left(**settings):
        tracker = ResNetRealTime(**settings)
        tracker.init(frame((100, 100)), (100, 100, 44, 44))
        tracker.update(frame((100, 100), (148, 100)))
        # The target jumps away, and its twin is now the nearer of the two.
        return tracker.update(frame((44, 100), (148, 100)))["region"][0]

    assert last_left(look_alike_weight=0) == pytest.approx(148, abs=8)
    assert last_left() == pytest.approx(44, abs=8)
