import pytest

import trackbench
from builders import BOX, one_pass_result, otb_video, reset_result, vot_video

LOSS = 5 / 6 * 20 / 21  # in AUC, from missing five frames of six


@pytest.fixture(autouse=True)
def results():
    """B is a little behind A on seven sequences, and lost on the eighth."""
    for number in range(8):
        otb_video(f"s{number}", images=[])
        one_pass_result("A", 0, f"s{number}")
        one_pass_result("B", 30 if number == 5 else 2, f"s{number}")


def test_the_sequence_that_makes_the_difference_comes_first(cli):
    auc, precision, *others = cli.rows("compare mine A B")
    sequences = [row for row in others if row["sequence"]]
    assert (auc["metric"], precision["metric"]) == ("auc", "precision")
    assert auc["ci_low"] < auc["difference"] == auc["a"] - auc["b"] < auc["ci_high"]
    assert (auc["p_value"], precision["p_value"]) == (2 / 2**8, 1)
    assert (sequences[0]["sequence"], sequences[0]["contribution"]) == (
        "s5",
        pytest.approx(LOSS / 8),
    )
    assert sum(row["contribution"] for row in sequences) == pytest.approx(auc["difference"])


def test_the_verdict_needs_more_than_one_sequence(cli):
    assert "A is better in AUC (p = 0.0078)" in cli("compare mine B A").stdout
    assert "do not show which is better" in cli("compare mine A B --metric precision").stdout
    assert trackbench.compare("mine", "A", "B").attrs["verdict"].startswith("A is better")


def test_the_tracker_with_fewer_failures_is_the_better(cli):
    for number in range(6):
        vot_video(f"s{number}", [BOX] * 30, images=None)
        reset_result("Steady", name=f"s{number}")
        reset_result("Shaky", name=f"s{number}", fails_at=12)
    text = cli("compare vot2017 Shaky Steady --metric failures").stdout
    assert "Steady is better in Failures" in text
    assert "0 of Shaky, 6 of Steady" in text


def test_only_sequences_that_both_have_are_compared(cli):
    one_pass_result("C", 2, "s5")
    result = cli("compare mine A C")
    assert "1 of 8 sequences" in result.stdout
    assert "that both labels have" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("A A", "two different"),
        ("A Z", "no results labelled 'Z'"),
        ("A B --metric eao", "no metric"),
    ],
)
def test_what_cannot_be_compared_is_refused(cli, arguments, message):
    assert message in cli.refusal(f"compare mine {arguments}")


def test_intervals_are_added_on_request_and_need_five_sequences(cli):
    assert "auc_ci_low" not in cli.row("score mine --tracker B")
    row = cli.row("score mine --tracker B --intervals")
    assert row["auc_ci_low"] < row["auc"] < row["auc_ci_high"]
    assert row["precision_ci_low"] < row["precision"] < row["precision_ci_high"]
    assert (
        "[{auc_ci_low:.3f}, {auc_ci_high:.3f}]".format(**row)
        in cli("score mine --intervals").stdout
    )
    assert "On only 8 they tend to be too narrow" in cli("score mine --intervals").stdout
    assert cli.row("score mine --tracker B --intervals --sequences s1,s5")["auc_ci_low"] is None
