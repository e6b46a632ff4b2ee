import numpy as np
import pytest
import torch
from torch.nn import functional

from trackbench import TrackbenchError
from trackbench_trackers.inference.crops import crop
from trackbench_trackers.siamese.network import Response, alexnet, correlate, cosine, vgg
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG


@pytest.fixture(scope="module")
def tracker():
    return SiamVGG()


def test_the_backbones_have_the_papers_sizes():
    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in vgg(False).parameters()) == 7_766_592
        for layers, cells in ((vgg(False), (5, 21)), (alexnet(True), (6, 22))):
            for side, count in zip((127, 255), cells, strict=True):
                assert layers(torch.empty(1, 3, side, side)).shape == (1, 256, count, count)


def test_responses_compare_the_exemplar_with_each_window():
    torch.manual_seed(0)
    exemplar, searches = torch.randn(1, 8, 5, 5), torch.randn(3, 8, 21, 21)
    products = functional.conv2d(searches, exemplar)[:, 0]
    cosines = functional.cosine_similarity(functional.unfold(searches, 5), exemplar.view(1, -1, 1))
    standardised = functional.batch_norm(products[:, None], None, None, training=True)[:, 0]
    torch.testing.assert_close(correlate(exemplar, searches), products, atol=1e-4, rtol=0)
    torch.testing.assert_close(cosine(exemplar, searches), cosines.view(3, 17, 17))
    windows = functional.unfold(searches, 5).view(3, 8, 25, 17, 17)
    by_cell = functional.cosine_similarity(windows, exemplar.view(1, 8, 25, 1, 1))
    torch.testing.assert_close(Response("cellwise", 5)(exemplar, searches), by_cell.mean(1))
    torch.testing.assert_close(Response("cellwise", 5, 0.1)(exemplar, searches), by_cell[:, 12])
    torch.testing.assert_close(Response("standardised", 5)(exemplar, searches), standardised)


def test_the_papers_search_follows_a_shift_and_a_zoom(scene):
    tracker = SiamVGG(scale_penalty=0.97)
    assert tracker.resolved_settings["search"] == "paper"
    (image, *_), (box, *_) = scene
    tracker.init(image, tuple(box))
    assert tracker.update(image) == pytest.approx(box, abs=1)
    moved = tracker.update(np.roll(image, (9, -14), axis=(0, 1)))
    assert moved == pytest.approx(box + np.array([-14, 9, 0, 0]), abs=2.5)

    centre = box[:2] + box[2:] / 2
    near, nearer = (crop(image, centre, (side, side), 300, (99, 99, 99)) for side in (300, 240))
    tracker.init(near, (*(150 - box[2:] / 2), *box[2:]))
    assert tracker.update(nearer)[2] == pytest.approx(box[2] * (1 + 0.59 * 0.04))


@pytest.mark.parametrize("zoom", [0.85, 1.2])
def test_two_steps_settle_on_the_new_size(tracker, scene, zoom):
    (image, *_), (box, *_) = scene
    centre, size = box[:2] + box[2:] / 2, box[2:]
    first, later = (crop(image, centre, (300 / z,) * 2, 300, (99, 99, 99)) for z in (1, zoom))
    tracker.init(first, (*(150 - size / 2), *size))
    for _ in range(11):
        found = tracker.update(np.roll(later, 12, axis=1))
    assert found == pytest.approx((*((162, 150) - zoom * size / 2), *zoom * size), abs=2.5)


def test_it_stays_put_in_a_blank_frame(tracker, scene):
    (image, *_), (box, *_) = scene
    tracker.init(image, tuple(box))
    x, y, width, height = tracker.update(np.zeros_like(image))
    assert (x + width / 2, y + height / 2) == pytest.approx(box[:2] + box[2:] / 2)


def test_the_default_precision_tracks_as_float32_does(tracker, scene):
    (first, *later), (box, *_) = scene
    reference = SiamVGG(precision="float32", device="cpu")
    for one in (tracker, reference):
        one.init(first, tuple(box))
    for image in later:
        assert tracker.update(image) == pytest.approx(reference.update(image), abs=1.5)


@pytest.mark.parametrize("scales", [3, 5])
def test_siamfc_follows_a_shift_with_a_map_for_each_scale(scene, scales):
    (image, *_), (box, *_) = scene
    tracker = SiamFC(scales=scales)
    tracker.init(image, tuple(box))
    moved = tracker.update(np.roll(image, (9, -14), axis=(0, 1)))
    assert moved == pytest.approx(box + np.array([-14, 9, 0, 0]), abs=3)
    assert len(tracker.score_maps) == scales


def test_wrong_settings_are_explained():
    with pytest.raises(TrackbenchError, match="one of auto, float32"):
        SiamVGG(precision="int4")
    with pytest.raises(TrackbenchError, match="cannot read weights"):
        SiamVGG(weights=__file__)
    with pytest.raises(TrackbenchError, match="search is auto, two-step or paper"):
        SiamVGG(search="quick")
    with pytest.raises(TrackbenchError, match="scales is 3 or 5"):
        SiamFC(scales=4)
    with pytest.raises(TrackbenchError, match="window_weight is a number from 0 to 1"):
        SiamFC(window_weight="much")
