import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from builders import BOX, otb_video, vot_video, write, write_images, write_rows
from trackbench.experiment.starts import SRE_RUNS

FAR = (200, 200, 20, 20)
RUN = [BOX, BOX, BOX, FAR]


def write_matlab(path, *runs):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"results": np.array([{"type": "rect", **run} for run in runs], dtype=object)})


@pytest.mark.parametrize(
    ("boxes", "times"),
    [
        ("Jogging.1.txt", "times/Jogging.1_time.txt"),
        ("jogging_1.txt", "jogging_1_time.txt"),
        ("Jogging1/Jogging1_001.txt", "Jogging1/Jogging1_time.txt"),
    ],
)
def test_every_toolkits_layout_is_scored_without_frames(cli, boxes, times):
    write_rows("datasets/otb100/Jogging/groundtruth_rect.1.txt", [BOX] * 4)
    write_rows(f"results/otb100/T/{boxes}", RUN)
    write_rows(f"results/otb100/T/{times}", [0.1] * 4)
    for dataset in ("otb100", "otb2013"):
        row = cli.row(f"score {dataset}")
        assert (row["precision"], row["fps"]) == (0.75, pytest.approx(10))


def test_matlab_boxes_are_converted_before_any_arithmetic(cli):
    otb_video("a_b", [(200, 200, 100, 100)] * 2, images=[])
    write_matlab(
        "results/mine/T/a_b_ECO_HC.mat", {"res": np.uint8([[200, 200, 100, 100]] * 2), "fps": 8}
    )
    row = cli.row("score mine")
    assert (row["auc"], row["fps"], row["latency_p50_ms"]) == (pytest.approx(20 / 21), 8, None)
    assert "no finished tre results" in cli.refusal("score mine --experiment tre")


def test_matlab_tre_runs_say_where_they_start_and_the_first_is_ope(cli):
    otb_video("a", [BOX] * 4)
    runs = [{"res": RUN[skip:], "startFrame": 300 + skip, "annoBegin": 300} for skip in (0, 2)]
    write_matlab("results/mine/T/a_T.mat", *runs * 10)
    assert cli.row("score mine --experiment tre")["precision"] == pytest.approx(4 / 6)
    assert cli.row("score mine")["precision"] == 0.75
    cli("run --tracker static --name T --dataset mine --experiment sre")
    before = Path("results/mine/T/a_T.mat").read_bytes()
    assert "a_T.mat" in cli.refusal("run --tracker static --name T --dataset mine --force")
    assert Path("results/mine/T/a_T.mat").read_bytes() == before


def test_matlab_sre_runs_are_known_by_name_in_any_order(cli):
    otb_video("a", [BOX] * 2, images=[])
    runs = [
        {"res": [(8, 8, 24, 24) if n == "scale_12" else BOX] * 2, "shiftType": n} for n in SRE_RUNS
    ]
    write_matlab("results/mine/T/a_T.mat", *runs)
    write_matlab("results/mine/U/a_U.mat", *reversed(runs))
    one, other = cli.rows("score mine --experiment sre")
    assert one["auc"] == other["auc"]
    assert "no finished ope results" in cli.refusal("score mine")


def test_binary_and_old_style_vot_files_score_as_text(cli):
    vot_video("a", [BOX] * 14, images=None)
    polygon = (10, 10, 25, 10, 25, 30, 10, 30)
    lines = [*[BOX] * 10, polygon]
    write_rows("results/vot2017/text/baseline/a/a_001.txt", [1, *lines, 2, 0])
    old = [(np.nan, np.nan, np.nan, -code) for code in (1, 2, 0)]
    write_rows("results/vot2017/old/baseline/a/a_001.txt", [old[0], *lines, *old[1:]])
    packed = struct.pack("<hIBI", 1, 14, 0, 1) + struct.pack("<B4f", 1, *BOX) * 10
    packed += struct.pack("<BH8fBIBI", 2, 4, *polygon, 0, 2, 0, 0)
    write("results/vot2017/binary/baseline/a/a_001.bin", packed)
    scores = {(row["eao"], row["accuracy"], row["failures"]) for row in cli.rows("score vot2017")}
    assert [score[1:] for score in scores] == [(pytest.approx((1 + 16 / 21) / 2), 1)]
    write("results/vot2017/binary/baseline/a/a_001.bin", packed[:-2])
    assert "a_001.bin, frame 14: the file ends early" in cli.refusal("score vot2017")


def test_tiger1_may_have_five_more_rows(cli):
    otb_video("Tiger1", [FAR] * 5 + [BOX] * 349, "otb100", images=[])
    write_rows("results/otb100/whole/Tiger1.txt", [FAR] * 5 + [BOX] * 349)
    write_rows("results/otb100/official/Tiger1.txt", [BOX] * 349)
    assert [row["precision"] for row in cli.rows("score otb100")] == [1, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (RUN[:3], "has 3 rows, but that run of a has 4 frames"),
        ([*RUN, BOX], "has 5 rows"),
        ([], "has 0 rows"),
        ([(10, 10, 30, 30)] * 4, "line 1: the boxes are corners"),
        ([(20, 20, 20, 20)] * 4, "line 1: the first box is not the annotated one"),
        ([1, *RUN[1:]], "line 1: this is a VOT result"),
    ],
)
def test_a_file_that_would_give_a_wrong_score_is_refused(cli, rows, message):
    otb_video("a", [BOX] * 4, images=[])
    write_rows("results/mine/good/a.txt", RUN)
    write_rows("results/mine/bad/a.txt", rows)
    assert message in cli.refusal("score mine")
    assert cli.row("score mine", status=1)["tracker"] == "good"


def test_two_files_for_one_sequence_are_ambiguous(cli):
    otb_video("a-1", [BOX] * 4, images=[])
    for name in ("a-1", "A_1"):
        write_rows(f"results/mine/T/{name}.txt", RUN)
    assert "are both a-1" in cli.refusal("score mine")


def test_one_pass_files_are_not_scored_as_vot(cli):
    vot_video("a", [BOX] * 4, images=None)
    write_rows("results/vot2017/T/a.txt", RUN)
    assert "it has results for --experiment ope" in cli.refusal("score vot2017")
    write_rows("results/vot2017/T/baseline/a/a_001.txt", RUN)
    assert "looks like a one-pass result" in cli.refusal("score vot2017")


@pytest.mark.parametrize("overlap", ["raster", "exact"])
@pytest.mark.parametrize("dataset", ["vot2014", "vot2015", "vot2017"])
def test_a_run_without_resets_is_not_scored_as_one_with_them(cli, dataset, overlap):
    vot_video("a", [BOX] * 30, dataset, images=None)
    write_rows(f"results/{dataset}/T/baseline/a/a_001.txt", [1, *[FAR] * 29])
    assert "made without resets" in cli.refusal(f"score {dataset} --overlap {overlap}")


@pytest.mark.parametrize("time", ["Inf", "-1", "soon"])
def test_a_bad_time_file_costs_the_speed_and_no_score(cli, time):
    otb_video("a", [BOX] * 4, images=[])
    write_rows("results/mine/T/a.txt", RUN)
    write_rows("results/mine/T/a_time.txt", [0.1, time, 0.1, 0.1])
    row = cli.row("score mine")
    assert (row["precision"], row["fps"]) == (0.75, None)
    assert "a_time.txt, line 2" in cli("score mine").stderr


def test_an_incomplete_run_is_marked_and_ranked_last(cli):
    for name in "ab":
        otb_video(name, [BOX] * 4, images=[])
        write_rows(f"results/mine/whole/{name}.txt", RUN)
    write_rows("results/mine/part/a.txt", [BOX] * 4)
    ranked = [(row["tracker"], row["sequences"], row["complete"]) for row in cli.rows("score mine")]
    assert ranked == [("whole", 2, True), ("part", 1, False)]
    assert "part (incomplete)" in cli("score mine").stdout
    assert [row["tracker"] for row in cli.rows("score mine --sequences a")] == ["part", "whole"]


def test_submissions_have_the_servers_layouts(cli):
    write_rows("datasets/got10k/test/a/groundtruth.txt", [BOX])
    write_images("datasets/got10k/test/a", range(1, 4))
    write_rows("datasets/trackingnet/TEST/anno/b.txt", [BOX])
    write_images("datasets/trackingnet/TEST/frames/b", range(2))
    for dataset in ("got10k", "trackingnet"):
        cli(f"run --tracker static --dataset {dataset}")
        cli(f"pack {dataset}")
    with zipfile.ZipFile("got10k_static.zip") as archive:
        assert archive.namelist() == [f"a/a_{end}.txt" for end in ("001", "002", "003", "time")]
        assert archive.read("a/a_002.txt") == b"10.000,10.000,20.000,20.000\n" * 3
        assert np.loadtxt(archive.open("a/a_time.txt"), delimiter=",").shape == (3, 3)
    with zipfile.ZipFile("trackingnet_static.zip") as archive:
        assert np.loadtxt(archive.open("b.txt"), delimiter=",").tolist() == [list(BOX)] * 2
    assert "exists" in cli.refusal("pack got10k")
    Path("datasets/got10k/test/a/0002.png").unlink()
    assert "image 2 is missing" in cli.refusal("run --tracker static --dataset got10k")


def test_a_copy_for_got10k_has_its_names_and_all_of_tiger1(cli):
    otb_video("Tiger1", [BOX] * 354, "otb100", images=[])
    write_rows("datasets/otb100/Human4/groundtruth_rect.2.txt", [BOX] * 4)
    write_rows("results/otb100/T/Tiger1.txt", [BOX] * 349)
    assert "such as Human4-2" in cli.refusal("pack otb100 --style got10k")
    write_rows("results/otb100/T/Human4-2.txt", RUN)
    for style in ("got10k", "pysot"):
        cli(f"pack otb100 --style {style} --out {style}")
    lengths = {str(path): len(path.read_text().split()) for path in Path().glob("[gp]*/*.txt")}
    assert lengths == {
        "got10k/Tiger1.txt": 354,
        "got10k/Human4.txt": 4,
        "pysot/Tiger1.txt": 349,
        "pysot/Human4-2.txt": 4,
    }
