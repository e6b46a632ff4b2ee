"""`--python`: a tracker in its own environment behaves as it does in trackbench's."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

import trackbench
from builders import BOX, otb_video, trajectories, vot_video, write
from trackbench.plugins.proxy import ProxyTracker

WANDERING = """
    import random, time
    import numpy as np

    class T:
        def __init__(self, device, seed, step=1.0, slow_frame=0):
            assert device == "cpu"
            self.rng, self.step, self.slow_frame = np.random.default_rng(seed), step, slow_frame

        def init(self, image, box):
            self.box = np.array(box)

        def update(self, image):
            if image[0, 0, 0] == self.slow_frame:
                time.sleep(1.4)
            self.score_maps = np.linspace(0, self.step, 25, dtype="f4").reshape(1, 5, 5)
            noise = [random.random(), np.random.rand(), self.rng.random(), 0]
            self.box = self.box + np.multiply(noise, self.step) + [image.mean() / 99, 0, 0, 0]
            return self.box
"""
REPORTING = """
    import json, os, sys
    from importlib.util import find_spec

    class T:
        init = update = lambda self, *arguments: None

    json.dump(EXPRESSION, open("report.json", "w"))
"""
RUN = "run --tracker tracker.py:T --dataset mine --device cpu"


@pytest.fixture
def project(plugin):
    plugin(WANDERING)
    for name, length in {"a": 16, "b": 9, "c": 12}.items():
        otb_video(name, [BOX] * length)


@pytest.fixture
def evaluated(cli, plugin):
    """The value of an expression in the interpreter that `--python` names."""

    def evaluate(expression, python):
        otb_video("a")
        plugin(REPORTING.replace("EXPRESSION", expression))
        cli(RUN, "--python", python)
        return json.loads(Path("report.json").read_text())

    return evaluate


def record(label="T", experiment="ope"):
    return json.loads(Path(f"results/mine/{label}/records/{experiment}.json").read_text())


def test_a_tracker_passes_check_there(cli, plugin, environment):
    report = cli("check --device cpu", plugin(WANDERING), "--python", environment).stdout
    assert "FAULT" not in report
    if os.environ.get("TRACKBENCH_OLD_PYTHON"):
        assert "in Python 3.8." in report


@pytest.mark.parametrize(
    "options",
    [
        "--experiment ope",
        "--experiment baseline --repetitions 2 --set step=8",
        "--realtime --budget-ms 700 --set slow_frame=6 --sequences b",
    ],
    ids=["one pass", "resets", "real time"],
)
def test_the_trajectories_are_the_same(cli, project, environment, options):
    here = cli.row(f"{RUN} {options} --name here")
    cli(f"{RUN} {options} --name there", "--python", environment)
    assert trajectories("results/mine/here") == trajectories("results/mine/there") != {}
    if "baseline" in options:
        assert here["failures"] > 0
    if "realtime" in options:
        rows = trajectories("results/mine/there")["realtime/b/b_001.txt"].split()
        assert rows[4] == rows[5] != rows[6]  # The slow call cost a frame.


def test_jobs_a_cluster_and_no_worker_give_the_same_trajectories(cli, project, environment):
    from distributed import LocalCluster

    cli(RUN)
    cli(RUN, "--python", environment, "--name", "jobs", "--jobs", 2)
    cli(RUN, "--python", environment / "bin/python", "--name", "direct", "--in-process")
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        cli(RUN, "--python", environment, "--name", "dask", "--scheduler", address)
    for label in ("jobs", "direct", "dask"):
        assert trajectories(f"results/mine/{label}") == trajectories("results/mine/T")
        assert record(label)["about"]["numpy"] == record("jobs")["about"]["numpy"]


def test_a_batch_of_images_of_several_sizes_gets_there(cli, plugin, project, environment):
    source = """
        class T:
            deterministic = True

            def __init__(self, slots=1):
                self.boxes = {}

            def init(self, image, box, slot=0):
                self.boxes[slot] = box

            def update_slots(self, images):
                return {s: (im.mean(), im.shape[0], *self.boxes[s][2:]) for s, im in images.items()}

            def update(self, image):
                return self.update_slots({0: image})[0]
    """
    for path in Path("datasets/mine/b/img").iterdir():
        cv2.imwrite(str(path), cv2.resize(cv2.imread(str(path)), (90, 70)) * 3)
    plugin(source)
    cli(RUN)
    assert cli.row(RUN, "--name", "batch", "--batch", 2, "--python", environment)["batched_fps"]
    assert trajectories("results/mine/batch") == trajectories("results/mine/T")


@pytest.mark.parametrize("kept", ["image", "image[5:9, 5:9]", "memoryview(image)"])
def test_a_frame_that_the_tracker_keeps_stays_as_it_was(cli, plugin, environment, kept):
    source = f"""
        import numpy as np

        class T:
            kept = []

            def init(self, image, box):
                self.kept.append({kept})

            def update(self, image):
                self.kept.append({kept})
                return sum(np.max(one).item() for one in self.kept), 1, 1, 1
    """
    otb_video("a", [BOX] * 5)
    cli("run --dataset mine --tracker", plugin(source), "--python", environment)
    sums = np.loadtxt("results/mine/T/a.txt", delimiter=",")[1:, 0] - 1
    assert sums.tolist() == [3, 6, 10, 15]


def test_init_gets_what_it_names_and_settings_keep_their_types(plugin, environment):
    source = """
        import json

        class T:
            def __init__(self, out, sizes):
                self.out, self.sizes = out, sizes

            def init(self, image, box, image_file, sequence_name):
                self.out.write_text(json.dumps([image_file, sequence_name, self.sizes.tolist()]))

            def update(self, image):
                return None
    """
    first = otb_video("a").absolute() / "img/0001.png"
    settings = {"out": Path("got.json"), "sizes": np.arange(2)}
    trackbench.run(plugin(source), "mine", settings=settings, python=environment)
    assert json.loads(Path("got.json").read_text()) == [str(first), "a", [0, 1]]


def test_passing_frames_is_not_timed(cli, project, environment, monkeypatch):
    share = ProxyTracker._share
    monkeypatch.setattr(ProxyTracker, "_share", lambda *given: time.sleep(0.2) or share(*given))
    row = cli.row(f"{RUN} --sequences b --in-process --python", environment)
    assert row["fps"] > 10


def test_sweep_track_and_show_run_the_tracker_there(cli, plugin, project, environment):
    guard = f"    import sys; assert sys.prefix == {str(environment)!r}\n"
    options = ("--device", "cpu", "--python", environment)
    target = plugin(guard + WANDERING)
    ranking = cli.rows("sweep --dataset mine --set step=0,9 --tracker", target, *options)
    assert [str(row["step"]) for row in ranking] == ["0", "9"]
    cli("track datasets/mine/b/img --box 9,9,20,20 --out b.mp4 --tracker", target, *options)
    assert np.loadtxt("b.txt", delimiter=",").shape == (9, 4)
    for step in (0, 1):  # With 0 the map is flat.
        show = f"show mine b --frames 2 --set step={step} --out {step}.png --score-maps"
        cli(show, target, *options)
    assert np.count_nonzero(cv2.imread("0.png") != cv2.imread("1.png")) > 1000


def test_the_functions_run_the_tracker_there(plugin, project, environment):
    target = plugin(f"    import sys; assert sys.prefix == {str(environment)!r}\n{WANDERING}")
    options = {"python": environment, "device": "cpu", "settings": {"step": np.float32(0)}}
    assert trackbench.run(target, "mine", **options)["auc"][0] > 0.8
    assert trackbench.track("datasets/mine/b/img", target, BOX, "b.mp4", **options).shape == (9, 4)
    assert trackbench.show("mine", "b", "b.png", score_maps=[target], **options).exists()


def test_a_change_to_the_code_or_the_weights_makes_results_stale(cli, plugin, environment):
    source = """
        import helper

        class T:
            def __init__(self, weights):
                self.x = float(open(weights).read())

            init = lambda self, image, box: None
            update = lambda self, image: (self.x, 9, 20, helper.HEIGHT)
    """
    otb_video("a")
    plugin(source)
    write("helper.py", "HEIGHT = 20")
    write("net.pth", "9")
    run = (RUN, "--set", "weights=net.pth", "--python", environment)
    cli(*run)
    assert set(record()["files"]["inputs"]) == {"tracker.py", "helper.py", "net.pth"}
    assert "Reused" in cli(*run).stderr
    write("helper.py", "HEIGHT = 2_000")
    write("net.pth", "8")
    refusal = cli.refusal(*run)
    assert "helper.py has changed" in refusal
    assert "net.pth has changed" in refusal


def test_the_record_names_that_interpreters_versions(evaluated, environment):
    versions = evaluated("[sys.version.split()[0], sys.modules['numpy'].__version__]", environment)
    assert [record()["about"][name] for name in ("python", "numpy")] == versions
    assert str(environment) not in json.dumps(record())
    if os.environ.get("TRACKBENCH_OLD_PYTHON"):
        assert versions[1].startswith("1.19.")


def test_nothing_of_trackbenchs_can_be_imported_there(evaluated, environment, monkeypatch):
    write("code/mine.py", "")
    write("code/trackbench/README.md", "a clone beside the user's own code")
    ours = [Path(trackbench.__file__).parents[1], Path(cv2.__file__).parents[1]]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [*ours, Path("code").absolute()])))
    names = "mine trackbench.api trackbench_trackers cv2 torch click psutil serve portable"
    before = set(environment.rglob("site-packages/*"))
    expression = f"[name for name in {names!r}.split() if find_spec(name)]"
    assert evaluated(expression, environment) == ["mine"]
    assert set(environment.rglob("site-packages/*")) == before


def test_a_conda_environment_starts_as_if_activated(evaluated, bare_venv):
    folder = shutil.move(bare_venv("numpy"), Path("my env's folder").absolute())
    write(folder / "conda-meta/state", '{"env_vars": {"CONFIGURED": "yes"}}')
    write(folder / "etc/conda/activate.d/cuda.sh", 'echo hi; export CUDA_HOME="$CONDA_PREFIX/cuda"')
    variables = evaluated("dict(os.environ)", folder)
    assert (variables["CONFIGURED"], variables["CUDA_HOME"]) == ("yes", f"{folder}/cuda")
    assert variables["PATH"].startswith(f"{folder}/bin:")


def test_pdb_works_there(plugin, project, environment):
    plugin(WANDERING.replace("self.box = np.array(box)", "breakpoint(); self.box = np.array(box)"))
    command = [sys.executable, "-m", "trackbench", *RUN.split(), "--sequences", "b"]
    command += ["--in-process", "--python", environment]
    run = subprocess.run(command, input=b"p box\ncontinue\n", capture_output=True, check=True)
    assert b"(9.0, 9.0, 20.0, 20.0)" in run.stderr


def test_what_cannot_run_there_says_why_and_leaves_no_results(cli, project, environment, bare_venv):
    assert "neither an interpreter nor a folder" in cli.refusal(RUN, "--python", "datasets")
    assert "cannot import numpy" in cli.refusal(RUN, "--python", bare_venv())
    run = "run --dataset mine --tracker"
    assert "run without --python" in cli.refusal(run, "siamfc", "--python", environment)
    write("tracker.py", "import missing")
    assert 'tracker.py", line 1' in cli.refusal(RUN, "--python", environment)
    assert not Path("results").exists()


def test_the_static_baseline_runs_there(cli, environment):
    vot_video("a", [BOX] * 12)
    assert cli.row("run --tracker static --dataset vot2017 --python", environment)["accuracy"] == 1
