import pytest

from builders import otb_video
from stored_files import runs_made_by

OFFSET = """
    class T:
        def __init__(self, right=0.0, down=0):
            self.offset = right, 1 / (down + 1) and down

        def init(self, image, box):
            self.box = box

        def update(self, image):
            return self.box[0] + self.offset[0], self.box[1] + self.offset[1], 20, 20
"""
SWEEP = "sweep --tracker tracker.py:T --dataset mine --in-process"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(OFFSET)
    for name in "abc":
        otb_video(name, [(10, 10, 20, 20)] + [(14, 10, 20, 20)] * 5)


def runs_made(command):
    return len(runs_made_by(command, "results"))


def test_a_grid_is_ranked_reports_held_out_sequences_and_resumes(cli):
    rows = cli.rows(SWEEP, "--set", "right=0,4", "--set", "down=0,6")
    assert [(row["right"], row["down"]) for row in rows] == [
        ("4", "0"),
        ("0", "0"),
        ("4", "6"),
        ("0", "6"),
    ]
    assert rows[0]["tuned_auc"] == rows[0]["held_out_auc"] == pytest.approx(20 / 21)
    wider = f"{SWEEP} --set right=0,4,8 --set down=0,6"
    assert runs_made(lambda: cli(wider)) == 2 * 3
    assert "tuned on 2 sequences, with 1 held out" in cli(wider).stdout


def test_held_out_sequences_play_no_part_in_the_ranking(cli):
    held = cli(SWEEP, "--set", "right=4").stderr.split("Held out: ")[1][0]
    otb_video(held, [(10, 10, 20, 20)] + [(0.5, 10, 20, 20)] * 5)
    best, other = cli.rows(SWEEP, "--set", "right=4,-9.5", "--force")
    assert (best["right"], best["held_out_auc"] < other["held_out_auc"]) == ("4", True)


def test_optuna_retraces_its_trials_and_carries_on(cli):
    first = cli.rows(SWEEP, "--set", "right=-8.0..8.0", "--trials", 3)
    longer = f"{SWEEP} --set right=-8.0..8.0 --trials 5"
    assert runs_made(lambda: cli(longer)) == 2 * 3
    more = cli.rows(longer)
    assert {row["right"] for row in first} < {row["right"] for row in more}
    assert "add --trials" in cli.refusal(SWEEP, "--set", "right=0..8")


def test_a_trial_that_fails_is_ranked_last_and_fails_the_command(cli):
    rows = cli.rows(SWEEP, "--set", "down=-1,3", status=1)
    assert [(row["down"], row["tuned_auc"] is None) for row in rows] == [("3", False), ("-1", True)]
