"""Small folders in other people's forms, each with the figures that are right for it."""

from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "fixtures/cases"
RUN = "run --tracker static --dataset"


def places(case, command):
    results = "results" if command.startswith("run") else CASES / case / "results"
    return "--data", CASES / case / "data", "--results", results


@pytest.mark.parametrize(
    ("case", "command", "rows"),
    [
        (
            "inf-in-time-file",
            "score vot2017",
            [{"sequences": 1, "accuracy": 1, "failures": 0, "fps": None}],
        ),
        ("mot-csv-as-polygon", f"{RUN} mine", [{"auc": 0.220238, "precision": 0.375}]),
        (
            "pysot-double-target-folders",
            "score otb100",
            [{"sequences": 3, "auc": 0.701058, "precision": 1}],
        ),
        (
            "sre-centre-half-pixel",
            "score otb100 --experiment sre",
            [{"auc": 0.834776, "precision": 1}],
        ),
        (
            "trackingnet-21-points",
            "score trackingnet",
            [{"precision": 0.959375, "normalised_precision": 0.959375}],
        ),
        ("vot2014-overlap-rule", "score vot2014", [{"accuracy": 0.613614}]),
        ("vot2014-overlap-rule", "score vot2014 --like vot2013", [{"accuracy": 0.613614}]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_case_gives_its_figures(cli, case, command, rows):
    for found, wanted in zip(cli.rows(command, *places(case, command)), rows, strict=True):
        assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=1e-6)


def test_drone_videos_do_not_get_the_attributes_of_otbs(cli):
    command = "score drones --by attribute"
    message = cli.refusal(command, *places("otb-facts-on-other-datasets", command))
    assert "drones has no attributes" in message
