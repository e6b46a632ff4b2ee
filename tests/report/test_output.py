import csv
import shutil
from pathlib import Path

import pytest

from builders import BOX, otb_video, vot_video, write_rows
from trackbench.report.plots.gallery import Gallery
from trackbench.report.selection import Selection

ODD_LABELS = ("=1+1", "_a_b&c<script>%|$x^$")


def add_tracker(label, offset=0):
    write_rows(f"results/mine/{label}/a.txt", [BOX] + [(10 + offset, 10, 20, 20)] * 2)


@pytest.fixture(autouse=True)
def dataset():
    otb_video("a", [BOX] * 3, images=[])


def test_people_get_three_decimals_and_programs_all(cli):
    add_tracker("T")
    assert cli("score mine").stdout.splitlines()[-1].split() == ["T", "1", "0.952", "1.000"]
    (row,) = csv.DictReader(cli("score mine --format csv").stdout.splitlines())
    assert float(row["auc"]) == cli.row("score mine")["auc"] == 20 / 21


def test_labels_stay_text_in_every_format(cli):
    for label in ODD_LABELS:
        add_tracker(label)
    assert tuple(row["tracker"] for row in cli.rows("score mine")) == ODD_LABELS
    assert "\n'=1+1," in cli("score mine --format csv").stdout
    assert r"| \_a\_b\&c\<script\>%\|\$x^\$ |" in cli("score mine --format markdown").stdout
    assert r"\_a\_b\&c\textless{}script\textgreater{}\%" in cli("score mine --format latex").stdout
    cli("plot mine")


def test_legends_are_ranked_and_thirty_trackers_all_look_different():
    for number in range(30):
        add_tracker(f"_{number:02d}", offset=29 - number)
    selection = Selection(Path("results"))
    _, _, axes = next(Gallery(selection.board(selection.dataset("mine")), selection).drawings())
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert (len(labels), labels[0]) == (30, "[0.952] _29")
    assert [label[:7] for label in labels] == sorted((label[:7] for label in labels), reverse=True)
    assert len({(line.get_color(), str(line._unscaled_dash_pattern)) for line in axes.lines}) == 30


def test_each_experiment_has_its_plots_as_png_and_pdf(cli):
    add_tracker("T")
    cli("plot mine --out figures")
    shutil.rmtree("results")
    vot_video("a", [BOX] * 12)
    cli("run --tracker static --dataset vot2017 --realtime")
    cli("plot vot2017 --realtime --out figures")
    names = ("mine_ope_success", "mine_ope_precision")
    names += ("vot2017_realtime_eao", "vot2017_realtime_accuracy_robustness")
    for name in names:
        assert Path("figures", f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert Path("figures", f"{name}.pdf").read_bytes().startswith(b"%PDF")
