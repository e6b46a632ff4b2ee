"""Several benchmarks in one table, with the user's own file of figures."""

from pathlib import Path

import pytest

import trackbench
from builders import BOX, one_pass_result, otb_video, write, write_rows

FIGURES = """\
tracker,Venue,Params (M),got10k_test ao,got10k_test sr50,mine auc,source
Mine,,92.5,73.1,82.0,,
Rival,ECCV22,93,71.0,80.4,50.0,"Ye et al., Table 1"
"""


@pytest.fixture(autouse=True)
def results():
    otb_video("a", images=[])
    one_pass_result("Mine")
    one_pass_result("Other", 30)
    write("more.csv", FIGURES)


def body(text):
    return [line.split() for line in text.splitlines()[4:] if line.count("  ") > 1]


def test_measured_server_and_quoted_figures_stand_together(cli):
    text = cli("score mine got10k_test --extra more.csv --ours Mine --percent").stdout
    assert text.splitlines()[1].replace("─", "").split() == ["mine", "GOT-10k"]
    assert body(text) == [
        ["Mine", "(ours)", "–", "92.5", "95.2", "100.0", "73.1", "82.0", "–"],
        ["Rival†", "ECCV22", "93", "50.0", "–", "71.0", "80.4", "–"],
        ["Other", "–", "–", "15.9", "16.7", "–", "–", "–"],
    ]
    for note in (
        "quoted, from Ye et al., Table 1.",
        "plain rules",
        "GOT-10k: scored by its server",
    ):
        assert note in text
    rows = trackbench.score(["mine", "got10k_test"], extra="more.csv")
    served = rows.query("dataset == 'got10k_test'")[["tracker", "ao", "quoted", "source"]]
    assert served.to_numpy().tolist() == [
        ["Mine", 0.731, False, "server"],
        ["Rival", 0.71, True, "Ye et al., Table 1"],
    ]


def test_a_withheld_benchmark_without_figures_is_left_blank_and_says_how_to_fill_it(cli):
    write_rows("datasets/got10k/test/list.txt", ["GOT-10k_Test_000001"])
    write_rows("datasets/got10k/test/GOT-10k_Test_000001/groundtruth.txt", [BOX])
    write_rows("results/got10k_test/OnlyThere/GOT-10k_Test_000001.txt", [BOX])
    result = cli("score mine got10k_test --tracker Mine --tracker OnlyThere")
    assert body(result.stdout) == [["Mine", "0.952", "1.000", "–", "–", "–"]]
    assert "`tracker,got10k_test ao`" in result.stderr
    assert "only its server can score it" in cli.refusal("score got10k_test")


def test_a_given_figure_never_passes_for_a_measured_one(cli):
    write("more.csv", "tracker,mine auc,lasot auc\nMine,0.99,0.7\n")
    assert body(cli("score mine lasot --extra more.csv --columns auc").stdout) == [
        ["Mine†", "0.990", "–"],
        ["Mine", "0.952", "0.700†"],
        ["Other", "0.159", "–"],
    ]


def test_latex_has_spanning_headings_a_caption_and_a_label(cli):
    command = "score mine got10k_test --extra more.csv --format latex --label tab:main --ours Mine"
    latex = cli(command, "--caption", "50% better & more", "--rename", "Mine=Net_S").stdout
    assert r"\caption{50\% better \& more.}\label{tab:main}" in latex
    assert r"\multicolumn{3}{c}{GOT-10k}" in latex
    assert r"\textbf{Net\_S (ours)} & -- & 92.5 & \textbf{0.952}" in latex
    assert "cannot be a LaTeX label" in cli.refusal("score mine --label", r"}\input{x")
    assert "no tracker 'Rival'" in cli.refusal("score mine --extra more.csv --ours Rival")
    assert "not for csv" in cli.refusal("score mine --percent --format csv")


def test_captions_use_proper_names_and_keep_the_rules(cli):
    otb_video("Biker", dataset="otb100", images=[])
    one_pass_result("Mine", 0, "Biker", "otb100")
    words = "OTB-100, one-pass evaluation, 1 of 100 sequences, OTB's rules"
    assert rf"\caption{{{words}" in cli("score otb100 --format latex").stdout
    assert words in cli("score otb100 --format latex --caption Ours").stdout


def test_the_top_rows_are_kept_with_ours(cli):
    rows = cli.rows("score mine --extra more.csv --top 1 --ours Other")
    assert [(row["tracker"], row["Params (M)"]) for row in rows] == [
        ("Mine", "92.5"),
        ("Other", None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "tracker,got10k_test ao\nmine,0.731\n",
        "\ufeffMy table\r\n\r\nMethod;GOT-10k AO\r\n;\r\nMine;73,1\r\n",
        "tracker,Got10k Test AO,GOT-10k val AO\nMine,73.1,50\n",
        "Tracker\tgot10k_test/ao (%)\n Mine \t73.1\nOther\t-\n",
        'tracker, got10k_test:ao,\n"Mine", 73.1 %,\n',
    ],
)
def test_the_file_may_be_saved_as_people_do(cli, text):
    write("more.csv", text)
    row = cli.rows("score mine got10k_test --extra more.csv")[-1]
    assert (row["tracker"], row["ao"], row["source"]) == ("Mine", 0.731, "server")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tracker,got10k_test ao\nA,0.7\nB,71\n", "line 2: got10k_test ao has 0.7 beside 71"),
        ("tracker,got10k_test ao\nA,710\n", "line 2: 710 is too high"),
        ("tracker,got10k_test ao\nA,good\n", "line 2: 'good' is no got10k_test ao"),
        ("tracker,got10k_test ao\nA,71,5\n", "line 2: there are more cells than headings"),
        ("tracker,got10k_test ao\nA,71\nA,72\n", "line 3: A has a row already"),
        ("tracker,got10k_test eao\nA,71\n", "has no metric of these: ao,"),
        ("tracker,got10k_tset ao\nA,71\n", "names no known dataset"),
        ("tracker,AO\nA,71\n", "names no known dataset"),
        ("A,71\n", "needs a header"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(cli, text, cause):
    write("more.csv", text)
    assert cause in cli.refusal("score mine got10k_test --extra more.csv")


def test_a_row_that_finds_no_place_is_named(cli):
    Path("more.csv").write_text("tracker,Venue\nMien,CVPR\n")
    assert "name no tracker in the table: Mien" in cli("score mine --extra more.csv").stderr
