"""What release 0.2.0 stored opens, scores and resumes, and is not made stale by the upgrade."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from builders import trajectories, write
from stored_files import runs_made_by, stamps

FIXTURE = Path(__file__).parents[1] / "fixtures" / "results-0.2.0"
FOLLOW = "follow.py:Follow --set noise=2 --set token=not-a-real-token"
RUN = "run --dataset mine --in-process --tracker"


@pytest.fixture(autouse=True)
def project():
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)


def add_to_record(path, label="Follow"):
    """Record a file as 0.2.0 did, which counted every one that it saw."""
    for name in ("ope.json", "ope/.record.json"):
        record_path = Path("results/mine", label, "records", name)
        record = json.loads(record_path.read_text())
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        record["files"]["inputs"][str(path.resolve())] = digest
        record_path.write_text(json.dumps(record))


@pytest.mark.parametrize("experiment", ["ope", "baseline", "unsupervised", "realtime"])
def test_they_get_the_scores_that_they_got_then(cli, experiment):
    before = stamps("results")
    rows = cli.rows("score mine --experiment", experiment)
    then = json.loads(Path(f"scores/{experiment}.json").read_text())
    for row, old in zip(rows, then, strict=True):
        assert row["tracker"] == old.pop("tracker")
        for key, value in old.items():
            assert row[key] == (value and pytest.approx(value, rel=1e-12)), key
    assert stamps("results") == before


@pytest.mark.parametrize(
    ("label", "options"),
    [
        ("Follow", FOLLOW),
        ("Follow", f"{FOLLOW} --experiment baseline --repetitions 2"),
        ("Follow", f"{FOLLOW} --realtime"),
        ("static", "static"),
        ("static", "static --experiment baseline"),
        ("static", "static --experiment unsupervised"),
    ],
)
def test_a_rerun_reuses_them_and_makes_a_lost_run_as_it_was(cli, label, options):
    folder, run = f"results/mine/{label}", f"{RUN} {options}"
    whole = trajectories(folder)
    before = stamps(folder)
    assert cli(run).stderr == "Reused the stored results of 2 of 2 sequences.\n"
    assert all(stamps(folder)[name] == before[name] for name in whole)
    for path in Path(folder).rglob("slow*.txt"):
        path.unlink()
    remade = runs_made_by(lambda: cli(run), folder)
    assert remade
    assert {name: trajectories(folder)[name] for name in remade} == {n: whole[n] for n in remade}


def test_an_unfinished_run_of_an_adapted_tracker_is_finished(cli):
    run = f"{RUN} follow.py:Wrapped"
    assert runs_made_by(lambda: cli(run), "results/mine/Wrapped") == ["fast.txt"]
    assert cli.row("score mine --tracker Wrapped")["complete"]


def test_a_rerun_takes_the_secret_and_the_folders_out_of_the_record(cli):
    cli(f"{RUN} {FOLLOW}")
    for name in ("ope.json", "ope/.record.json"):
        text = Path("results/mine/Follow/records", name).read_text()
        assert "not-a-real-token" not in text
        assert "/home/user" not in text


def test_the_report_shows_neither_of_them(cli):
    cli("report mine --out report.html")
    page = Path("report.html").read_text()
    assert "noise=2" in page
    assert "not-a-real-token" not in page
    assert "/home/user" not in page


@pytest.mark.parametrize("name", ["fontlist-v390.json", "unrelated.py"])
def test_a_file_that_was_recorded_by_mistake_may_change(cli, name):
    add_to_record(write(name, "1"))
    write(name, "2")
    assert runs_made_by(lambda: cli(f"{RUN} {FOLLOW}"), "results/mine/Follow") == []


def test_a_real_change_still_stops_the_run(cli):
    assert "the setting noise was 2, and is 3" in cli.refusal(f"{RUN} {FOLLOW.replace('=2', '=3')}")
    write("follow.py", Path("follow.py").read_text().replace("> 128", "> 127"))
    assert "follow.py has changed" in cli.refusal(f"{RUN} {FOLLOW}")


def test_they_can_be_replaced_and_got_back(cli):
    first = cli.row("score mine --tracker Follow")
    cli(f"{RUN} follow.py:Follow --force")
    (kept,) = Path("results/replaced").iterdir()
    assert cli.row("score mine --results", kept) == first
