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
