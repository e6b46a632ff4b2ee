"""What holds for every tracker that has a network."""

import numpy as np
import pytest

from builders import box_in, vot_video
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.siamvgg_rt.tracker import ResNetRealTime

FLOORS_ON_DEER = {"siamvgg": 0.6, "siamvgg-rt": 0.6, "resnet-rt": 0.6, "siamfc": 0.5}


@pytest.mark.parametrize("name", FLOORS_ON_DEER)
def test_it_tracks_a_real_video(cli, shared, name):
    options = ("--data", shared / "data", "--sequences", "Deer")
    assert cli.row(f"run --tracker {name} --dataset otb100", *options)["auc"] > FLOORS_ON_DEER[name]


@pytest.mark.parametrize("name", ["resnet-rt", "siamvgg", "mdnet"])
def test_it_starts_on_tiny_protruding_and_frame_filling_boxes(cli, name):
    for video, box in {
        "tiny": (9, 9, 1, 1),
        "edge": (50, -5, 30, 30),
        "all": (0, 0, 64, 48),
    }.items():
        vot_video(video, [box] * 2)
    assert cli.row(f"run --tracker {name} --dataset vot2017 --repetitions 1")["complete"]


@pytest.mark.parametrize("kind", [SiamFC, SiamVGG, ResNetRealTime])
def test_videos_that_share_a_batch_do_not_affect_each_other(kind, scene):
    (first, *later), (box, *_) = scene
    videos = {0: (tuple(box), later * 2), 1: ((20, 30, 50, 40), later[::-1])}
    alone, together = kind(), kind(slots=2)
    for slot, (start, _) in videos.items():
        together.init(first, start, slot)
    answers = [
        together.update_slots({slot: v[1][n] for slot, v in videos.items() if n < len(v[1])})
        for n in range(6)
    ]
    for slot, (start, frames) in videos.items():
        alone.init(first, start)
        expected = np.array([box_in(alone.update(image)) for image in frames])
        assert [box_in(one[slot]) for one in answers if slot in one] == pytest.approx(
            expected, abs=0.05
        )
