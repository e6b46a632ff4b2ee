import numpy as np
import pytest

from builders import BOX, run_on, sequence_of
from trackbench import BENCHMARKS
from trackbench.errors import TrackerError
from trackbench.experiment.repetitions import needs_another_run
from trackbench.experiment.starts import SRE_RUNS, perturbed, temporal_starts

EXPERIMENTS = {one.experiment.name: one.experiment for one in BENCHMARKS["vot2017"].evaluations}
FAR = (70, 70, 20, 20)


class Scripted:
    """Answers `replies[frame]`, or else a box on the target whose height tells the frame."""

    def __init__(self, replies=()):
        self.replies, self.shown, self.given = dict(replies), [], []

    def init(self, image, box):
        self.shown.append(image[0, 0, 0])
        self.given.append(box)

    def update(self, image):
        self.shown.append(frame := image[0, 0, 0])
        return self.replies.get(frame, (10, 10, 20, 20 + frame))


def run(tracker, experiment, truth, seconds=0.001, budget_ms=None):
    configured = EXPERIMENTS[experiment].configured(budget_ms, None)
    return run_on(tracker, sequence_of(truth), configured, seconds)


def story(trajectory):
    """A character per frame: its code, or a dot for a region."""
    return "".join("." if code < 0 else str(code) for code in trajectory.codes)


def test_a_failure_skips_four_frames_and_restarts_on_the_fifth():
    tracker = Scripted({4: FAR})
    assert story(run(tracker, "baseline", [BOX] * 12)) == "1..200001..."
    assert tracker.shown == [1, 2, 3, 4, 9, 10, 11, 12]


def test_a_failure_near_the_end_ends_the_run():
    assert story(run(Scripted({4: FAR}), "baseline", [BOX] * 8)) == "1..20000"


def test_without_resets_a_lost_tracker_carries_on():
    assert story(run(Scripted({4: FAR}), "unsupervised", [BOX] * 6)) == "1....."
    one_pass = run(Scripted({4: FAR}), "ope", [BOX] * 6)
    assert one_pass.regions[[0, 3]].tolist() == [list(BOX), list(FAR)]


def test_a_frame_without_a_target_is_neither_a_failure_nor_a_start():
    gone = [np.nan] * 4
    truth = [BOX, gone, BOX, BOX, BOX, BOX, BOX, gone, BOX, BOX]
    assert story(run(Scripted({2: FAR, 3: FAR}), "baseline", truth)) == "1.2000001."


def test_a_slow_tracker_is_shown_fewer_frames_and_its_replies_land_late():
    tracker = Scripted()
    trajectory = run(tracker, "realtime", [BOX] * 15, seconds=0.120, budget_ms=50)
    assert tracker.shown == [1, 2, 3, 4, 6, 9, 11, 14]
    answered = (trajectory.regions[1:, 3] - 20).tolist()
    assert [1, *(answered.index(frame) + 2 for frame in tracker.shown[1:])] == [
        *(1, 2, 3, 5, 8, 10, 13, 15)
    ]
    assert answered == [2, 3, 3, 4, 4, 4, 6, 6, 9, 9, 9, 11, 11, 14]
    assert trajectory.counters.dropped == 7


def test_the_default_budget_is_40_ms_and_speed_earns_no_credit():
    assert run(Scripted(), "realtime", [BOX] * 30, seconds=0.040).counters.dropped == 0
    assert run(Scripted(), "realtime", [BOX] * 30, seconds=0.050).counters.dropped == 5
    assert (
        run(Scripted(), "realtime", [BOX] * 30, seconds=0.050, budget_ms=50).counters.dropped == 0
    )


def test_a_held_reply_can_fail_and_the_restart_counts_from_the_late_reply():
    truth = [BOX] * 5 + [FAR] + [BOX] * 9
    trajectory = run(Scripted(), "realtime", truth, seconds=0.120, budget_ms=50)
    assert story(trajectory) == "1....20.00001.."


def test_when_the_late_reply_fails_too_it_takes_the_failure():
    truth = [BOX] * 5 + [FAR] * 3 + [BOX] * 7
    trajectory = run(Scripted(), "realtime", truth, seconds=0.120, budget_ms=50)
    assert story(trajectory) == "1....00200001.."


@pytest.mark.parametrize("silence", [None, [np.nan] * 4, (1, np.nan, 2, 3), float("nan")])
def test_silence_keeps_the_previous_box_and_cannot_dodge_a_failure(silence):
    trajectory = run(Scripted({3: silence, 4: silence}), "baseline", [BOX, BOX, BOX, FAR])
    assert story(trajectory) == "1..2"
    assert trajectory.regions[2].tolist() == [10, 10, 20, 22]
    assert trajectory.counters.unanswered == 2


@pytest.mark.parametrize(
    "reply",
    [(1, 2, -3, 4), (1, 2, 3), (1, 2, np.inf, 4), "1,2,3,4", {"bbox": BOX}, (True, BOX), [], 5],
    ids=repr,
)
def test_a_malformed_reply_names_the_frame_and_the_value(reply):
    with pytest.raises(TrackerError) as caught:
        run(Scripted({3: reply}), "ope", [BOX] * 4)
    assert f"s, frame 3: update returned {reply!r}" in str(caught.value)


def test_a_tracker_that_reuses_its_array_cannot_rewrite_the_past():
    class Reusing:
        def init(self, image, box):
            self.box = np.array(box)

        def update(self, image):
            self.box += 1
            return self.box

    assert run(Reusing(), "ope", [BOX] * 3).regions[:, 0].tolist() == [10, 11, 12]


def test_polygons_go_in_as_boxes_unless_wanted_and_come_out_as_given():
    diamond = (30, 10, 50, 30, 30, 50, 10, 30)
    tracker = Scripted({2: np.reshape(diamond, (4, 2))})
    assert run(tracker, "baseline", [diamond] * 2).regions[1].tolist() == list(diamond)
    tracker.wants_polygon = True
    assert run(tracker, "ope", [diamond] * 2).regions[1].tolist() == [10, 10, 40, 40]
    assert tracker.given == [(10, 10, 40, 40), diamond]


def test_three_like_runs_end_the_repetitions():
    baseline, sequence = EXPERIMENTS["baseline"], sequence_of([BOX] * 4)
    same, other = (
        run(Scripted({2: box}), "baseline", [BOX] * 4) for box in (BOX, (12, 10, 20, 20))
    )
    assert needs_another_run(baseline, sequence, [same] * 2, is_deterministic=False)
    assert not needs_another_run(baseline, sequence, [same] * 3, is_deterministic=False)
    assert needs_another_run(baseline, sequence, [same, same, other], is_deterministic=False)
    assert not needs_another_run(baseline, sequence, [same, other] * 7 + [same], False)
    assert not needs_another_run(baseline, sequence, [same], is_deterministic=True)


def test_tre_spreads_twenty_starts_and_leaves_twenty_frames():
    frames = [start.frame + 1 for start in temporal_starts(sequence_of([BOX] * 57))]
    assert frames == [*range(1, 38, 2), 38]


def test_tre_never_starts_on_a_poor_or_invalid_frame():
    truth = [BOX] * 30 + [(0, 0, 0, 0)] * 5 + [BOX] * 40
    starts = temporal_starts(sequence_of(truth, poor_starts=(range(5, 20),)))
    assert not {start.frame for start in starts} & {*range(5, 20), *range(30, 35)}


def test_sre_shifts_grows_and_scales_the_first_box():
    one_based = {
        name: (
            perturbed(np.array([49.0, 29, 25, 40]), name, (200, 200)) + np.array([1, 1, 0, 0])
        ).tolist()
        for name in SRE_RUNS
    }
    assert one_based["left"] == [47, 30, 25, 40]
    assert one_based["down"] == [50, 34, 25, 40]
    assert one_based["topLeft"] == [48, 26, 27, 44]
    assert one_based["bottomRight"] == [50, 30, 28, 44]
    assert one_based["scale_8"] == [53, 34, 20, 32]
    assert perturbed(np.array([0.0, 0, 50, 50]), "scale_12", (55, 70)).tolist() == [0, 0, 55, 60]
