"""Whatever a tracker does, it costs one sequence at most."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import trackbench
from builders import BOX, otb_video, trajectories, write, write_images, write_rows

FAULTY = """
    import ctypes, os, random, re, subprocess, sys, time

    class T:
        def init(self, image, box):
            self.box = box

        def update(self, image):
            print("chatter")
            fault = os.environ.get("FAULT")
            if fault and self.box[2] == 21 and image[0, 0, 0] == 4:
                return eval(fault)  # the planted line
            return self.box[0] + random.random(), *self.box[1:]
"""
RUN = "run --tracker tracker.py:T --dataset mine"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(FAULTY)
    for name, width in {"a": 20, "b": 21, "c": 22}.items():
        otb_video(name, [(10, 10, width, 20)] * 6)


def started(*more, **options):
    command = [sys.executable, "-m", "trackbench", *RUN.split(), *map(str, more)]
    return subprocess.Popen(
        command, **{"stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | options
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fault", "message", "has_traceback"),
    [
        ("1 / 0", "ZeroDivisionError", True),
        ("sys.exit(0)", "SystemExit", True),
        ("time.sleep(999)", "timed out after 1 s", True),
        ("re.match('(a*)*b', 'a' * 99)", "timed out after 1 s", True),  # never lets go of the GIL
        ("ctypes.string_at(0)", "crashed with signal 11", True),
        ("os.kill(os.getpid(), 9)", "crashed with signal 9", False),
        ("os._exit(0)", "ended its process with status 0", False),
        ("os._exit(3) if os.fork() else time.sleep(999)", "with status 3", False),
        ("'lost'", "update returned 'lost'", False),
    ],
)
def test_a_fault_costs_its_sequence_and_a_rerun_equals_a_clean_run(
    cli, monkeypatch, fault, message, has_traceback
):
    with monkeypatch.context() as patch:
        patch.setenv("FAULT", fault)
        report = cli.refusal(RUN, "--timeout", 1)
    assert "b, frame 4: " in report
    assert message in report
    assert ('tracker.py", line 12' in report) == has_traceback
    assert set(trajectories("results/mine/T")) == {"a.txt", "c.txt"}
    assert cli.row(RUN)["auc"] == cli.row(RUN, "--name", "clean")["auc"]
    assert trajectories("results/mine/T") == trajectories("results/mine/clean")


def test_an_unreadable_frame_costs_its_sequence(cli):
    write("datasets/mine/b/img/0003.png", "not an image")
    assert "0003.png is missing, damaged" in cli.refusal(RUN)
    assert set(trajectories("results/mine/T")) == {"a.txt", "c.txt"}


@pytest.mark.parametrize("options", [[], ["--in-process"]])
def test_what_a_tracker_prints_stays_out_of_the_scores(options):
    run = started("--format", "json", *options, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    scores, messages = run.communicate()
    assert (run.returncode, scores[:1], b"chatter" in scores) == (0, b"[", False)
    assert b"chatter" in messages


def test_pdb_works_in_process(monkeypatch):
    monkeypatch.setenv("FAULT", "breakpoint() or self.box")
    run = started("--in-process", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b"(9.0, 9.0, 21.0, 20.0)" in run.communicate(b"p self.box\ncontinue\n")[1]
    assert run.returncode == 0


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_an_interrupted_run(monkeypatch, ending, jobs):
    monkeypatch.setenv("FAULT", "subprocess.run(['sh', '-c', 'touch hanging; exec sleep 999'])")
    run = started("--jobs", jobs, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(Path("hanging").exists)
    family = psutil.Process(run.pid).children(recursive=True)
    assert len(family) >= 2
    run.send_signal(ending)
    assert run.wait(30) != 0
    wait_until(lambda: all(map(is_gone, family)))


def test_a_run_killed_at_twenty_moments_resumes_to_the_same_trajectories(cli):
    for number in range(20):
        otb_video(f"s{number}", [BOX] * 12)
    options = ("--experiment", "baseline", "--jobs", 2)
    moments = random.Random(0)

    def files():
        return sum(len(names) for _, _, names in os.walk("results/mine/T/baseline"))

    for _ in range(20):
        goal, run = files() + moments.randint(1, 8), started(*options)
        wait_until(lambda goal=goal: files() >= goal)
        time.sleep(moments.uniform(0, 0.004))
        run.kill()
        assert run.wait() == -signal.SIGKILL
    assert cli.row(RUN, *options)["eao"] == cli.row(RUN, *options[:2], "--name", "clean")["eao"]
    assert trajectories("results/mine/T") == trajectories("results/mine/clean")
    assert not list(Path("results").rglob("*.draft.*"))


@pytest.mark.parametrize("experiment", ["ope", "baseline"])
def test_memory_grows_with_the_boxes_and_not_with_the_images(experiment):
    peaks = []
    for length in (1_000, 6_000):
        folder = otb_video("a", [BOX] * length, f"long{length}", images=[1]) / "img"
        for number in range(2, length + 1):
            os.link(folder / "0001.png", folder / f"{number:04d}.png")
        # A child's peak starts from its parent's, so a small process has to start the run.
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        run = f"-m trackbench run --tracker static --dataset long{length}".split()
        run += ["--experiment", experiment]
        output = subprocess.check_output([sys.executable, "-c", script, sys.executable, *run])
        peaks.append(int(output.split()[-1]))
    assert peaks[1] - peaks[0] < 2 * 5_000  # in kB; an image takes 9


def test_a_good_run_on_withheld_truth_returns_no_scores_and_says_what_to_do():
    write_images(write_rows("datasets/got10k/test/a/groundtruth.txt", [BOX]).parent, range(1, 5))
    with pytest.warns(UserWarning, match="submit `trackbench pack"):
        assert trackbench.run("tracker.py:T", "got10k_test", in_process=True).empty
    assert trajectories("results/got10k_test/T")["a.txt"].count("\n") == 4


@pytest.mark.parametrize(
    ("tracker", "arguments", "message"),
    [
        ("static", {"jobs": -1}, "jobs is a whole number from 1 up"),
        ("static", {"timeout_seconds": None}, "a timeout is a positive number"),
        ("static", {"settings": {"rate": lambda: 1}}, "give settings as plain values"),
        ("math:pi", {"in_process": True}, "math:pi is no class"),
    ],
)
def test_bad_arguments_in_python_are_refused_by_name(demo_root, tracker, arguments, message):
    with pytest.raises(trackbench.TrackbenchError, match=message):
        trackbench.run(tracker, "demo", data=demo_root, **arguments)
