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
        ("absent-rows-count-as-hits", "score tnl2k", [{"auc": 0.157143, "precision": 0.3}]),
        (
            "bracketed-target-names",
            "score otb100",
            [{"sequences": 2, "auc": 0.777778, "precision": 1}],
        ),
        ("cvat-xml", f"{RUN} mine", [{"auc": 0.34127, "precision": 0.5}]),
        ("frames-in-imgs", f"{RUN} tnl2k", [{"auc": 0.357143, "precision": 0.5}]),
        ("lasot-toolkit-annos", "score lasot", [{"auc": 0.571429, "precision": 0.75}]),
        ("otb-flat-mat-folder", "score otb100", [{"auc": 0.753968}, {"auc": 0.706349}]),
        ("otb-mat-affine-types", "score otb100", [{"auc": 0.690476, "precision": 1}]),
        ("otb-python-json", "score otb100", [{"auc": 0.738095, "precision": 1}]),
        ("pysot-json-only", "score otb100", [{"auc": 0.68254, "precision": 1}]),
        ("pytracking-nested-runs", "score otb100", [{"auc": 0.769841, "precision": 1}]),
        ("tc128-layout", "score tc128", [{"auc": 0.738095, "precision": 1}]),
        ("vot-runs-without-experiment-folder", "score vot2014", [{"accuracy": 1, "failures": 0}]),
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
