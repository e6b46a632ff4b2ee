import textwrap
from pathlib import Path

import cv2
import numpy as np
import pytest

from builders import otb_video, trajectories, vot_video, write

STYLES = {
    "got10k": """
        class T:
            name, is_deterministic = "T", True

            def init(self, image, box):
                self.box = box * 1.0

            def update(self, image):
                return self.box + [image.getpixel((0, 0))[0], 0, 0, 0]
    """,
    "pysot": """
        class T:
            def init(self, image, box):
                self.box = box

            def track(self, image):
                return {"bbox": [self.box[0] + image[0, 0, 2], *self.box[1:]], "best_score": 1}
    """,
    "pytracking": """
        class T:
            def initialize(self, image, info):
                self.box = info["init_bbox"]

            def track(self, image, info):
                return {"target_bbox": [self.box[0] + image[0, 0, 0], *self.box[1:]]}
    """,
}
TRAX = """
    import os, cv2, trax

    with trax.Server([os.environ.get("REGION", "rectangle")], ["path"]) as server:
        first = server.wait()
        region, settings = first.objects[0]
        print("a line of the tracker's own", flush=True)
        server.status([(region, {})])
        while (request := server.wait()).type == "frame":
            assert cv2.imread(request.image["color"].path()) is not None
            assert "CRASH" not in os.environ, "the tracker's own words"
            if "step" in settings:
                x, y, w, h = region.bounds()
                region = trax.Rectangle.create(x + float(settings["step"]), y, w, h)
            server.status([(region, {})])
"""


def write_trax(*options):
    write("vot/code/mine.py", textwrap.dedent(TRAX))
    entry = ["[Mine]", "protocol = traxpython", "command = mine", "paths = code", *options]
    write("vot/trackers.ini", "\n".join(entry))
    return "run --tracker vot/trackers.ini:Mine --repetitions 1"


@pytest.mark.parametrize("style", STYLES)
def test_other_toolkits_trackers_get_the_images_they_expect(cli, plugin, style):
    folder = otb_video("a", [(10, 10, 20, 20)] * 2)
    cv2.imwrite(str(folder / "img/0002.png"), np.full((48, 64, 3), (1, 2, 7), dtype=np.uint8))
    cli("run --dataset mine --tracker", plugin(STYLES[style]))
    assert Path("results/mine/T/a.txt").read_text().split()[1].startswith("17.0000,10.0000")


@pytest.mark.parametrize("name", ["csrt", "kcf", "mil"])
def test_opencvs_trackers_follow_the_demo_and_repeat_exactly(cli, demo_root, name):
    run = (f"run --tracker opencv-{name} --dataset demo --data", demo_root, "--sequences")
    cli(*run, "rotation,size_change", "--name", "both")
    assert cli.row(*run, "size_change", "--name", "one")["auc"] > 0.3
    assert trajectories("results/demo/one").items() <= trajectories("results/demo/both").items()


@pytest.mark.parametrize("name", ["csrt", "kcf", "mil"])
def test_opencvs_trackers_start_on_tiny_and_protruding_boxes(cli, name):
    vot_video("tiny", [(10, 10, 1, 1)] * 3)
    vot_video("edge", [(50, -5, 30, 30)] * 3)
    assert cli.row(f"run --tracker opencv-{name} --dataset vot2017 --timeout 20")["complete"]


def test_csrt_has_its_known_score_on_real_video(cli, shared):
    row = cli.row("run --tracker opencv-csrt --dataset otb100 --jobs 2 --data", shared / "data")
    assert row["auc"] == pytest.approx(0.535, abs=0.02)


@pytest.mark.parametrize("socket", [False, True])
def test_a_trax_program_is_restarted_after_each_failure(cli, socket):
    vot_video("a", [(10, 10, 20, 20)] * 10)
    run = write_trax("arg_step = 12", f"socket = {socket}")
    row = cli.row(f"{run} --dataset vot2017")
    assert (row["tracker"], row["failures"]) == ("Mine", 2)
    write("vot/trackers.ini", Path("vot/trackers.ini").read_text() + "\n[Other]\ncommand = x")
    assert "Reused" in cli(f"{run} --dataset vot2017").stderr
    write("vot/code/mine.py", textwrap.dedent(TRAX) + "# changed")
    assert "mine.py has changed" in cli.refusal(f"{run} --dataset vot2017")


def test_a_trax_program_that_asks_for_polygons_gets_and_returns_them(cli):
    vot_video("a", [(30, 10, 50, 30, 30, 45, 10, 30)] * 12)
    assert cli.row(write_trax("env_region = polygon"), "--dataset", "vot2017")["accuracy"] == 1


def test_a_trax_programs_own_error_is_shown(cli):
    vot_video("a")
    message = cli.refusal(write_trax("env_crash = 1"), "--dataset", "vot2017")
    assert "a, frame 2" in message
    assert "AssertionError: the tracker's own words" in message


def test_a_trax_program_completes_the_real_vot_baseline(cli, shared):
    options = ("--dataset", "vot2017", "--data", shared / "data", "--jobs", 2)
    over_trax, direct = cli.row(write_trax(), *options), cli.row("run --tracker static", *options)
    assert over_trax["sequences"] == 5
    assert over_trax["failures"] == direct["failures"]
    assert over_trax["eao"] == pytest.approx(direct["eao"], abs=1e-4)
