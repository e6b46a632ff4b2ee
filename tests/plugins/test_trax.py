"""Programs that speak TraX through the real library."""

import json
import sys
import textwrap
from pathlib import Path

import cv2
import numpy as np
import pytest

from builders import BOX, otb_video, trajectories, vot_video, write

REPORTING = """
    import os, sys, time, trax

    def main(*words):
        time.sleep(float(os.environ.get("START_SECONDS", 0)))
        with trax.Server(["rectangle"], ["path"]) as server:
            while (request := server.wait()).type != "quit":
                with open(os.environ["REPORT"], "a") as report:
                    print(*words, request.image["color"].path(), file=report)
                server.status([(trax.Rectangle.create(10, 10, 20, 20), {})])
"""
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


@pytest.mark.parametrize("socket", [False, True])
def test_a_trax_program_is_restarted_after_each_failure(cli, socket):
    vot_video("a", [(10, 10, 20, 20)] * 10)
    run = write_trax("arg_step = 12", f"socket = {socket}")
    row = cli.row(f"{run} --dataset vot2017")
    assert (row["tracker"], row["failures"]) == ("Mine", 2)
    write("vot/trackers.ini", Path("vot/trackers.ini").read_text() + "\n[Other]\ncommand = x")
    assert "Reused" in cli(f"{run} --dataset vot2017").stderr
    write("vot/code/mine.py", textwrap.dedent(TRAX) + "changed = True")
    assert "mine.py has changed" in cli.refusal(f"{run} --dataset vot2017")


def test_a_trax_program_that_asks_for_polygons_gets_and_returns_them(cli):
    vot_video("a", [(30, 10, 50, 30, 30, 45, 10, 30)] * 12)
    assert cli.row(write_trax("env_region = polygon"), "--dataset", "vot2017")["accuracy"] == 1


def test_a_trax_programs_own_error_is_shown(cli):
    vot_video("a")
    message = cli.refusal(write_trax("env_crash = 1"), "--dataset", "vot2017")
    assert "a, frame 2" in message
    assert "AssertionError: the tracker's own words" in message
    assert "adapters" not in message


def test_a_trax_program_completes_the_real_vot_baseline(cli, shared):
    options = ("--dataset", "vot2017", "--data", shared / "data", "--jobs", 2)
    over_trax, direct = cli.row(write_trax(), *options), cli.row("run --tracker static", *options)
    assert over_trax["sequences"] == 5
    assert over_trax["failures"] == direct["failures"]
    assert over_trax["eao"] == pytest.approx(direct["eao"], abs=1e-4)


@pytest.fixture
def reporting(cli, monkeypatch):
    """Runs an entry whose program writes a line for each image, and returns those lines."""

    def run(entry, *options):
        monkeypatch.setenv("REPORT", str(Path("report.log").absolute()))
        write("vot/reporting.py", textwrap.dedent(REPORTING))
        write("vot/trackers.ini", f"[Mine]\nprotocol: traxpython\n{textwrap.dedent(entry)}")
        cli(*options or ("run --dataset mine",), "--tracker", "vot/trackers.ini:Mine")
        return Path("report.log").read_text().splitlines()

    return run


def test_an_entry_is_read_as_vot_toolkit_reads_it_and_gets_the_datasets_files(reporting):
    folder = otb_video("a", [BOX] * 2).absolute()
    entry = f"""
        python = env WORD=several {sys.executable} -O
        command = import os, reporting as r; r.main("100%%", os.environ["WORD"], sys.flags.optimize)
    """
    assert reporting(entry) == [f"100% several 1 {folder}/img/000{n}.png" for n in (1, 2)]


def test_python_replaces_the_entrys_interpreter(reporting, bare_venv):
    otb_video("a", [BOX] * 2)
    folder = bare_venv("numpy", "vot-trax", "six")
    entry = """
        python = /no/such/python
        command = import importlib.util as u, reporting as r; r.main(sys.prefix, u.find_spec("cv2"))
    """
    assert reporting(entry, "run --dataset mine --python", folder)[0].startswith(f"{folder} None ")


def test_the_record_names_the_programs_own_versions(reporting, bare_venv):
    otb_video("a", [BOX] * 2)
    folder = bare_venv("numpy", "vot-trax", "six")
    write(next(folder.glob("lib/*/site-packages")) / "torch-1.9.dist-info/METADATA", "Version: 1.9")
    reporting(f"python = {folder}/bin/python\ncommand = import reporting; reporting.main()")
    about = json.loads(Path("results/mine/Mine/records/ope.json").read_text())["about"]
    assert (about["torch"], "cv2" in about) == ("1.9", False)


def test_a_program_that_wants_depth_is_refused(cli):
    write("deep.py", textwrap.dedent(TRAX).replace('["path"]', '["path"], ["color", "depth"]'))
    write("trackers.ini", "[Deep]\nprotocol = traxpython\ncommand = deep")
    assert "asks for depth images" in cli("check trackers.ini:Deep", status=1).stdout


def test_the_frames_of_a_video_are_passed_as_files(reporting):
    video = cv2.VideoWriter("a.avi", cv2.VideoWriter.fourcc(*"MJPG"), 30, (64, 48))
    for _ in range(3):
        video.write(np.zeros((48, 64, 3), dtype=np.uint8))
    video.release()
    lines = reporting("command = import reporting; reporting.main()", "track a.avi --box 1,1,9,9")
    assert [Path(line).suffix for line in lines] == [".bmp"] * 3


def test_start_up_is_timed_on_no_sequence(reporting):
    for name in "ab":
        otb_video(name, [BOX] * 2)
    reporting("command = import reporting; reporting.main()\nenv_start_seconds = 1")
    first_seconds = [np.loadtxt(path)[0] for path in Path("results/mine/Mine/times").iterdir()]
    assert len(first_seconds) == 2
    assert max(first_seconds) < 1


@pytest.mark.parametrize("protocol", ["folder", "python"])
def test_vot_toolkits_other_protocols_are_refused_by_name(cli, protocol):
    otb_video("a")
    write("trackers.ini", f"[Mine]\nprotocol = {protocol}\ncommand = mine")
    refusal = cli.refusal("run --dataset mine --tracker trackers.ini:Mine")
    assert f"{protocol!r} protocol is not supported" in refusal
    assert not trajectories("results")
