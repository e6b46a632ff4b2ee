"""Running from anchors and once for each object, with masks, absence and the newer clock."""

from dataclasses import replace

import numpy as np
import pytest

from builders import BOX, run_on, sequence_of
from trackbench import BENCHMARKS, Mask
from trackbench.core.frame_cache import FrameCache
from trackbench.core.mask_list import MaskList
from trackbench.core.sequence import Annotation
from trackbench.errors import TrackerError
from trackbench.experiment.vot_starts import usual_anchors

ANCHORS, REAL_TIME = (one.experiment for one in BENCHMARKS["vot2020"].evaluations[:2])
VOTS = BENCHMARKS["vots2023"].evaluations[0].experiment
OLD = {one.experiment.name: one.experiment for one in BENCHMARKS["vot2017"].evaluations}
RING = np.pad(np.pad(np.zeros((16, 16), dtype=bool), 2, constant_values=True), (10, 70))


class Echo:
    """Answers `replies[frame]`, or else a box whose height is the frame, counted from zero."""

    def __init__(self, replies=(), wants_mask=False):
        self.replies, self.wants_mask, self.shown = dict(replies), wants_mask, []

    def init(self, image, region):
        self.given, self.shown = region, [image[0, 0, 0] - 1]

    def update(self, image):
        self.shown.append(frame := image[0, 0, 0] - 1)
        return self.replies.get(frame, (10, 10, 20, frame))


def with_masks(length, **fields):
    masks = MaskList.of(dict.fromkeys(range(length), Mask.of_pixels(RING)))
    return sequence_of([BOX] * length, masks=masks, **fields)


def test_runs_go_forward_and_then_backward_from_their_anchors():
    sequence, shown = sequence_of([BOX] * 5, anchors=np.array([1, -1, 1, 0, -1])), []
    for number in range(1, 5):
        run = run_on(tracker := Echo(), sequence, ANCHORS, number=number)
        shown.append(tracker.shown)
        assert run.regions[1:, 3].tolist() == tracker.shown[1:]
    assert shown == [[0, 1, 2, 3, 4], [2, 3, 4], [1, 0], [4, 3, 2, 1, 0]]


def test_a_frame_is_decoded_once_for_all_anchors():
    sequence, cache = sequence_of([BOX] * 120), FrameCache()
    for number in range(1, 5):
        run_on(Echo(), sequence, ANCHORS, number=number, cache=cache)
    assert sequence.frames.decoded == 120


def test_placed_anchors_avoid_absent_frames_and_point_to_the_longer_part():
    anchors = usual_anchors(sequence_of([BOX] * 49 + [(0, 0, 0, 0)] * 5 + [BOX] * 66))
    assert {frame: anchors[frame] for frame in np.flatnonzero(anchors)} == {
        0: 1,
        48: 1,
        100: -1,
        119: -1,
    }


def test_a_late_reply_counts_at_once_and_stands_for_the_frames_that_go_by():
    sequence = sequence_of([BOX] * 12)
    run = run_on(Echo(), sequence, REAL_TIME, seconds=0.120)
    assert run.regions[1:, 3].tolist() == [1, 2, 3, 3, 3, 6, 6, 6, 9, 9, 9]
    assert run_on(Echo(), sequence, REAL_TIME, seconds=0.060).counters.dropped == 0
    assert run_on(Echo(), replace(sequence, fps=10), REAL_TIME, 0.120).counters.dropped == 0


@pytest.mark.parametrize("experiment", [ANCHORS, VOTS, OLD["ope"], OLD["baseline"]])
def test_only_a_tracker_that_wants_a_mask_starts_from_one(experiment):
    run_on(boxes := Echo(), with_masks(2), experiment)
    run_on(masks := Echo(wants_mask=True), with_masks(2), experiment)
    assert boxes.given == BOX
    assert np.array_equal(masks.given, RING)
    run_on(masks, sequence_of([BOX] * 2), experiment)
    assert masks.given == BOX


def test_masks_and_absence_are_kept_as_they_come():
    replies = {1: RING, 2: RING & False, 3: {"region": None, "confidence": 0.25}}
    run = run_on(Echo(replies), with_masks(4), VOTS)
    assert np.array_equal(run.masks.get(1).pixels(RING.shape), RING)
    assert VOTS.files.format(run).split()[2:] == ["m0,0,0,0,0", "0.0000,0.0000,0.0000,0.0000"]
    assert (run.confidences[3], run.counters.unanswered) == (0.25, 0)


@pytest.mark.parametrize("name", ["ope", "baseline"])
def test_on_a_box_benchmark_a_mask_is_its_box_and_absence_is_no_answer(name):
    run = run_on(Echo({1: RING, 2: RING & False}), sequence_of([BOX] * 3), OLD[name])
    assert run.regions[1:].tolist() == [list(BOX)] * 2
    assert (run.masks, run.counters.unanswered) == (None, 1)


def test_each_object_has_its_own_run_from_where_it_first_appears():
    late = Annotation(np.array([[np.nan] * 4, (1, 2, 3, 4), (1, 2, 3, 4)]))
    sequence = sequence_of([BOX] * 3, objects={"a": Annotation(np.array([BOX] * 3)), "b": late})
    run = run_on(tracker := Echo(), sequence, VOTS, number=2)
    assert (run.start.name, tracker.given, run.codes.tolist()) == (
        "b_001",
        (1, 2, 3, 4),
        [0, 1, -1],
    )


@pytest.mark.parametrize(
    ("reply", "message"),
    [(RING[:50], r"shape \(50, 100\).*\(100, 100\)"), (RING * 0.7, "other values than 0 and 1")],
)
def test_a_mask_of_the_wrong_size_or_kind_is_refused(reply, message):
    with pytest.raises(TrackerError, match=f"s, frame 2: .*{message}"):
        run_on(Echo({1: reply}), with_masks(2), ANCHORS)
