import json
import subprocess
import sys
from pathlib import Path

import pytest

import trackbench
from builders import BOX, otb_video, trajectories, write
from trackbench_trackers.static import Static

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
STILL = """
    class T:
        def init(self, image, box):
            self.box = box

        def update(self, image):
            x, y, w, h = self.box
            return {}
"""


@pytest.mark.parametrize(
    "experiment", ["ope", "tre", "sre", "baseline", "unsupervised", "realtime"]
)
def test_every_experiment_runs_on_the_demo_and_says_it_is_synthetic(cli, demo_root, experiment):
    options = ("--experiment", experiment, "--data", demo_root, "--sequences", "blur")
    assert "demo (synthetic)" in cli("run --tracker static --dataset demo", *options).stdout
    stored = cli.row("score demo", *options)
    table = trackbench.evaluate(
        Static(), "demo", experiment=experiment, data=demo_root, sequences=["blur"]
    )
    metric = "eao" if "eao" in stored else "auc"
    assert 0 < stored[metric] == table[metric][0] < 1
    assert stored["synthetic"]


def test_the_api_stores_and_scores_as_the_command_line_does(cli, plugin):
    otb_video("a")
    made = trackbench.run(plugin(STILL.format("x + 5, y, w, h")), "mine", name="moved")
    assert made.equals(trackbench.score("mine", trackers=["moved"]))
    assert made["auc"][0] == cli.row("score mine")["auc"]
    with pytest.raises(trackbench.TrackbenchError, match="a, frame 2"):
        trackbench.run(plugin(STILL.format("1 / 0")), "mine")


def test_a_tracker_may_be_a_module_in_the_current_folder(cli, plugin):
    otb_video("a")
    plugin(STILL.format("self.box"), file="mine.py")
    assert cli.row("run --tracker mine:T --dataset mine")["tracker"] == "T"


def test_settings_arrive_typed(cli, plugin):
    otb_video("a")
    source = """
        import json

        class T:
            def __init__(self, rate, code="x", **more):
                json.dump([rate, code, more], open("got.txt", "w"))

            init = update = lambda self, *arguments: None
    """
    settings = ("rate=1e-3", "code=007", "on=true", "sizes=1,2", "word=a=b")
    cli("run --dataset mine --tracker", plugin(source), *(f"--set={pair}" for pair in settings))
    got = json.loads(Path("got.txt").read_text())
    assert got == [0.001, "007", {"on": True, "sizes": [1, 2], "word": "a=b"}]


def test_a_tracker_that_scribbles_on_frames_harms_no_later_run(cli, plugin):
    otb_video("a", [BOX] * 20)
    source = STILL.format("(x + image[0, 0, 0], y, w, h), image.fill(0)").replace(
        "return ", "return ["
    )
    cli("run --dataset mine --repetitions 2 --tracker", plugin(source.rstrip() + "][0]"))
    first, second = trajectories("results").values()
    assert first == second
    assert first.endswith("30.0000,10.0000,20.0000,20.0000\n")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("siamvg", "opencv-csrt, "),
        ("absent.py:T", "absent.py does not exist"),
        ("absent.module:T", "no module 'absent.module'"),
        ("tracker.py:U", "its classes: T"),
        ("tracker.py:T", "T has no update method"),
        ("static --set rate=1", "unexpected keyword argument 'rate'"),
        ("opencv-vit", "--set net=FILE.onnx"),
    ],
)
def test_a_tracker_that_cannot_load_says_why_and_leaves_no_results(cli, target, message):
    otb_video("a")
    write("tracker.py", "class T:\n    def init(self, image, box): ...")
    assert message in cli.refusal(f"run --dataset mine --tracker {target}")
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("x, y, x + w, y + h", "looks like corners"),
        ("x + w / 2, y + h / 2, w, h", "looks like a centre"),
        ("x / 320, y / 240, w / 320, h / 240", "looks like fractions"),
        ("None", "update must return the box"),
        ("x, y, w", "its shape is (3,)"),
        ("vars(self).setdefault('first', self.box)", "have init reset all state"),
    ],
)
def test_check_explains_what_is_wrong(cli, plugin, reply, message):
    assert message in cli("check", plugin(STILL.format(reply)), status=1).stdout


def test_the_example_plug_in_passes_check_and_beats_standing_still(cli, demo_root):
    target = f"{EXAMPLE}/template_tracker.py:Template"
    assert "FAULT" not in cli("check", target).stdout
    assert cli.row("run --dataset demo --data", demo_root, "--tracker", target)["auc"] > 0.6


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy importlib.metadata"),
        ("list", "torch cv2"),
        ("score mine", "torch cv2 matplotlib pandas jinja2"),
    ],
)
def test_commands_import_only_what_they_need(cli, command, unwanted):
    otb_video("a", [(30, 10, 20, 20)] * 6)  # Boxes that could be corners need the image's size.
    cli("run --tracker static --dataset mine")
    arguments = [sys.executable, "-X", "importtime", "-m", "trackbench", *command.split()]
    run = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {*unwanted.split(), "trackbench_trackers"}


def test_a_plug_in_adds_a_command_that_list_names(cli, monkeypatch):
    write("site/extra-1.dist-info/METADATA", "Name: extra\nVersion: 1\n")
    write("site/extra-1.dist-info/entry_points.txt", "[trackbench.commands]\nwave = waving:wave\n")
    write("site/waving.py", "import click\nwave = click.command('wave')(lambda: click.echo('hi'))")
    monkeypatch.syspath_prepend(Path("site").absolute())
    assert "waving:wave" in cli("list").stdout
    assert cli("wave").stdout == "hi\n"
    assert "No such command" in cli("waive", status=2).stderr
