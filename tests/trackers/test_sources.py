"""Training sets, as small generated folders in their real layouts."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from builders import otb_video, write, write_rows
from trackbench import TrackbenchError
from trackbench_trackers.training.leaks import leak_warnings
from trackbench_trackers.training.pair_settings import PairSettings
from trackbench_trackers.training.pairs import PairSampler
from trackbench_trackers.training.sources.mix import Mix, read_masked, read_tracks

DATA = Path("datasets")
YOUTUBE_ROWS = [
    "a_b-C,1000,5,bus,0,present,0.3125,0.5625,0.25,0.5",
    "a_b-C,0,5,bus,0,present,0.0625,0.3125,0.25,0.5",
    "a_b-C,2000,5,bus,0,absent,-1,-1,-1,-1",
    "vanished,0,5,bus,0,present,0.1,0.2,0.1,0.2",
]


def boxes(name):
    """Each track's video and its boxes, in pixels."""
    return [
        (track.video, [track.frame(index)[1] for index in range(len(track))])
        for track in read_tracks(name, DATA)
    ]


def mix_of(**ratios):
    return Mix({name: read_tracks(name, DATA) for name in ratios}, ratios)


def test_vid_has_a_track_for_each_object(picture):
    video = "VID/train/ILSVRC2015_VID_train_0000/v"
    for number, objects in enumerate([{0: 10, 1: 90}, {}, {0: 14}]):
        picture(f"ilsvrc2015/Data/{video}/{number:06d}.JPEG")
        xml = "".join(
            f"<object><trackid>{identity}</trackid><bndbox><xmax>{left + 40}</xmax>"
            f"<xmin>{left}</xmin><ymax>60</ymax><ymin>30</ymin></bndbox></object>"
            for identity, left in objects.items()
        )
        path = DATA / f"ilsvrc2015/Annotations/{video}/{number:06d}.xml"
        write(path, f"<annotation>{xml}</annotation>")
    assert boxes("ilsvrc2015") == [
        ("v", [(10, 30, 40, 30), (14, 30, 40, 30)]),
        ("v", [(90, 30, 40, 30)]),
    ]
    write(path, "<annotation>")
    with pytest.raises(TrackbenchError, match=r"000002\.xml is not a VID annotation"):
        boxes("ilsvrc2015")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(YOUTUBE_ROWS),
        "\ufeff" + "\r\n\r\n".join(YOUTUBE_ROWS),
        "\n".join(["youtube_id,ms,class,name,object,presence,xmin,xmax,ymin,ymax", *YOUTUBE_ROWS]),
        "\n".join(YOUTUBE_ROWS).replace(",", ";").replace("present", "Present"),
        "\n".join(YOUTUBE_ROWS).replace(",", "\t"),
    ],
    ids=["clean", "bom and crlf", "header", "semicolons", "tabs"],
)
def test_youtube_bb_keeps_the_rows_that_have_an_object_and_a_frame(picture, text):
    write(DATA / "youtube-bb/yt_bb_detection_train.csv", text)
    for time_ms in (0, 1000, 2000):
        picture(f"youtube-bb/bus/a_b-C_{time_ms}_5_0.jpg")
    assert boxes("youtube-bb") == [("a_b-C", [(10, 30, 40, 30), (50, 30, 40, 30)])]


def test_any_dataset_that_trackers_run_on_is_a_source():
    otb_video("a", [(10, 10, 20, 20), (0, 0, 0, 0), (12, 10, 20, 20)])
    assert boxes("mine") == [("a", [(9, 9, 20, 20), (11, 9, 20, 20)])]  # OTB counts from 1
    assert read_tracks("mine", DATA)[0].images(1).max() == 3


def test_a_video_file_is_a_source():
    write_rows(DATA / "mine/walk.txt", [(10, 10, 20, 20)] * 3)
    writer = cv2.VideoWriter("datasets/mine/walk.avi", cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 48))
    for brightness in (0, 100, 200):
        writer.write(np.full((48, 64, 3), brightness, dtype=np.uint8))
    writer.release()
    (track,) = read_tracks("mine", DATA)
    assert track.images(1).mean() == pytest.approx(100, abs=3)
    assert [Path(file).name for file in track.image_files()] == ["walk.avi"]


def test_drawing_a_frame_does_not_list_its_folder(monkeypatch):
    otb_video("a")
    (track,) = read_tracks("mine", DATA)
    with monkeypatch.context() as patch:
        for name in ("listdir", "scandir"):
            patch.delattr(os, name)
        brightness = [track.images(index).max() for index in range(6)]
    assert brightness == [1, 2, 3, 4, 5, 6]


def test_masks_give_boxes_and_empty_ones_are_left_out(small_sets, picture):
    picture("duts/DUTS-TR-Image/empty.jpg", "duts/DUTS-TR-Mask/empty.png", side=0)
    assert boxes("duts") == [("a", [(70, 30, 40, 40)]), ("b", [(20, 30, 40, 40)])]
    assert boxes("davis2016")[0] == ("v", [(left, 30, 40, 40) for left in (10, 50, 100)])


def test_segtrack_pairs_each_objects_masks_in_order(picture):
    for number in (9, 10):
        for identity, left in {1: number, 2: 100}.items():
            mask = f"segtrackv2/GroundTruth/v/{identity}/m{number + 1}.png"
            picture(f"segtrackv2/JPEGImages/v/{number}.bmp", mask, left)
    assert boxes("segtrackv2")[0] == ("v", [(9, 30, 40, 40), (10, 30, 40, 40)])
    (video,) = read_masked("segtrackv2", DATA)
    assert np.bincount(video.frame(0)[1].ravel()).tolist() == [16_000, 1600, 1600]


def test_fbms_pairs_masks_by_frame_number_and_refuses_other_kinds(picture):
    picture("fbms/Trainingset/cars2/cars2_01.jpg")
    picture("fbms/Trainingset/cars2/cars2_20.jpg", "fbms/Trainingset/cars2/GroundTruth/020_gt.png")
    (video,) = read_masked("fbms", DATA)
    assert [path.name for path in video.images] == ["cars2_20.jpg"]
    picture("fbms/Trainingset/cars2/GroundTruth/001_gt.png")
    with pytest.raises(TrackbenchError, match="needs binary PNG masks"):
        read_masked("fbms", DATA)


def test_sources_are_drawn_by_ratio_and_held_out_by_video(small_sets):
    mix, rng = mix_of(davis2016=1, duts=5), np.random.default_rng(0)
    assert np.mean([mix.draw(rng).is_cutout for _ in range(2000)]) == pytest.approx(5 / 6, abs=0.03)
    videos = [[track.video for track in part.everything()] for part in mix.split()]
    assert videos == [["v", "a"], ["w", "b"]]


def test_the_papers_pairs_have_the_object_in_the_middle(small_sets):
    sampler = PairSampler(mix_of(davis2016=1, duts=1), PairSettings())
    for seed in range(20):
        exemplar, search, *_ = sampler(0, np.random.default_rng(seed))
        assert (exemplar.shape, search.shape) == ((3, 127, 127), (3, 255, 255))
        assert min(exemplar[:, 40:88, 40:88].min(), search[:, 104:152, 104:152].min()) > 120


def test_a_shifted_and_mirrored_pairs_box_is_on_the_object(small_sets):
    sampler = PairSampler(mix_of(davis2016=1), PairSettings(88, 176, shift_px=50, is_varied=True))
    for seed in range(20):
        _, search, _, box = sampler(0, np.random.default_rng(seed))
        grey = search.mean(axis=0)
        bright = np.argwhere(grey > (grey.min() + grey.max()) * 0.55)[:, ::-1]
        assert bright.mean(axis=0) + 0.5 == pytest.approx(box[:2] + box[2:] / 2, abs=2)


def test_test_videos_among_the_sources_are_noticed(small_sets, picture):
    otb_video("Deer", [(50, 30, 40, 40)], dataset="otb100")
    picture("otb100/Deer/img/0001.png", left=70)
    warnings = list(leak_warnings(mix_of(davis2016=1, duts=1, otb100=1), DATA))
    assert warnings[0] == "duts/a looks like otb100/Deer, a test sequence"
    assert warnings[1].startswith("otb100 is a benchmark")
    assert len(warnings) == 2
