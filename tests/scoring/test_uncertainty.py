import tracemalloc

import numpy as np
import pytest
from scipy import stats

from builders import sequence_of
from trackbench.core.trajectory import Code, Trajectory
from trackbench.scoring import one_pass, server_rules, uncertainty
from trackbench.scoring.resets import ResetScorer
from trackbench.scoring.summary import Ratio
from trackbench.scoring.unsupervised import UnsupervisedScorer

RESETS = ResetScorer(interval=(20, 50), longest=80)
TRIALS = 1000


def simulated(scorer, count, seed=0):
    """A tracker's measures on sequences of unlike lengths and difficulties. Some lose it."""
    rng, measures = np.random.default_rng(seed), []
    for length in rng.integers(30, 81, count):
        truth = np.tile([200.0, 200, 40, 40], (length, 1))
        boxes = truth + rng.normal(0, rng.uniform(1, 9), (length, 4)) * [1, 1, 0, 0]
        codes, lost = np.full(length, Code.REPORTED, dtype=np.int8), rng.integers(2, 150)
        if scorer is RESETS:
            codes[0] = Code.INITIALISED
            codes[lost : lost + 6] = [2, 0, 0, 0, 0, 1][: max(length - lost, 0)]
            boxes[codes != Code.REPORTED] = np.nan
        else:
            boxes[lost:, 0] += 100
        measures.append(scorer.measure(sequence_of(truth, (500, 500)), [Trajectory(boxes, codes)]))
    return measures


def sample(score, chosen):
    return Ratio(score.numerators[chosen], score.denominators[chosen])


def mean_of(values):
    return Ratio.mean_of(values, np.ones(len(values)))


@pytest.mark.parametrize(
    "scorer",
    [
        one_pass.OtbScorer(),
        one_pass.PlainScorer(),
        one_pass.LasotScorer(),
        server_rules.Got10kScorer(),
        server_rules.TrackingNetScorer(),
        RESETS,
        UnsupervisedScorer(),
    ],
    ids=lambda scorer: type(scorer).__name__,
)
def test_a_resample_scores_as_its_sequences_would(scorer):
    measures, counts = simulated(scorer, 5), np.array([2, 0, 1, 3, 1])
    drawn = [measures[index] for index in np.repeat(range(5), counts)]
    wanted = scorer.summarise(drawn).metrics
    if scorer is RESETS:
        wanted["failures"] *= len(measures) / len(drawn)
    ratios = scorer.ratios(measures)
    assert list(ratios) == (["eao", "accuracy", "failures"] if scorer is RESETS else list(wanted))
    for name, ratio in ratios.items():
        assert ratio.weighted(counts[None])[0] == pytest.approx(wanted[name]), name


@pytest.mark.parametrize(("count", "fewest"), [(60, 0.935), (15, 0.92), (5, 0.8)])
@pytest.mark.parametrize("metric", ["auc", "precision", "eao"])
def test_the_interval_covers_the_truth_95_times_in_100_given_enough_sequences(
    metric, count, fewest, monkeypatch
):
    monkeypatch.setattr(uncertainty, "DRAWS", 1000)
    scorer = RESETS if metric == "eao" else one_pass.OtbScorer()
    population, rng = simulated(scorer, 200), np.random.default_rng(1)
    truth, score = scorer.summarise(population).metrics[metric], scorer.ratios(population)[metric]
    hits = 0
    for seed in range(TRIALS):
        low, high = uncertainty.interval(sample(score, rng.integers(0, len(score), count)), seed)
        hits += low <= truth <= high
    print(f"{metric} on {count} sequences: {hits / TRIALS:.1%}")  # noqa: T201 (for the docs)
    assert fewest <= hits / TRIALS <= 0.965


def test_many_sequences_are_resampled_in_little_memory():
    score = mean_of(np.random.default_rng(0).random(2000))
    tracemalloc.start()
    try:
        assert uncertainty.interval(score) == pytest.approx((0.486, 0.512), abs=0.005)
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_the_seed_decides_the_interval():
    score = mean_of(np.random.default_rng(0).random(20))
    assert uncertainty.interval(score, 1) == uncertainty.interval(score, 1)
    assert uncertainty.interval(score, 1) != uncertainty.interval(score, 2)


def test_pairing_finds_a_small_lead_among_unlike_sequences():
    values = np.linspace(0.1, 0.8, 20)
    a, b = mean_of(values + 0.01), mean_of(values)
    assert uncertainty.interval(a, minus=b) == pytest.approx((0.01, 0.01))
    assert uncertainty.p_value(a, b) < 0.001


@pytest.mark.parametrize(("count", "tolerance"), [(9, 1e-9), (40, 0.02)])
def test_the_paired_test_agrees_with_scipys(count, tolerance):
    a, b = np.random.default_rng(0).random((2, count))

    def lead(a, b, axis):
        return (a - b).mean(axis)

    wanted = stats.permutation_test((a, b), lead, permutation_type="samples", random_state=0).pvalue
    assert uncertainty.p_value(mean_of(a), mean_of(b)) == pytest.approx(wanted, abs=tolerance)


def test_the_sequences_parts_of_a_difference_in_eao_add_up_to_it():
    a, b = (simulated(RESETS, 12, seed) for seed in (1, 2))
    parts = uncertainty.contributions(RESETS.ratios(a)["eao"], RESETS.ratios(b)["eao"])
    difference = RESETS.summarise(a).metrics["eao"] - RESETS.summarise(b).metrics["eao"]
    assert parts.sum() == pytest.approx(difference)
