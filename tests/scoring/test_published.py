"""Published raw results must get the published scores."""

import csv
from itertools import groupby

import numpy as np
import pytest

from builders import NumberedFrames
from trackbench import open_dataset
from trackbench.core.prediction import Prediction
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code
from trackbench.datasets import otb
from trackbench.experiment.job import Job
from trackbench.experiment.loop import Answer, loop
from trackbench.scoring.eao import typical_lengths
from trackbench.store.foreign import ForeignResults

# The printed figures that are not ours rounded, with ours. docs/metrics.md lists them too.
CUT_OFF = {
    ("otb100", "DaSiamRPN", "precision"): 0.8807,
    ("vot2017", "SiamVGG", "weighted_accuracy"): 0.5256,
}
DIFFERING = {
    ("vot2015", "SiamFC-3s", "eao"): 0.2915,
    ("vot2015", "SiamFC-5s", "eao"): 0.2750,
    ("vot2017", "CCOT", "weighted_failures"): 20.4104,
    ("vot2017", "ECO", "weighted_failures"): 17.6540,
    ("vot2017", "LSART", "weighted_failures"): 12.7825,
    ("vot2017", "SiamVGG", "weighted_failures"): 20.4395,
}


def test_every_expected_score_is_matched(cli, shared, reference):
    expected = list(csv.DictReader((shared / "expected.csv").read_text().splitlines()))
    assert len(expected) == 100

    def table(row):
        return row["dataset"], row["experiment"]

    rounded, cut_off, differing = {}, {}, {}
    places = ("--data", reference / "datasets", "--results", reference / "results")
    for (dataset, experiment), rows in groupby(sorted(expected, key=table), table):
        scores = cli.rows(f"score {dataset} --experiment {experiment}", *places)
        by_tracker = {score["tracker"]: score for score in scores}
        for row in rows:
            ours, printed = by_tracker[row["tracker"]][row["metric"]], row["published"]
            assert ours == pytest.approx(float(row["computed"]), abs=float(row["tolerance"])), row
            if printed:
                kind = cut_off if str(ours).startswith(printed) else differing
                if round(ours, len(printed.partition(".")[2])) == float(printed):
                    kind = rounded
                kind[dataset, row["tracker"], row["metric"], experiment] = round(ours, 4)
    assert len(rounded) == 42
    assert {key[:3]: ours for key, ours in cut_off.items()} == CUT_OFF
    assert {key[:3]: ours for key, ours in differing.items()} == DIFFERING


@pytest.mark.parametrize(("name", "official"), [("vot2016", (108, 371)), ("vot2017", (100, 356))])
def test_the_estimated_interval_is_the_official_one(reference, name, official):
    sequences = open_dataset(name, reference / "datasets").sequences
    assert typical_lengths(map(len, sequences)) == official


def test_subsets_and_attributes_have_their_official_sizes(reference):
    for name, size in {"otb100": 100, "otb50": 50, "otb2013": 51}.items():
        assert len(open_dataset(name, reference / "datasets").sequences) == size
    assert sum("SV" in target.attributes for target in otb.targets().values()) == 65
    uav = open_dataset("uav123", reference / "datasets").sequences
    assert sum("SV" in sequence.attributes for sequence in uav) == 109


class Replay:
    """A tracker that repeats a published run's replies and times."""

    def __init__(self, published):
        self.published = published

    def answer(self, call):
        seconds = np.nan_to_num(self.published.seconds[call.frame])
        region = None if call.first_region else tuple(self.region(call.frame))
        return Answer(Prediction(region), seconds)

    def run(self, job):
        calls = loop(job, False, False, None)
        try:
            call = next(calls)
            while True:
                call = calls.send(self.answer(call))
        except StopIteration as end:
            return end.value

    def region(self, frame):
        """The reply is on the frame before the next one that was shown, if it did not fail."""
        codes, shown = self.published.codes, np.flatnonzero(self.published.seconds > 0)
        landing = np.flatnonzero(codes != Code.SKIPPED)[-1]
        for upcoming in shown[shown > frame][:1]:
            landing = upcoming - (5 if codes[upcoming] == Code.INITIALISED else 1)
        region = self.published.regions[landing]
        return (-99, -99, 9, 9) if np.isnan(region[0]) else region[~np.isnan(region)]


def test_the_real_time_loop_retraces_the_challenges_own_runs(reference):
    """ECO is slow enough to drop most frames, and so meets every rule of the clock."""
    dataset = open_dataset("vot2017", reference / "datasets")
    realtime = dataset.evaluation("realtime", budget_ms=50).experiment
    stored = ForeignResults(reference / "results/vot2017/ECO", realtime, dataset.listing)
    differing = []
    for real in dataset.sequences:
        (published,) = stored.runs(real)
        sequence = Sequence(real.name, real.truth, NumberedFrames((1, 1)), stated_size=real.size)
        ours = Replay(published).run(Job(sequence, realtime))
        if not np.array_equal(ours.codes, published.codes):
            differing.append(real.name)
    # The files round their times, and on that sequence a delay comes to within 0.001 of a half.
    assert differing == ["helicopter"]
