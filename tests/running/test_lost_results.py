"""No result is deleted or overwritten, and another program's files are never touched."""

import re
from pathlib import Path

import pytest

import trackbench
from builders import BOX, otb_video, trajectories, write, write_rows
from stored_files import runs_made_by, stamps

STEPPING = """
    class T:
        def __init__(self, step=1):
            self.step = step

        def init(self, image, box):
            self.box = box

        def update(self, image):
            return self.box[0] + self.step, *self.box[1:]
"""
RUN = "run --tracker tracker.py:T --dataset mine --in-process"
LABEL = "results/mine/T"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(STEPPING)
    for name, width in {"a": 20, "b": 21, "c": 22}.items():
        otb_video(name, [(10, 10, width, 20)] * 6)


def kept_in(messages):
    return re.search(r"replaced are kept in (\S+)", messages)[1]


def test_forcing_one_sequence_after_a_comment_was_added_keeps_the_others(cli, plugin):
    cli(RUN)
    plugin(STEPPING + "    # a comment\n")
    assert runs_made_by(lambda: cli(RUN, "--force", "--sequences", "a"), LABEL) == ["a.txt"]
    assert cli.row("score mine")["sequences"] == 3


@pytest.mark.parametrize(("edit", "option"), [("- self.step", ""), ("+ self.step", "--set step=5")])
def test_forcing_one_sequence_with_another_tracker_is_refused(cli, plugin, edit, option):
    cli(RUN)
    before = stamps("results")
    plugin(STEPPING.replace("+ self.step", edit) + "\n")
    assert "2 of their sequences, such as b" in cli.refusal(f"{RUN} --force --sequences a {option}")
    assert stamps("results") == before


@pytest.mark.parametrize(
    "edit",
    [
        ("self.box = box", "self.box = bxo"),
        ("self.step = step", "self.step = setp"),
        ("return", "return 'lost' or"),
        ("class T:", "class T"),
    ],
)
def test_force_with_a_tracker_that_cannot_run_changes_nothing(cli, plugin, edit):
    first, before = cli.row(RUN), stamps("results")
    plugin(STEPPING.replace(*edit))
    cli.refusal(RUN, "--force")
    assert stamps("results") == before
    assert cli.row("score mine") == first


@pytest.mark.parametrize("experiment", ["ope", "sre", "baseline"])
def test_replaced_results_can_be_scored_where_the_message_says(cli, experiment):
    option = f"--experiment {experiment}"
    first = cli.row(f"{RUN} {option}")
    kept = kept_in(cli(f"{RUN} {option} --set step=5 --force").stderr)
    assert cli.row(f"score mine {option} --results", kept) == first
    assert cli.row(f"score mine {option}") != first


def test_a_forced_run_that_fails_halfway_mixes_nothing_and_loses_nothing(cli, plugin):
    first = cli.row(RUN)
    plugin(STEPPING.replace("self.box = box", "self.box = box; 1 / (box[2] - 21)"))
    kept = kept_in(cli.refusal(RUN, "--force"))
    assert set(trajectories(LABEL)) == {"a.txt", "c.txt"}
    assert cli.row("score mine --results", kept) == first


def test_every_replacement_is_kept(cli):
    for step in (1, 2, 3):
        cli(RUN, "--set", f"step={step}", "--force")
    assert len({path.read_text() for path in Path("results").rglob("a.txt")}) == 3


def test_force_leaves_the_labels_other_experiments_alone(cli):
    first = cli.row(RUN, "--experiment", "baseline")
    cli(RUN)
    cli(RUN, "--set", "step=5", "--force")
    assert cli.row("score mine --experiment baseline") == first


def test_an_edited_result_is_kept_when_it_is_made_again(cli):
    cli(RUN)
    edited = Path(LABEL, "a.txt").read_text().replace("11.0000", "10.5000")
    write(f"{LABEL}/a.txt", edited)
    assert trajectories(kept_in(cli(RUN).stderr)) == {"mine/T/a.txt": edited}


@pytest.mark.parametrize("options", ["", "--force", "--force --sequences a"])
@pytest.mark.parametrize("theirs", ["a.txt", "B.txt", "b/b_001.txt"])
def test_a_label_of_published_results_is_never_written_to(cli, theirs, options):
    write_rows(f"{LABEL}/{theirs}", [BOX] * 6)
    before = stamps("results")
    assert "another program's result" in cli.refusal(f"{RUN} {options}")
    assert stamps("results") == before


@pytest.mark.parametrize("options", ["", "--force"])
@pytest.mark.parametrize(
    ("experiment", "theirs", "line"),
    [
        ("ope", "b.txt", "10,10,21,20"),
        ("ope", "b.txt", "10.0000,10.0000,21.0000,20.0000"),
        ("ope", "a.txt", "10\t10\t20\t20"),
        ("ope", "times/b_time.txt", "0.01"),
        ("baseline", "baseline/b/b_002.txt", "10,10,21,20"),
        ("baseline", "baseline/b/b_001_time.value", "0.01"),
    ],
)
def test_another_programs_file_is_safe_beside_a_record(cli, experiment, theirs, line, options):
    cli(RUN, "--experiment", experiment, "--sequences", "a")
    write(f"{LABEL}/{theirs}", f"{line}\n" * 6)
    before = stamps("results")
    refusal = cli.refusal(f"{RUN} --experiment {experiment} {options}")
    assert f"{theirs} has no record of how it was made" in refusal
    assert stamps("results") == before


def test_force_passes_over_other_files_in_the_label(cli):
    cli(RUN, "--sequences", "a")
    theirs = [write(f"{LABEL}/{name}", "10,10,21,20\n" * 6) for name in ("b.txt", "notes.txt")]
    cli(RUN, "--sequences", "a", "--set", "step=5", "--force")
    assert [path.read_text() for path in theirs] == ["10,10,21,20\n" * 6] * 2


def test_a_tracker_that_never_ran_does_not_claim_its_label(cli, plugin):
    plugin(STEPPING.replace("= box", "= bxo"))
    cli.refusal(RUN)
    write_rows(f"{LABEL}/a.txt", [BOX] * 6)
    assert cli.row("score mine --sequences a")["precision"] == 1


class T:
    step = 1

    def init(self, image, box):
        self.box = box

    def update(self, image):
        return self.box[0] + self.step, *self.box[1:]


def test_an_object_is_run_afresh_and_its_earlier_results_are_kept(cli):
    tracker = T()
    first = trackbench.run(tracker, "mine").auc[0]
    tracker.step = 5
    with pytest.raises(trackbench.TrackbenchError, match="gives other replies"):
        trackbench.run(tracker, "mine", sequences=["a"])
    with pytest.warns(UserWarning, match="are kept in") as notes:
        assert trackbench.run(tracker, "mine").auc[0] < first
    assert cli.row("score mine --results", kept_in(str(notes[0].message)))["auc"] == first


def test_an_object_does_not_replace_another_trackers_results(cli):
    cli(RUN)
    with pytest.raises(trackbench.TrackbenchError, match="was given by name"):
        trackbench.run(T(), "mine")
