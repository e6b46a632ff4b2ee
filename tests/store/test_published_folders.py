"""Results in the folders and zip files in which their authors publish them."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from builders import BOX, otb_video, vot_video, write, write_rows

FAR = (200, 200, 20, 20)


@pytest.fixture(autouse=True)
def deer():
    otb_video("Deer", [BOX] * 4, "otb100", images=[])


def result(path, hits=4, root="results/otb100"):
    """Write a run that is on the target for `hits` of four frames."""
    boxes, path = [BOX] * hits + [FAR] * (4 - hits), Path(root, path)
    if path.suffix == ".mat":
        return matlab(path, res=np.array(boxes), type="rect")
    return write_rows(path, boxes)


def matlab(path, **fields):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"results": np.array([fields], dtype=object)})


def precisions(cli, options=""):
    return {row["tracker"]: row["precision"] for row in cli.rows(f"score otb100 {options}")}


LAYOUTS = {
    "runs": ({"dimp/dimp50_000/Deer.txt": 4, "dimp/dimp50_001/Deer.txt": 2}, {"dimp": 0.75}),
    "settings and runs": (
        {"dimp/a_000/Deer.txt": 4, "dimp/a_001/Deer.txt": 2, "dimp/b/Deer.txt": 1},
        {"dimp_a": 0.75, "dimp_b": 0.25},
    ),
    "sizes are no runs": (
        {"os/vitb_256/Deer.txt": 4, "os/vitb_384/Deer.txt": 2},
        {"os_vitb_256": 1, "os_vitb_384": 0.5},
    ),
    "epochs are no runs": (
        {"os/ep_050/Deer.txt": 4, "os/ep_060/Deer.txt": 2},
        {"os_ep_050": 1, "os_ep_060": 0.5},
    ),
    "settings called baseline": ({"stark/baseline/Deer.txt": 2}, {"stark": 0.5}),
    "a folder for each dataset": (
        {
            "su/b_000/otb100/Deer.txt": 4,
            "su/b_001/OTB-100/Deer.txt": 4,
            "su/b_000/tc128/Deer.txt": 1,
        },
        {"su": 1},
    ),
    "one folder for all": (
        {"results_OPE/deer_A.mat": 4, "results_OPE/deer_ECO_HC.mat": 2},
        {"A": 1, "ECO_HC": 0.5},
    ),
    "OTB's Python toolkit": ({"OPE/A/Deer.txt": 4, "OPE/B/Deer.txt": 2}, {"A": 1, "B": 0.5}),
}


@pytest.mark.parametrize("is_zipped", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_a_row_for_each_tracker_and_its_settings(cli, layout, is_zipped):
    files, expected = LAYOUTS[layout]
    for path, hits in files.items():
        result(path, hits)
    if is_zipped:
        (top,) = Path("results/otb100").iterdir()
        shutil.make_archive(top, "zip", top.parent, top.name)
        shutil.rmtree(top)
    before = sorted(Path("results").rglob("*"))
    assert precisions(cli) == expected
    for label, precision in expected.items():
        assert precisions(cli, f"--tracker {label}") == {label: precision}
    assert sorted(Path("results").rglob("*")) == before


def test_the_datasets_own_folder_may_be_the_one_for_all_trackers(cli):
    result("Deer_A.mat", 4), result("Deer_B.mat", 2)
    assert precisions(cli) == {"A": 1, "B": 0.5}


def test_a_folder_chooses_all_its_labels_and_a_path_one(cli):
    result("dimp/a/Deer.txt", 4), result("dimp/b/Deer.txt", 2), result("other/Deer.txt")
    assert list(precisions(cli, "--tracker dimp")) == ["dimp_a", "dimp_b"]
    assert cli.rows("compare otb100 dimp/b other")[0]["tracker_a"] == "dimp_b"
    assert "choose from dimp_a, dimp_b" in cli.refusal("compare otb100 dimp other")


def test_averaged_runs_are_named_and_must_all_be_whole(cli):
    result("dimp/a_000/Deer.txt"), result("dimp/a_001/Deer.txt")
    assert "dimp is the mean of 2 runs" in cli("score otb100").stdout
    otb_video("Man", [BOX] * 4, "otb100")
    result("dimp/a_000/Man.txt")
    assert "a_001 has no result on Man" in cli.refusal("score otb100")
    command = "run --tracker static --name dimp --dataset otb100 --sequences Man"
    assert "another program's result" in cli.refusal(command)


def test_a_fault_in_a_zip_names_the_zip_and_costs_only_its_label(cli):
    result("good/Deer.txt")
    write("results/otb100/cut.zip", "PK")
    for name, member in {"short": "T/Deer.txt", "unsafe": "../Deer.txt"}.items():
        with zipfile.ZipFile(f"results/otb100/{name}.zip", "w") as archive:
            archive.writestr(member, "10,10,20,20\n")
    message = cli.refusal("score otb100")
    assert "results/otb100/short.zip/T/Deer.txt has 1 rows" in message
    assert "cut.zip is not a sound zip file" in message
    assert "unsafe.zip would write outside" in message
    assert cli.row("score otb100", status=1)["tracker"] == "good"


def test_pytrackings_prefix_tells_namesakes_of_two_benchmarks_apart(cli):
    write_rows("datasets/tc128/Deer/Deer_gt.txt", [BOX] * 4)
    result("T/Deer.txt", 4), result("T/tpl_Deer.txt", 2)
    Path("results/tc128").symlink_to("otb100")
    assert [cli.row("score", name)["precision"] for name in ("otb100", "tc128")] == [1, 0.5]


def test_names_that_differ_only_in_their_separators_stay_apart(cli):
    for name, hits in {"Man_01-Done": 4, "Man_01_done": 2}.items():
        write_rows(f"datasets/tnl2k/{name}/groundtruth.txt", [BOX] * 4)
        result(f"T/{name.lower()}.txt", hits, "results/tnl2k")
    assert [row["precision"] for row in cli.rows("score tnl2k --by sequence")] == [1, 0.5]


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ("Dear.txt", "no sequence of that name (is it Deer?)"),
        ("Deer (1).txt", "no sequence of that name"),
        ("Deer_ECO.txt", "must be <sequence>.txt"),
        ("Deer.npy", "results are read from .txt"),
        ("old/notes.txt", "no sequence has such a name"),
    ],
)
def test_a_file_that_is_passed_over_is_named_with_the_reason(cli, file, reason):
    result(f"T/{file}"), result("T/Deer_time.txt")
    message = cli.refusal("score otb100")
    assert f"passed over {Path(file).parts[0]}: " in message
    assert reason in message
    assert "Deer_time" not in message
    otb_video("Man", [BOX] * 4, "otb100", images=[])
    result("T/Man.txt")
    assert reason in cli("score otb100").stderr


def test_results_outside_any_labels_folder_are_named(cli):
    result("Deer.txt")
    assert "passed over Deer.txt" in cli.refusal("score otb100")


def test_a_warped_template_becomes_the_box_of_its_floored_first_and_third_corners(cli):
    affine = [20.5, 20.5, 0.625, 0, 0, 0.625]  # 32 px become 20, so the corners are 10.5 and 30.5
    matlab("results/otb100/ivt/Deer_ivt.mat", type="ivtAff", res=[affine] * 4, tmplsize=[32, 32])
    corners = np.array([[10.5, 30, 30.5, 10], [10.5, 10, 30.5, 30]])
    matlab("results/otb100/rows/Deer_a.mat", type="4corner", res=np.vstack([corners] * 4))
    cells = np.empty(4, dtype=object)
    cells[:] = [corners] * 4
    matlab("results/otb100/cells/Deer_a.mat", type="4corner", res=cells)
    run = {"resType": "ivtAff", "res": [affine] * 4, "tmplsize": [32, 32], "shiftType": None}
    write("results/otb100/json/Deer.json", "\ufeff" + json.dumps([run]))
    assert [row["mean_overlap"] for row in cli.rows("score otb100")] == [1] * 4
    matlab("results/otb100/L1/Deer_L1.mat", type="L1Aff", res=[affine] * 4)
    assert "type L1Aff" in cli.refusal("score otb100")


def test_json_beside_the_boxes_is_something_else(cli):
    result("T/Deer.txt"), write("results/otb100/T/Deer.json", "{}")
    assert precisions(cli) == {"T": 1}


def test_runs_without_an_experiment_folder_are_baseline_only_if_they_have_codes(cli):
    vot_video("a", [BOX] * 4, images=None)
    write_rows("results/vot2017/T/a/a_001.txt", [1, *[BOX] * 3])
    assert cli.row("score vot2017")["failures"] == 0
    assert "no finished realtime results" in cli.refusal("score vot2017 --realtime")
    write_rows("results/vot2017/T/a/a_001.txt", [BOX] * 4)
    assert "it has results for --experiment ope" in cli.refusal("score vot2017")


def test_labels_inside_folders_and_zip_files_can_be_drawn(cli):
    otb_video("Deer", [BOX] * 4, "otb100")
    result("dimp/a/Deer.txt", 4), result("dimp/b/Deer.txt", 2), result("T/Deer.txt", 1, "packed")
    shutil.make_archive("results/otb100/zipped", "zip", "packed")
    cli("plot otb100 --only success --format svg")
    drawn = Path("plots/otb100_ope_success.svg").read_text()
    assert all(label in drawn for label in ("dimp_a", "dimp_b", "zipped"))
    cli("show otb100 Deer --frames 1")
    assert Path("otb100_Deer.png").exists()


def test_namesakes_of_otb_and_lasot_may_share_pytrackings_folder(cli):
    otb_video("Bird2", [BOX] * 4, "otb100", images=[])
    write_rows("datasets/lasot/annos/bird-2.txt", [BOX] * 4)
    write_rows("datasets/lasot/annos/absent/bird-2.txt", [0] * 4)
    result("T/Bird2.txt", 4), result("T/bird-2.txt", 2)
    Path("results/lasot").symlink_to("otb100")
    assert [cli.row("score", name)["precision"] for name in ("otb100", "lasot")] == [1, 0.5]


def test_a_split_is_found_in_the_folder_of_its_whole_benchmark(cli):
    write_rows("datasets/trackingnet/TRAIN_0/anno/a.txt", [BOX] * 4)
    result("os/vitb/trackingnet/a.txt", 4, "results/trackingnet_train")
    assert cli.row("score trackingnet_train")["tracker"] == "os"


def test_the_only_tracker_in_the_folder_for_all_has_its_own_name(cli):
    result("results_OPE/deer_A.mat")
    assert precisions(cli) == {"A": 1}


@pytest.mark.parametrize("path", ["ECO.tar.gz", "ECO/raw.rar"])
def test_an_archive_that_is_no_zip_file_is_named(cli, path):
    result("T/Deer.txt"), write(f"results/otb100/{path}", "")
    assert f"{Path(path).name}: zip files are read in place" in cli("score otb100").stderr


def test_a_label_in_another_encoding_or_with_a_line_break_stays_one_line_of_text(cli):
    result(os.fsdecode(b"caf\xe9\n/Deer.txt"))
    assert "caf%E9%0A " in cli("score otb100 --tracker caf%E9%0A").stdout


@pytest.mark.parametrize("path", ["Deer_time.txt", "times/Deer_time.txt"])
def test_a_time_file_with_a_single_number_gives_no_speed(cli, path):
    result("T/Deer.txt"), write(f"results/otb100/T/{path}", "25.0\n")
    assert cli.row("score otb100")["fps"] is None
    assert "has one row" in cli("score otb100").stderr


def test_a_sequences_folder_with_other_files_is_named_with_the_path_that_is_read(cli):
    result("T/Deer/boxes.txt")
    assert "files in Deer: ope is read from files such as Deer.txt" in cli.refusal("score otb100")
    write_rows(vot_video("a", [BOX] * 2, "vot2020", images=None) / "anchor.value", [1, 0])
    write_rows("results/vot2020/T/a/a_00000000.txt", [1, BOX])
    assert "such as baseline/a/a_00000000.txt" in cli.refusal("score vot2020")


def test_a_missing_file_of_confidences_among_others_is_named(cli):
    for name in "ab":
        vot_video(name, [BOX] * 2, "votlt2019", images=None)
        write_rows(f"results/votlt2019/T/longterm/{name}/{name}_001.txt", [1, BOX])
    assert "confidences" not in cli("score votlt2019").stderr
    write("results/votlt2019/T/longterm/a/a_001_confidence.value", "\n0.5\n")
    assert "T has confidences, but none on b" in cli("score votlt2019").stderr
