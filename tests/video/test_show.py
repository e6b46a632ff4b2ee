from pathlib import Path

import numpy as np
import pytest

import trackbench
from builders import ODD_LABELS, one_pass_result, otb_video, video_frames
from trackbench.report.styles import COLOURS
from trackbench.video.files import SNAPSHOT_PX
from trackbench.video.scene import GAP_PX, ROW_PX

SCALE = SNAPSHOT_PX / 64
HEIGHT_PX = round(48 * SCALE)
WITH_MAPS = """
    import numpy as np

    class T:
        def init(self, image, box): self.box = box
        def update(self, image):
            self.score_maps = np.stack([np.zeros((5, 5)), np.ones((5, 5))])
            return self.box
"""


@pytest.fixture(autouse=True)
def results():
    otb_video("a")
    one_pass_result(ODD_LABELS[0], 25)
    one_pass_result(ODD_LABELS[1], 4)


def has_colour(pixels, colour):
    return (pixels == tuple(bytes.fromhex(colour[1:]))).all(axis=-1).any()


def test_a_video_has_every_frame_or_those_asked_for(cli):
    cli("show mine a")
    assert len(video_frames("mine_a.mp4")) == 6
    cli("show mine a --frames 2-4,6 --out part.mp4")
    assert len(video_frames("part.mp4")) == 4


def test_a_strip_has_the_truth_and_each_tracker_where_they_are(cli):
    cli("show mine a --frames 2,5")
    strip = trackbench.read_image("mine_a.png")
    assert strip.shape[1] == 2 * SNAPSHOT_PX + GAP_PX
    # The frames are as bright as their numbers.
    assert strip[HEIGHT_PX - 1, [0, -1], 0].tolist() == [2, 5]
    for left, colour in [(9, "#FFFFFF"), (9 + 25, COLOURS[0]), (9 + 4, COLOURS[1])]:
        edge = strip[round(12 * SCALE) : round(26 * SCALE), round(left * SCALE)]
        assert has_colour(edge, colour)


def test_a_tracker_shown_alone_keeps_its_colour():
    strip = trackbench.read_image(trackbench.show("mine", "a", "a.png", trackers=ODD_LABELS[1]))
    assert has_colour(strip, COLOURS[1])
    assert not has_colour(strip, COLOURS[0])


def test_score_maps_stand_side_by_side_on_one_scale(cli, plugin):
    cli("show mine a --frames 1,3 --score-maps", plugin(WITH_MAPS))
    across = trackbench.read_image("mine_a.png")[HEIGHT_PX + ROW_PX + 50]
    first, third = across[:SNAPSHOT_PX], across[SNAPSHOT_PX + GAP_PX :]
    assert np.all(first == 255)
    assert has_colour(third[80], "#440154")  # the two ends of viridis
    assert has_colour(third[240], "#FDE725")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--frames 7", "there is no frame 7"),
        ("--out a.txt", "must end in .mp4"),
        ("--out datasets/mine/a/img/0001.png", "would damage"),
        ("--tracker Z", "no results labelled 'Z'"),
        ("--score-maps static", "showed no score maps"),
        ("--fps 0", "frame rate"),
    ],
)
def test_what_cannot_be_shown_is_refused(cli, options, message):
    assert message in cli.refusal(f"show mine a {options}")
    assert not list(Path().glob("*.*"))
