"""Masks, confidence and absence are stored alike from here, from `--python` and from TraX."""

import textwrap
from pathlib import Path

import pytest

from builders import BOX, vot_video, write

FIRST_MASK = "m10,12,3,2,0,2,1,3"  # two rows of three pixels, less one
EMPTY_MASK = "m0,0,0,0,0"
MOVING = """
    import numpy as np

    class T:
        deterministic = wants_mask = True

        def init(self, image, mask):
            self.mask, self.frame = mask, 0

        def update(self, image):
            self.frame += 1
            moved = np.roll(self.mask, self.frame, axis=1)
            region = {2: moved & False, 3: None}.get(self.frame, moved)
            return {"region": region, "confidence": np.float32(self.frame / 8)}
"""
MOVING_TRAX = """
    import trax

    with trax.Server(["mask"], ["path"]) as server:
        first = server.wait().objects[0][0]
        server.status([(first, {})])
        (x, y), frame = first.offset(), 0
        while server.wait().type == "frame":
            frame += 1
            pixels = first.array() * (frame not in (2, 3))
            server.status([(trax.Mask.create(pixels, x + frame, y), {"confidence": frame / 8})])
"""
RUN = "run --dataset mine --experiment longterm --name T --tracker"


@pytest.fixture(autouse=True)
def masks():
    write(vot_video("a", [BOX] * 5, "mine") / "groundtruth.txt", f"{FIRST_MASK}\n" * 5)


def check_stored(second_absence):
    folder = Path("results/mine/T/longterm/a")
    start, first, *absent, last = (folder / "a_001.txt").read_text().split()
    assert (start, first, last) == ("1", "m11,12,3,2,0,2,1,3", "m14,12,3,2,0,2,1,3")
    assert absent == [EMPTY_MASK, second_absence]
    confidences = (folder / "a_001_confidence.value").read_text().split()
    assert list(map(float, confidences[-4:])) == [0.125, 0.25, 0.375, 0.5]


def test_from_a_class(cli, plugin, anywhere):
    cli(RUN, plugin(MOVING), *anywhere)
    check_stored("0.0000,0.0000,0.0000,0.0000")


def test_from_a_trax_program(cli):
    write("moving.py", textwrap.dedent(MOVING_TRAX))
    write("trackers.ini", "[Moving]\nprotocol = traxpython\ncommand = moving")
    cli(RUN, "trackers.ini:Moving")
    check_stored(EMPTY_MASK)


def test_a_mask_of_another_size_is_refused(cli, plugin, anywhere):
    refusal = cli.refusal(RUN, plugin(MOVING.replace("1)\n", "1)[1:]\n")), *anywhere)
    assert "a, frame 2: update returned a mask of shape (47, 64)" in refusal
