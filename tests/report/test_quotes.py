"""Published figures are always marked, and ranked only against what is comparable."""

import csv
import re
from importlib.resources import files

import pytest

import trackbench
from builders import BOX, reset_result, vot_video, write_rows

NAMES = [f"s{number}" for number in range(60)]


def vot2017(label="Mine", is_tagged=True, experiment="baseline"):
    for name in NAMES:
        folder = vot_video(name, [BOX] * 30, images=None)
        if is_tagged:
            write_rows(folder / "occlusion.tag", [1] * 30)
        reset_result(label, 11, name, experiment=experiment)  # Its overlap is 10/32.


def test_quotes_are_ranked_with_a_run_on_the_whole_benchmark(cli):
    vot2017()
    rows = cli.rows("score vot2017 --published")
    assert [(row["tracker"], row["quoted"]) for row in rows[:3]] == [
        ("LSART", True),
        ("Mine", False),
        ("CFWCR", True),
    ]
    assert all(row["ranked"] and bool(row["source"]) == row["quoted"] for row in rows)
    for style in ("table", "markdown", "latex"):
        text = cli("score vot2017 --published --format", style).stdout
        assert re.search(r"Tracker\W+Overlap\W+Failures\W+EAO", text)
        assert "LSART (quoted)" in text
        assert "arXiv:1902.02804, Table 5" in text
    assert len(cli.rows("score vot2017")) == 1


@pytest.mark.parametrize(
    ("options", "is_tagged", "reason"),
    [
        ("--sequences s1,s2", True, "for all 60 sequences, and the others for 2"),
        ("--overlap exact", True, "they count pixels"),
        ("", False, "weighted by tags"),
    ],
)
def test_quotes_are_set_apart_from_what_they_cannot_be_ranked_with(cli, options, is_tagged, reason):
    vot2017(is_tagged=is_tagged)
    mine, *quotes = cli.rows(f"score vot2017 --published {options}")
    assert (mine["tracker"], mine["ranked"]) == ("Mine", True)
    assert {(row["quoted"], row["ranked"]) for row in quotes} == {(True, False)}
    latex = cli(f"score vot2017 --published --format latex {options}").stdout
    assert reason in latex
    assert r"\textbf" not in latex


def test_a_generous_budget_is_not_ranked_with_quoted_real_time_figures(cli):
    for name in NAMES:
        write_rows(vot_video(name, [BOX] * 2) / "occlusion.tag", [1, 1])
    cli("run --tracker static --dataset vot2017 --realtime --budget-ms 500 --in-process")
    assert "a budget of 40 or 50 ms" in cli("score vot2017 --realtime --published").stdout


def test_a_namesake_with_another_score_does_not_replace_the_quote(cli):
    vot2017("siamvgg")
    rows = cli.rows("score vot2017 --published")
    assert [row["quoted"] for row in rows if row["tracker"].lower() == "siamvgg"] == [False, True]


def test_a_table_says_when_there_is_nothing_to_quote(cli):
    vot2017(experiment="unsupervised")
    assert (
        "No figures are quoted" in cli("score vot2017 --experiment unsupervised --published").stdout
    )


def test_the_packaged_figures_are_those_of_the_source(shared):
    def rows(file):
        return csv.DictReader(file.read_text().splitlines())

    def figure(row, metric, value):
        tracker = row["tracker"].partition("[")[0].strip().lower()
        return row["dataset"], row["experiment"], tracker, row["source"], metric, value

    packaged = {
        figure(row, metric, row[metric])
        for row in rows(files("trackbench.report") / "published.csv")
        for metric in list(row)[4:-2]
        if row[metric]
    }
    source = {figure(row, row["metric"], row["value"]) for row in rows(shared / "published.csv")}
    for row in rows(shared / "more-benchmarks/published.csv"):
        if benchmark := trackbench.BENCHMARKS.get(row["dataset"]):
            source.add(
                figure(row | {"experiment": benchmark.experiment}, row["metric"], row["value"])
            )
    assert packaged == source


def test_published_trackers_are_chosen_by_name_or_year(cli):
    def trackers(options):
        return [row["tracker"] for row in cli.rows(f"score trackingnet {options}")]

    assert trackers("--quote ostrack* --quote dimp_50") == ["OSTrack-384", "OSTrack-256", "DiMP-50"]
    assert trackers("--quote 2019") == ["DiMP-50", "ATOM"]
    assert trackers("--published --top 2") == trackers("--published")[:2]
    assert "matches 'OSTrak'; there are" in cli.refusal("score trackingnet --quote OSTrak")
    assert (
        "SeqTrack-B256 on VOT2020: with masks" in cli("score vot2020 --quote SeqTrack-B256").stdout
    )


def test_recent_figures_are_ranked_only_under_a_convention_that_agrees_with_theirs(cli, reference):
    places = ("--data", reference / "datasets", "--results", reference / "results")
    command = "score otb100 --tracker KCF --quote KeepTrack --quote SiamVGG"
    for options, ranked in {"": "SiamVGG", "--convention pytracking-fork": "KeepTrack"}.items():
        rows = cli.rows(f"{command} {options}", *places)
        assert {row["tracker"] for row in rows if row["ranked"]} >= {ranked, "KCF"}
    assert not rows[-1]["ranked"]


def test_quotes_of_a_test_set_are_not_ranked_with_a_run_on_training_sequences(cli):
    write_rows("datasets/trackingnet/TRAIN_0/anno/a.txt", [BOX] * 4)
    write_rows("results/trackingnet/Mine/a.txt", [BOX] * 4)
    rows = cli.rows("score trackingnet --quote OSTrack-256")
    assert [row["ranked"] for row in rows] == [True, False]
    assert "Papers report the test set of TrackingNet" in cli("score trackingnet").stdout
