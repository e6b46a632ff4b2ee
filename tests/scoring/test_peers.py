"""A results folder of our own making must get the scores that got10k and vot-toolkit gave it."""

import json
from pathlib import Path
from statistics import mean

import pytest

PEERS = Path(__file__).parents[1] / "fixtures/peers"
PLACES = ("--data", PEERS / "datasets", "--results", PEERS / "results")
RECORDED = json.loads((PEERS / "scores.json").read_text())


@pytest.mark.parametrize("label", ["steady", "shaky"])
@pytest.mark.parametrize("dataset", ["otb100", "got10k"])
def test_one_pass_scores_are_got10ks(cli, dataset, label):
    row, wanted = cli.row(f"score {dataset} --tracker {label}", *PLACES), RECORDED[dataset][label]
    assert {key: row[key] for key in wanted} == pytest.approx(wanted, abs=1e-12)


@pytest.mark.parametrize("label", ["steady", "shaky"])
def test_scores_with_resets_are_vot_toolkits(cli, label):
    command = f"score vot2015 --tracker {label}"
    row, parts = cli.row(command, *PLACES), cli.rows(f"{command} --by sequence", *PLACES)
    # vot-toolkit does not pool accuracy, and computes EAO in single precision.
    accuracy = mean(part["accuracy"] for part in parts)
    ours = {"eao": row["eao"], "accuracy": accuracy, "failures": row["failures"]}
    assert ours == pytest.approx(RECORDED["vot2015"][label], abs=1e-6)
