import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import trackbench
from builders import video_frames, write, write_images

FOLLOWER = """
    class T:
        def __init__(self, size=10): self.size = size
        def init(self, image, box): pass
        def update(self, image): return int(image[0, 0, 0]), 5, self.size, self.size
"""
STATIC = "--tracker static --box 5,6,10,12 --in-process"


@pytest.fixture(autouse=True)
def footage():
    writer = cv2.VideoWriter("clip.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 12, (64, 48))
    for _ in range(5):
        writer.write(np.zeros((48, 64, 3), dtype=np.uint8))
    writer.release()
    write_images("shots", range(8, 12), "shot{}.png", size=(65, 47))


def test_a_video_gives_a_box_per_frame_and_a_video_at_its_own_rate(cli):
    cli("track clip.mp4 --tracker static --box 5,6,10,12")
    assert np.loadtxt("clip_static.txt", delimiter=",").tolist() == [[5, 6, 10, 12]] * 5
    assert cv2.VideoCapture("clip_static.mp4").get(cv2.CAP_PROP_FPS) == 12
    frames = video_frames("clip_static.mp4")
    assert len(frames) == 5
    # The frames are enlarged ten times, and the box is blue.
    assert all(frame[120, 50, 2] > 100 > frame[120, 100].max() for frame in frames)


def test_images_are_taken_in_the_order_of_their_numbers(plugin):
    boxes = trackbench.track("shots", plugin(FOLLOWER), (1, 5, 4, 4), "out", settings={"size": 4})
    assert boxes.tolist() == [[x, 5, 4, 4] for x in (1, 9, 10, 11)]
    assert np.array_equal(np.loadtxt("out/shots_T.txt", delimiter=","), boxes)
    assert len(video_frames("out/shots_T.mp4")) == 4


@pytest.mark.parametrize("name", ["clip_static.txt", "clip_static.mp4"])
def test_a_file_that_exists_is_replaced_only_with_force(cli, name):
    write(name, "mine")
    assert "--force" in cli.refusal(f"track clip.mp4 {STATIC}")
    assert Path(name).read_bytes() == b"mine"
    cli(f"track clip.mp4 {STATIC} --force")
    assert Path(name).read_bytes() != b"mine"


def test_the_footage_is_never_overwritten(cli):
    before = Path("clip.mp4").read_bytes()
    assert "would damage" in cli.refusal(f"track clip.mp4 {STATIC} --force --out shots/../clip.mp4")
    assert Path("clip.mp4").read_bytes() == before


@pytest.mark.parametrize(
    ("video", "box", "message"),
    [
        ("absent.mp4", "1,1,5,5", "does not exist"),
        ("junk.avi", "1,1,5,5", "is damaged"),
        ("shots/shot8.png", "1,1,5,5", "is no video"),
        (".", "1,1,5,5", "has no images"),
        ("clip.mp4", "1,1,0,5", "a size above 0"),
        ("clip.mp4", "nan,1,5,5", "is not x,y,width,height"),
        ("clip.mp4", "70,1,5,5", "outside the 64×48 frames"),
    ],
)
def test_bad_input_is_refused(cli, video, box, message):
    write("junk.avi", "junk")
    assert message in cli.refusal("track --tracker static --box", box, video)
    assert not list(Path().glob("*_static.*"))


def test_a_box_is_four_numbers_however_they_are_separated(cli):
    assert "not four numbers" in cli("track clip.mp4 --tracker static --box 1,2,3", status=2).stderr
    cli("track clip.mp4 --tracker static --in-process --box", "[5, 6\t10 12]")
    assert np.loadtxt("clip_static.txt", delimiter=",")[0].tolist() == [5, 6, 10, 12]


def test_a_trackers_fault_names_the_frame_and_leaves_no_files(cli, plugin):
    tracker = plugin(FOLLOWER.replace("return int", "return 1 / 0 + int"))
    message = cli.refusal("track clip.mp4 --box 1,1,5,5 --tracker", tracker)
    assert "clip, frame 2" in message
    assert "ZeroDivisionError" in message
    assert not list(Path().glob("clip_*"))


class Segmenter:
    """Marks a square as far right as the image is bright, and loses it on the image 10."""

    is_closed = False

    def init(self, image, box):
        pass

    def update(self, image):
        mask, x = np.zeros(image.shape[:2], dtype=bool), int(image[0, 0, 0])
        mask[5:25, x : x + 20] = x != 10
        return {"region": mask, "confidence": x / 100}

    def close(self):
        self.is_closed = True


def test_an_object_is_tracked_here_and_closed():
    tracker = Segmenter()
    boxes = trackbench.track("shots", tracker, (1, 5, 4, 4))
    assert boxes.tolist() == [[1, 5, 4, 4], [9, 5, 20, 20], [0, 0, 0, 0], [11, 5, 20, 20]]
    assert tracker.is_closed


def test_masks_and_confidences_are_written_and_drawn():
    trackbench.track("shots", Segmenter(), (1, 5, 4, 4), "a.mp4")
    masks = trackbench.read_masks("a_masks.txt")
    assert {frame: mask.pixels((47, 65)).sum() for frame, mask in masks.items()} == {
        1: 400,
        2: 0,
        3: 400,
    }
    assert Path("a_confidence.value").read_text() == "\n0.09\n0.1\n0.11\n"
    inside = [int(frame[150, 200, 2]) for frame in video_frames("a.mp4")]  # tinted blue
    assert [blue > 35 for blue in inside] == [False, True, False, True]


def test_force_leaves_no_masks_of_the_run_that_it_replaces():
    trackbench.track("shots", Segmenter(), (1, 5, 4, 4), "a.mp4")
    trackbench.track("shots", "static", (1, 5, 4, 4), "a.mp4", in_process=True, force=True)
    assert sorted(path.name for path in Path().glob("a[._]*")) == ["a.mp4", "a.txt"]


def test_a_later_start_keeps_a_line_for_every_frame(cli, plugin):
    cli("track shots --box 1,5,4,4 --start 3 --in-process --tracker", plugin(FOLLOWER))
    boxes = np.loadtxt("shots_T.txt", delimiter=",")
    assert np.isnan(boxes[:2]).all()
    assert boxes[2:].tolist() == [[1, 5, 4, 4], [11, 5, 10, 10]]
    assert len(video_frames("shots_T.mp4")) == 2
    assert "there is no frame 6" in cli.refusal(f"track clip.mp4 {STATIC} --start 6")


@pytest.mark.parametrize(("has_pyav", "codec"), [(True, "h264"), (False, "mpeg4")])
def test_videos_are_h264_where_pyav_is_installed(cli, monkeypatch, has_pyav, codec):
    av = pytest.importorskip("av")
    if not has_pyav:
        monkeypatch.setitem(sys.modules, "av", None)
    cli(f"track clip.mp4 {STATIC}")
    with av.open("clip_static.mp4") as video:
        written = video.streams.video[0].codec_context
        assert (written.name, written.pix_fmt) == (codec, "yuv420p")
