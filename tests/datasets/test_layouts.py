from pathlib import Path

import cv2
import numpy as np
import pytest

from builders import BOX, otb_video, vot_video, write, write_images, write_rows
from trackbench import TrackbenchError, open_dataset
from trackbench.core import limits


def brightness(sequence):
    """The builders' images are as bright as their number."""
    sequence.check_frames()
    return [int(image[0, 0, 0]) for image in sequence.frames.read(0, len(sequence))]


def only(dataset):
    (sequence,) = open_dataset(dataset).sequences
    return sequence


def test_otb_boxes_are_counted_from_zero_inside_and_from_one_in_files(cli):
    otb_video("a")
    assert only("mine").boxes[0].tolist() == [9, 9, 20, 20]
    cli("run --tracker static --dataset mine")
    assert np.loadtxt("results/mine/static/a.txt", delimiter=",").tolist() == [list(BOX)] * 6


@pytest.mark.parametrize("images", [range(1, 771), range(300, 771)])
def test_david_starts_on_image_300(images):
    otb_video("David", [BOX] * 471, "otb100", images)
    assert brightness(only("otb100")) == [number % 256 for number in range(300, 771)]


def test_tiger1_starts_on_frame_six():
    otb_video("Tiger1", [(row, 1, 5, 5) for row in range(1, 355)], "otb100")
    tiger = only("otb100")
    assert (len(tiger), tiger.boxes[0, 0], brightness(tiger)[0]) == (349, 5, 6)


def test_double_targets_are_named_and_subsets_read_the_full_folder():
    for name in ("Jogging", "Human4"):
        write_rows(f"datasets/otb100/{name}/groundtruth_rect.2.txt", [BOX])
        write_rows(f"datasets/otb100/{name}/groundtruth_rect.1.txt", [BOX] * (name == "Jogging"))
    assert open_dataset("otb100").chosen == ("Human4-2", "Jogging-1", "Jogging-2")
    assert open_dataset("otb50").chosen == ("Human4-2",)
    assert open_dataset("OTB2013", sequences=["jogging"]).chosen == ("Jogging-1", "Jogging-2")


@pytest.mark.parametrize("place", ["vot2017", "VOT2017/sequences"])
@pytest.mark.parametrize("images", ["color", "."])
def test_vot_frames_may_be_flat_or_in_color(place, images):
    folder = vot_video("a", dataset=place, images=images)
    write_images(folder / images, [0], "{:08d}.jpg")  # a stray one, as in a copy of VOT2014
    assert brightness(only("vot2017")) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("name", "annotations", "first"),
    [("uav123", "UAV123", 415), ("uav123_10fps", "UAV123_10fps", 139)],
)
def test_a_uav_part_starts_inside_its_video(name, annotations, first):
    write_rows(f"datasets/{name}/anno/{annotations}/car16_2.txt", [BOX] * 2)
    write_images(f"datasets/{name}/data_seq/{annotations}/car16", range(first - 2, first + 5))
    assert brightness(only(name)) == [first % 256, first % 256 + 1]


def test_uav20l_reads_uav123s_folder():
    write_rows("datasets/uav123/anno/UAV20L/car16.txt", [BOX] * 2)
    write_images("datasets/uav123/data_seq/UAV123/car16", [1, 2])
    assert brightness(only("uav20l")) == [1, 2]


def test_trackingnet_frames_go_by_number_and_test_truth_is_withheld(cli):
    write_rows("datasets/trackingnet/TEST/anno/a.txt", [BOX])
    write_images("datasets/trackingnet/TEST/frames/a", range(12), "{}.png")
    assert brightness(only("trackingnet")) == list(range(12))
    assert "trackbench pack trackingnet" in cli.refusal("score trackingnet")


def test_lasots_training_sequences_never_join_the_test_set():
    for number in range(1, 6):
        write(f"datasets/lasot/cat/cat-{number}/out_of_view.txt", "0")
    with pytest.raises(TrackbenchError, match="testing_set"):
        open_dataset("lasot")
    write("datasets/lasot/testing_set.txt", "cat-3\r\n")
    assert open_dataset("lasot").chosen == ("cat-3",)


@pytest.mark.parametrize(("place", "name"), [("", "clip"), ("", "clip.avi"), ("mine", "mine")])
def test_a_video_with_a_box_file_is_a_dataset(cli, place, name):
    boxes = write_rows(Path("datasets", place, "clip.txt"), [BOX] * 25)
    video = cv2.VideoWriter(
        str(boxes.with_suffix(".avi")), cv2.VideoWriter.fourcc(*"MJPG"), 9, (64, 48)
    )
    for frame in range(25):
        video.write(np.full((48, 64, 3), (0, 0, 10 * frame), dtype=np.uint8))
    video.release()
    assert brightness(only(name)) == pytest.approx(range(0, 250, 10), abs=4)
    assert cli.row(f"run --tracker static --dataset {name} --experiment tre")["precision"] == 1


def test_a_missing_dataset_says_where_it_was_sought_and_how_to_get_it(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("TRACKBENCH_DATA", "elsewhere")
    message = cli.refusal("run --tracker static --dataset otb50")
    assert f"{tmp_path}/elsewhere/otb50 or {tmp_path}/elsewhere/otb100" in message
    assert "trackbench data fetch otb50" in message
    assert "TNL2K_evaluation_toolkit" in cli.refusal("score tnl2k")
    assert "the named benchmarks are" in cli.refusal("score otb1000")


def test_a_missing_frame_stops_the_run_before_it_starts(cli):
    otb_video("good")
    otb_video("bad", images=[1, 2, 3, 5, 6])
    message = cli.refusal("run --tracker static --dataset mine")
    assert "bad has 6 annotations but 5 frames" in message
    assert "image 4 is missing" in message
    assert not Path("results").exists()


def test_check_names_every_fault(cli):
    otb_video("good")
    write(otb_video("row") / "groundtruth_rect.txt", "1,2,3,4\n1,2,3\n")
    frame = vot_video("cut", dataset="other") / "color/00000003.jpg"
    frame.write_bytes(frame.read_bytes()[:-200])
    assert "row/groundtruth_rect.txt, line 2" in cli("data check mine", status=1).stdout
    assert "00000003.jpg is missing, damaged" in cli("data check other", status=1).stdout
    assert "all are sound" in cli("data check mine --sequences good").stdout


def test_an_image_past_the_limit_is_refused(cli):
    write_images(otb_video("a") / "img", [1], size=(limits.IMAGE_SIDE_PX + 1, 1))
    assert "the limit is" in cli.refusal("run --tracker static --dataset mine")


def test_the_demo_is_the_same_everywhere_and_tags_each_difficulty(cli, demo_root):
    cli("data fetch demo")
    for path in (demo_root / "demo").rglob("*.*"):
        assert Path("datasets", path.relative_to(demo_root)).read_bytes() == path.read_bytes()
    tags = {tag: flags for one in open_dataset("demo").sequences for tag, flags in one.tags.items()}
    assert set(tags) == {
        "occlusion",
        "size_change",
        "rotation",
        "illum_change",
        "blur",
        "distractor",
    }
    assert all(0 < flags.mean() < 1 for flags in tags.values())


def test_the_demo_leaves_a_read_only_root_alone(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("locked").mkdir(mode=0o555)
    assert len(open_dataset("demo", "locked").sequences) == 6
    assert not any(Path("locked").iterdir())


def test_the_real_subsets_are_sound(cli, shared):
    assert "15 of 100" in cli("data check otb100 --data", shared / "data").stdout
    assert "5 of 60" in cli("data check vot2017 --data", shared / "data").stdout
