"""Worked examples of what each toolkit does with the frames on which they disagree."""

from pathlib import Path

import numpy as np
import pytest

from builders import BOX, otb_video, vot_video, write, write_images, write_rows

FAR = (200, 200, 20, 20)
ZEROS = (0, 0, 0, 0)
ON_EDGE = (0, 10, 20, 20)
CONVENTIONS = ("official", "pytracking", "pytracking-fork", "pysot")


def annotate(dataset, truth, absent=(0, 0)):
    root = Path("datasets", dataset)
    files = {
        "dtb70": "a-1/groundtruth_rect.txt",
        "uav123": "anno/UAV123/a-1.txt",
        "nfs30": "anno/nfs_a-1.txt",
        "avist": "anno/a-1.txt",
    }
    write_rows(root / files.get(dataset, "a-1/groundtruth.txt"), truth)
    for tag, flags in {"full_occlusion": absent, "out_of_view": [0] * len(absent)}.items():
        if dataset.startswith("lasot"):
            write_rows(root / f"a-1/{tag}.txt", [flags])
        if dataset == "avist":
            write_rows(root / f"{tag}/a-1_{tag}.txt", [flags])


def second_frame(cli, dataset, convention):
    """How the second of two frames counts for success, precision and normalised precision."""
    row = cli.row(f"score {dataset} --convention {convention}")
    assert row["convention"] == convention
    figures = row["op50"], row["precision"], row["normalised_precision"]
    return "".join({1: "+", 0.5: "-"}[figure] for figure in figures)


@pytest.mark.parametrize(
    ("dataset", "truth", "is_absent", "counts"),
    [
        ("dtb70", ON_EDGE, False, "-++ --+ +++ +++"),
        ("dtb70", ZEROS, False, "-++ --+ --+ -++"),
        ("uav123", [np.nan] * 4, False, "-++ -++ -++ -++"),
        ("nfs30", ON_EDGE, False, "-++ --+ +++ +++"),
        ("tnl2k", ON_EDGE, False, "-++ --+ +++ +++"),
        ("tnl2k", ZEROS, False, "--- --+ --+ -++"),
        ("vasttrack", ZEROS, False, "--- --+ --+ -++"),
        ("lasot", BOX, True, "--- --- --- ---"),
        ("lasot_ext", BOX, True, "--- --+ --+ ---"),
        ("avist", BOX, True, "--+ --+ --+ ---"),
    ],
)
def test_an_odd_frame_counts_as_each_toolkit_counts_it(cli, dataset, truth, is_absent, counts):
    annotate(dataset, [BOX, truth], (0, int(is_absent)))
    write_rows(f"results/{dataset}/T/a-1.txt", [BOX, ON_EDGE if truth is ON_EDGE else BOX])
    assert [second_frame(cli, dataset, one) for one in CONVENTIONS] == counts.split()


def test_the_further_metrics_on_boxes_that_are_easy_to_check(cli):
    otb_video("a", [BOX] * 4 + [ZEROS], images=[])
    narrower = [(10, 10, width, 20) for width in (20, 16, 12, 8, 20)]  # overlaps 1, 0.8, 0.6, 0.4
    write_rows("results/mine/T/a.txt", narrower)
    row = cli.row("score mine")
    assert (row["op50"], row["op75"], row["mean_overlap"]) == pytest.approx((0.75, 0.5, 0.7))
    assert cli.row("score mine --like dtb70")["mean_overlap"] == pytest.approx(0.7)
    write_rows("results/mine/T/a.txt", [BOX, *[(12.1, 10, 20, 20)] * 4])  # 0.105 of the width
    assert cli.row("score mine")["normalised_precision_auc"] == pytest.approx((1 + 3 * 40 / 51) / 4)


def test_pysot_neither_repairs_nor_overwrites_the_first_box(cli):
    annotate("dtb70", [BOX] * 2)
    write_rows("results/dtb70/T/a-1.txt", [(10, 10, 16, 20), ZEROS])
    overlaps = [cli.row("score dtb70 --convention", one)["mean_overlap"] for one in CONVENTIONS]
    assert overlaps == pytest.approx([0.9, 0.9, 0.9, 0.4])


@pytest.mark.parametrize("box", [[np.nan] * 4, (10, 10, -5, 5)])
def test_pytracking_has_no_score_for_nan_or_a_negative_size(cli, box):
    annotate("dtb70", [BOX, ON_EDGE])
    write_rows("results/dtb70/T/a-1.txt", [BOX, box])
    assert "frame 2 of a-1" in cli.refusal("score dtb70 --convention pytracking")
    cli("score dtb70")


def test_pytracking_cuts_and_pads_with_a_note_but_does_not_pad_on_lasot(cli):
    for dataset in ("dtb70", "lasot"):
        annotate(dataset, [(90, 90, 20, 20)] * 4, [0] * 4)
        for label, rows in {"long": 5, "short": 3}.items():
            write_rows(f"results/{dataset}/{label}/a-1.txt", [(90, 90, 20, 20)] * rows)
    command = "score dtb70 --convention pytracking"
    assert [row["precision"] for row in cli.rows(command)] == [1, 0.75]
    assert "a-1.txt: too few rows" in cli(command).stderr
    assert "a-1.txt: too many rows" in cli(command).stderr
    assert "has 3 rows" in cli.refusal("score lasot --convention pytracking")
    assert "has 5 rows" in cli.refusal("score dtb70 --convention pysot")


def test_trackingnet_scores_what_is_missing_as_its_server_does_but_packs_none_of_it(cli):
    for name in "ab":
        write_rows(f"datasets/trackingnet/TRAIN_0/anno/{name}.txt", [(90, 90, 20, 20)] * 4)
    write_rows("results/trackingnet/T/a.txt", [(90, 90, 20, 20)] * 2)
    row = cli.row("score trackingnet")
    assert (row["precision"], row["coverage"]) == ((0.5 + 0.25) / 2, 3 / 8)
    assert not row["complete"]
    assert "no file for b" in cli("score trackingnet").stderr
    assert "has 2 rows" in cli.refusal("pack trackingnet")


@pytest.mark.parametrize("style", ["table", "markdown", "latex"])
def test_a_table_names_its_convention_and_says_if_the_papers_differs(cli, style):
    def text(convention):
        output = cli(f"score tnl2k --format {style} --convention {convention}").stdout
        return " ".join(output.split())

    annotate("tnl2k", [BOX, ZEROS])
    write_rows("results/tnl2k/T/a-1.txt", [BOX] * 2)
    assert "(official)" in text("official")
    assert "Most papers score TNL2K" in text("official")
    assert "Norm. precision differs by up to 0.5000" in text("official")
    assert "pytracking-fork's rules" in text("pytracking-fork")
    assert "Most papers" not in text("pytracking-fork")
    annotate("tnl2k", [BOX] * 2)
    assert "Most papers" not in text("official")


def test_a_run_starts_on_an_edge_box_and_is_scored_by_its_convention(cli):
    annotate("tnl2k", [(-2, 0, 20, 20)] * 2)
    write_images("datasets/tnl2k/a-1/imgs", [1, 2])
    row = cli.row("run --tracker static --dataset tnl2k --convention pytracking-fork")
    assert (row["op75"], row["convention"]) == (1, "pytracking-fork")
    assert cli.row("score tnl2k")["op75"] == 0


def test_a_convention_without_rules_for_an_experiment_leaves_the_official_ones(cli):
    vot_video("a", [BOX] * 4, images=None)
    write_rows("results/vot2017/T/baseline/a/a_001.txt", [1, *[BOX] * 3])
    assert cli.row("score vot2017 --convention pysot")["convention"] == "official"
    assert "has no way to score baseline" in cli("score vot2017 --convention pysot").stderr


def test_attributes_come_from_the_toolkits_folder(cli):
    annotate("tnl2k", [BOX] * 2)
    write_rows("results/tnl2k/T/a-1.txt", [BOX, FAR])
    assert "att/<sequence>_attribute.txt" in cli.refusal("score tnl2k --by attribute")
    write("datasets/tnl2k/att/a-1_attribute.txt", "0,1" + ",0" * 15)
    assert cli.row("score tnl2k --by attribute")["attribute"] == "ROT"
