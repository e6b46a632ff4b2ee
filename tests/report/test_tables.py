import csv
import shutil
import subprocess
from pathlib import Path

import pytest

import trackbench
from builders import (
    BOX,
    ODD_LABELS,
    one_pass_result,
    otb_video,
    reset_result,
    vot_video,
    write_rows,
)

needs_tex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs TeX and poppler"
)


@pytest.fixture(autouse=True)
def dataset():
    otb_video("a", images=[])


def cells(text):
    return [line.split() for line in text.splitlines()]


def typeset(latex):
    """The words of the compiled tables."""
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text(preamble + latex + r"\end{document}")
    run = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "too large" not in run.stdout
    assert "Overfull" not in run.stdout
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True)


def test_people_get_three_decimals_and_programs_all(cli):
    one_pass_result("T")
    assert cells(cli("score mine").stdout)[-1] == ["T", "1", "0.952", "1.000"]
    (row,) = csv.DictReader(cli("score mine --format csv").stdout.splitlines())
    assert float(row["auc"]) == cli.row("score mine")["auc"] == 20 / 21


def test_the_first_three_places_are_marked_and_ties_share_one(cli):
    for label, offset in {"A": 0, "B": 2, "C": 4, "D": 4, "E": 8}.items():
        one_pass_result(label, offset)
    latex = cli("score mine --columns auc --format latex").stdout
    marks = [line.split(" & ")[1].partition("0")[0] for line in latex.splitlines()[7:12]]
    assert marks == [r"\textbf{", r"\underline{", r"\textit{", r"\textit{", ""]
    markdown = cli("score mine --columns auc --format markdown").stdout
    assert [row[3].partition("0")[0] for row in cells(markdown)[4:9]] == [
        "**",
        "<ins>",
        "*",
        "*",
        "",
    ]


def test_fewer_failures_are_better(cli):
    vot_video("a", [BOX] * 30, images=None)
    reset_result("Steady")
    reset_result("Shaky", fails_at=12)
    latex = cli("score vot2017 --columns failures --format latex").stdout
    assert r"Steady & \textbf{0}" in latex
    assert r"Shaky & \underline{1}" in latex


def test_an_incomplete_run_gets_no_place(cli):
    otb_video("b", images=[])
    one_pass_result("Partial")
    for name in "ab":
        one_pass_result("A", 2, name)
        one_pass_result("B", 4, name)
    latex = cli("score mine --columns auc --format latex").stdout
    assert r"A & \textbf" in latex
    assert "Partial (incomplete) & 0.952" in latex


def test_several_datasets_stand_side_by_side(cli):
    otb_video("a", dataset="other", images=[])
    one_pass_result("Both")
    one_pass_result("Both", 30, dataset="other")
    one_pass_result("One", 30)
    assert cells(cli("score mine other --columns auc").stdout)[4:6] == [
        ["Both", "0.952", "0.159"],
        ["One", "0.159", "–"],
    ]
    rows = cli.rows("score mine other --tracker Both --tracker One")
    assert [(row["dataset"], row["tracker"]) for row in rows] == [
        ("mine", "Both"),
        ("mine", "One"),
        ("other", "Both"),
    ]
    assert "no results labelled 'Nobody'" in cli.refusal("score mine other --tracker Nobody")


def test_trackers_are_set_against_each_other_by_attribute_and_by_sequence(cli):
    for name in ("Biker", "Bird1"):  # Only the first has LR, only the second DEF, and both FM.
        otb_video(name, dataset="otb100", images=[])
        one_pass_result("Even", 0, name, "otb100")
        one_pass_result("Uneven", 30 * (name == "Biker"), name, "otb100")
    _, headings, _, _, uneven, _ = cells(cli("score otb100 --by attribute --columns auc").stdout)
    scores = dict(zip(headings, uneven, strict=True))
    assert (scores["LR"], scores["DEF"], scores["FM"]) == ("0.159", "0.952", "0.556")
    assert cells(cli("score otb100 --by sequence --columns auc").stdout)[-2:] == [
        ["Biker", "0.952", "0.159"],
        ["Bird1", "0.952", "0.952"],
    ]


def test_columns_are_checked_and_also_narrow_json(cli):
    one_pass_result("T")
    context = {"complete", "ranked", "rules", "convention", "synthetic", "unannotated_frames"}
    assert cli.row("score mine --columns auc").keys() == {"tracker", "auc", *context}
    assert "no column 'eao' here" in cli.refusal("score mine --columns eao")


def test_python_gets_the_same_text(cli):
    one_pass_result("T")
    assert trackbench.table("mine", "latex") + "\n" == cli("score mine --format latex").stdout


def test_labels_stay_text_in_every_format(cli):
    labels = (*ODD_LABELS, "z|$x^$")
    for label in labels:
        one_pass_result(label)
    assert tuple(row["tracker"] for row in cli.rows("score mine")) == labels
    rows = csv.DictReader(cli("score mine --format csv").stdout.splitlines())
    assert [row["tracker"] for row in rows] == ["'=1+1", *labels[1:]]
    assert "\n'=1+1,a_b&c<script>%," in cli("compare mine --format csv", *ODD_LABELS).stdout
    markdown = cli("score mine --format markdown").stdout
    assert r"| a\_b\&c\<script\>% |" in markdown
    assert r"| z\|\$x^\$ " in markdown
    assert r"a\_b\&c\textless{}script\textgreater{}\%" in cli("score mine --format latex").stdout


@needs_tex
def test_labels_are_typeset_as_they_are(cli):
    for label in (*ODD_LABELS, "[x]$y#{z}", "*a--b"):
        one_pass_result(label)
    commands = [["score mine"], ["score mine --by sequence"], ["compare mine", *ODD_LABELS]]
    words = typeset("".join(cli(*command, "--format", "latex").stdout for command in commands))
    # LaTeX's default font draws an underscore as a rule, which is no text.
    for label in ("=1+1", "b&c<script>%", "[x]$y#{z}", "*a--b"):
        assert words.count(label) >= 2


@needs_tex
def test_a_table_too_big_for_a_page_is_split_and_loses_nothing(cli):
    names = ["a", *(f"video{number:02d}" for number in range(49))]
    labels = [f"LongTrackerName{number}" for number in range(8)]
    for name in names:
        otb_video(name, images=[])
        for label in labels:
            one_pass_result(label, 0, name)
    latex = cli("score mine --by sequence --columns auc --format latex").stdout
    assert latex.count(r"\begin{tabular}") == 4
    assert typeset(latex).count("0.952") == len(names) * len(labels)


@needs_tex
def test_a_two_column_page_with_the_main_table_and_two_plots_has_no_overfull_box(cli):
    otb_video("Biker", dataset="otb100", images=[])
    for offset, label in enumerate(["Ours_tiny", "Ours_base", "Baseline"]):
        one_pass_result(label, offset, "Biker", "otb100")
    Path("more.csv").write_text("tracker,Venue,Params (M),got10k_test ao\nOurs_base,,92,73.1\n")
    table = cli(
        "score lasot otb100 uav123 got10k_test trackingnet --published --top 30 --percent "
        "--extra more.csv --ours Ours_base --label tab:main --format latex"
    ).stdout
    assert table.count(r"\toprule") == 1
    cli("plot otb100 --only success,precision --size half-column --format pdf")
    plots = r"\hfill".join(
        rf"\includegraphics[width=.49\columnwidth]{{plots/otb100_ope_{name}}}"
        for name in ("success", "precision")
    )
    page = typeset(rf"{table}\begin{{figure}}{plots}\end{{figure}}")
    for words in ("TrackingNet", "(ours)", "SAMURAI-L", "73.1", "Success on OTB-100"):
        assert words in page


def test_counts_and_speeds_lose_their_three_decimals(cli):
    vot_video("a", [BOX] * 30, images=None)
    reset_result("Shaky", fails_at=12, seconds=[0.03] * 30)
    assert cells(cli("score vot2017 --columns failures,fps").stdout)[3] == ["Shaky", "1", "33.3"]


@needs_tex
def test_the_siamvgg_papers_table_compiles(cli, reference):
    places = ("--data", reference / "datasets", "--results", reference / "results")
    page = cells(typeset(cli("score vot2017 --published --format latex", *places).stdout))
    assert ["Tracker", "Overlap", "Failures", "EAO"] in page
    assert ["SiamVGG", "0.526", "20.439", "0.286"] in page
    assert ["CFWCR", "(quoted)", "0.483", "17.134", "0.303"] in page
    assert not any(row[:2] == ["SiamVGG", "(quoted)"] for row in page)


@pytest.mark.parametrize(
    ("dataset", "truth", "file", "text"),
    [
        ("dtb70", "{}/groundtruth_rect.txt", "att/a.txt", "1" + ",0" * 10),
        ("uavdt", "anno/{}_gt.txt", "anno/att/a_att.txt", "1" + ",0" * 8),
        (
            "dtb70",
            "{}/groundtruth_rect.txt",
            "attributes.csv",
            "sequence,SV,ARV,OCC,DEF,FCM,IPR,OPR,OV,BC,SOA,MB\na,1" + ",0" * 10,
        ),
    ],
)
def test_attributes_of_only_some_sequences_give_no_scores(cli, dataset, truth, file, text):
    for name in "ab":
        write_rows(f"datasets/{dataset}/{truth.format(name)}", [BOX] * 6)
        one_pass_result("T", name=name, dataset=dataset)
    write_rows(f"datasets/{dataset}/{file}", [text])
    assert "lacks the attributes of b," in cli.refusal(f"score {dataset} --by attribute")
    assert cli.row(f"score {dataset} --by attribute --sequences a")["sequences"] == 1
    assert cli.row(f"score {dataset}")["sequences"] == 2


def test_a_caption_keeps_its_hyphens_and_stays_one_paragraph(cli):
    one_pass_result("T")
    text = cli("score mine --format latex --caption", "a\n\nb --- 1–2").stdout
    assert r"\caption{a  b -{}-{}- 1--2.}" in text
