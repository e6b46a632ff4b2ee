"""Anchors, long-term and VOTS: worked examples, and the scores of vot-toolkit 0.9.0."""

import csv
import tarfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from builders import sequence_of, write, write_rows
from trackbench import Start, Trajectory
from trackbench.scoring.anchors import AnchorScorer
from trackbench.scoring.long_term import LongTermScorer

TRUTH, ELSEWHERE, EMPTY = (10, 10, 10, 10), (60, 60, 10, 10), (0, 0, 0, 0)
STAND_INS = {"vots_composite": "vots2023", "didi_lasot": "didi"}


def box(overlap):
    """A box that has this overlap with `TRUTH`."""
    return (10, 10, round(10 * overlap), 10) if overlap else ELSEWHERE


def run_of(overlaps, start=None, **fields):
    regions = np.array([[np.nan] * 4, *map(box, overlaps)])
    return Trajectory(regions, np.array([1] + [-1] * len(overlaps)), start or Start(), **fields)


def video(dataset, truth, **files):
    folder = Path("datasets", dataset, "a")
    write(folder / "sequence", "width=100\nheight=100\n")
    for name, rows in {"groundtruth.txt": truth, **files}.items():
        if rows:
            write_rows(folder / name, rows)


def test_the_worked_example_of_anchors():
    forward = run_of([0.8, 0.6, 0.4, *[0.1] * 10, 0.9, 0.9])
    backward = run_of([0.5, 0, 0, 0.5, 0.5, 0.5, 0.5], Start(7, is_backward=True))
    sequence = sequence_of([TRUTH] * 16)
    scorer = AnchorScorer((5, 19)).prepared([sequence], is_exact=False)
    summary = scorer.summarise([scorer.measure(sequence, [forward, backward])])
    expected = {"eao": 0.185562, "accuracy": 0.358333, "robustness": 0.5}
    assert summary.metrics == pytest.approx(expected, abs=1e-6)
    curve = dict(zip(summary.curves["eao"].x, summary.curves["eao"].y, strict=True))
    phi = {1: 0.65, 2: 0.475, 3: 0.383333, 7: 0.307143, 8: 0.225, 15: 0.12, 16: 0.12, 18: 0.105882}
    assert {j: curve[j] for j in phi} == pytest.approx(phi, abs=1e-6)


def test_the_worked_example_of_one_unsupervised_run(cli):
    video("vot2020", [TRUTH] * 4, **{"anchor.value": [1]})
    write_rows("results/vot2020/T/unsupervised/a/a_001.txt", [1, box(0.8), 0, box(0.4)])
    row = cli.row("score vot2020 --experiment unsupervised")
    assert row["average_overlap"] == pytest.approx(0.6)


def test_the_worked_example_of_long_term_curves():
    sequence = sequence_of([TRUTH] * 3 + [[np.nan] * 4] * 2 + [TRUTH])
    confidences = np.array([np.nan, 0.9, 0.7, 0.6, 0.2, 0.4])
    scorer = LongTermScorer()
    measure = scorer.measure(sequence, [run_of([0.8, 0.6, 0, 0, 0.5], confidences=confidences)])
    summary = scorer.summarise([measure])
    curve = summary.curves["precision_recall"]
    assert curve.y == pytest.approx([1, 0.8, 0.7, 0.466667, 0.475, 0.38, *[0.316667] * 2], abs=1e-6)
    assert curve.x == pytest.approx([0, 0.2, 0.35, 0.35, *[0.475] * 4])
    assert summary.metrics == pytest.approx(dict.fromkeys(summary.metrics, 0.475))


@pytest.mark.parametrize(
    "text", ["\n0.9\n0.7\n0.6\n0.2\n0.4\n", "\ufeff\r\n0,9\r\n0,7\r\n0,6\r\n0,2\r\n0,4\r\n\r\n"]
)
def test_a_blank_first_confidence_counts_as_a_frame(cli, text):
    video("votlt2019", [TRUTH] * 3 + [[np.nan] * 4] * 2 + [TRUTH])
    runs = Path("results/votlt2019/T/longterm/a")
    write_rows(runs / "a_001.txt", [1, *map(box, [0.8, 0.6, 0, 0, 0.5])])
    write(runs / "a_001_confidence.value", text)
    assert cli.row("score votlt2019")["f_score"] == pytest.approx(0.475)
    write(runs / "a_001_confidence.value", text.lstrip("\ufeff\r\n").rstrip())
    assert "has 5 lines for 6 frames" in cli.refusal("score votlt2019")


def test_the_worked_example_of_vots(cli):
    video("vots2023", [TRUTH] * 5 + [0] + [1] * 12)
    replies = [1, box(0.8), box(0.6), ELSEWHERE, EMPTY, TRUTH, *[EMPTY] * 9, *[TRUTH] * 3]
    write_rows("results/vots2023/T/baseline/a/a_001.txt", replies)
    expected = {"quality": 0.611765, "accuracy": 0.466667, "robustness": 0.4}
    expected |= {"nre": 0.4, "dre": 0.2, "adq": 0.75}
    row = cli.row("score vots2023")
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_didi_scores_a_mask_as_its_box_less_a_pixel(cli):
    video("didi", [TRUTH] * 2)
    write("results/didi/T/baseline/a/a_001.txt", "1\nm10,10,10,10,0,100\n")
    row = cli.row("score didi")
    assert (row["quality"], row["adq"]) == (pytest.approx(0.81 / 2), None)


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ({"00000000": 4}, "a_00000003.txt or .bin is missing"),
        ({"00000000": 4, "00000003": 3}, "a_00000003.txt"),
    ],
)
def test_a_missing_or_short_anchor_run_is_refused(cli, runs, message):
    video("vot2020", [TRUTH] * 4, **{"anchor.value": [1, 0, 0, -1]})
    for anchor, length in runs.items():
        write_rows(f"results/vot2020/T/baseline/a/a_{anchor}.txt", [1] + [TRUTH] * (length - 1))
    assert message in cli.refusal("score vot2020")


def test_a_challenges_sequence_needs_its_own_anchors(cli):
    video("vot2020", [TRUTH] * 4)
    write_rows("results/vot2020/T/baseline/a/a_00000000.txt", [1] + [TRUTH] * 3)
    assert "has no anchor.value" in cli.refusal("score vot2020")


def test_the_toolkits_scores_of_the_reference_results(cli, shared):
    with tarfile.open(shared / "modern-vot/reference.tar.xz") as archive:
        archive.extractall(filter="data")
    expected = defaultdict(dict)
    with (shared / "modern-vot/expected.csv").open() as file:
        for row in csv.DictReader(file):
            dataset, metric = row["dataset"], row["metric"].removesuffix("_evaluation_tag")
            like = STAND_INS.get(dataset) if metric == row["metric"] else "votst_val"
            command = f"score {dataset} --experiment {row['experiment']}"
            if not dataset.startswith("davis"):
                figures = expected[f"{command} --like {like}" if like else command]
                figures[row["tracker"], metric] = float(row["computed"])
    assert sum(map(len, expected.values())) == 38
    for command, figures in expected.items():
        rows = {row["tracker"]: row for row in cli.rows(command)}
        found = {(tracker, metric): rows[tracker][metric] for tracker, metric in figures}
        assert found == pytest.approx(figures, abs=1e-6), command
