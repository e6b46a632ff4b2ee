"""A call's time is the tracker's: all of its own work, and none of other programs'."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from builders import BOX, otb_video, write
from stored_files import runs_made_by
from trackbench.runner import devices

LAZY = """
    import sys, time, types

    def work():
        time.skipped += 0.1

    class Tensor:
        shape = (4,)
        tolist = lambda self: work() or [9.0, 9.0, 20.0, 20.0]

    class Array:
        def __array__(self, dtype=None, copy=None):
            return work() or sys.modules["numpy"].array([9.0, 9.0, 20.0, 20.0])

    class T:
        def init(self, image, box):
            self.box = box
            work()

        def update(self, image):
            return {}
"""
BUSY = """
    import time

    class T:
        def init(self, image, box):
            self.box = box

        def update(self, image):
            until = time.thread_time() + 0.02
            while time.thread_time() < until:
                pass
            return self.box
"""
REAL_TIME = "run --tracker tracker.py:T --dataset mine --realtime"


@pytest.fixture(autouse=True)
def video():
    otb_video("a", [BOX] * 24)


@pytest.fixture
def scripted_time(monkeypatch):
    """Makes calls take no time but what is added to `time.skipped`."""
    from trackbench.plugins.portable.loaded import LoadedTracker

    monkeypatch.setattr(time, "skipped", 0.0, raising=False)
    monkeypatch.setattr(LoadedTracker.__init__, "__defaults__", (None, lambda: time.skipped))


@pytest.mark.usefixtures("scripted_time")
@pytest.mark.parametrize("reply", ["Tensor()", "Array()", "{'region': Tensor()}"])
def test_the_clock_runs_until_a_lazy_reply_has_been_read(cli, plugin, reply):
    plugin(LAZY.format(reply))
    row = cli.row(REAL_TIME, "--in-process", "--budget-ms", 50)
    assert (row["fps"], row["dropped_frames"]) == (pytest.approx(10), 10)


@pytest.mark.usefixtures("scripted_time")
def test_and_until_the_gpu_has_finished(cli, plugin, monkeypatch):
    def synchronize():
        time.skipped += 0.1

    cuda = SimpleNamespace(is_available=bool, is_initialized=lambda: True, synchronize=synchronize)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda, manual_seed=int))
    plugin(LAZY.format("self.box").replace("            work()\n", ""))
    assert cli.row(REAL_TIME, "--in-process")["fps"] == pytest.approx(10)


@contextmanager
def one_crowded_core():
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        os.sched_setaffinity(0, {min(cores)})
        stack.callback(os.sched_setaffinity, 0, cores)
        for _ in range(4):
            spinning = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
            stack.enter_context(spinning)
            stack.callback(spinning.kill)
        yield


@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="needs Linux's wait times")
def test_a_run_that_other_programs_spoiled_is_marked_and_not_ranked(cli, plugin):
    plugin(BUSY)
    with one_crowded_core():
        result = cli(REAL_TIME)
    assert "T (disturbed)" in result.stdout
    assert "T is disturbed and so not ranked" in result.stderr


@pytest.mark.usefixtures("scripted_time")
class TestWithScriptedWaits:
    """Each update takes 0.1 s, of which the tracker waits some share for a core."""

    RUN = f"{REAL_TIME} --in-process"

    @pytest.fixture
    def machine(self, plugin, monkeypatch):
        from trackbench.runner import contention

        def set_up(waiting, others):
            waits = lambda family: {"thread": waiting * time.skipped}  # noqa: E731
            monkeypatch.setattr(contention, "_waited_seconds", waits)
            monkeypatch.setattr(contention, "others_cpu_seconds", lambda: others * time.skipped)

        plugin(LAZY.format("Tensor()"))
        return set_up

    def test_a_rerun_redoes_a_spoiled_run(self, cli, machine):
        machine(waiting=0.8, others=0.8)
        assert "T (disturbed)" in cli(self.RUN).stdout
        machine(waiting=0, others=0)
        assert runs_made_by(lambda: cli(self.RUN), "results/mine/T") == ["realtime/a/a_001.txt"]
        assert "disturbed" not in cli("score mine --realtime").output

    @pytest.mark.parametrize(
        ("waiting", "others", "budget_ms"),
        [(0, 0, 40), (0.8, 0, 40), (0, 0.8, 40), (0.8, 0.8, 120)],
        ids=["just slow", "waits for its own threads", "others on another core", "still in time"],
    )
    def test_nothing_else_counts_as_spoiled(self, cli, machine, waiting, others, budget_ms):
        machine(waiting, others)
        assert "disturbed" not in cli(self.RUN, "--budget-ms", budget_ms).output


@pytest.mark.parametrize(
    ("listing", "cards"),
    [
        ("GPU 0: NVIDIA GeForce RTX 4070 Laptop GPU (UUID: GPU-1f)", ["0", "0", "0"]),
        (
            "GPU 0: NVIDIA A100 (UUID: GPU-1f)\n  MIG 1g.5gb Device 0: (UUID: MIG-GPU-3c)\n"
            "GPU 1: Quadro GPU (UUID: GPU-2e)",
            ["0", "1", "0"],
        ),
        ("No devices were found", [None] * 3),
    ],
)
def test_gpus_are_counted_by_their_lines(monkeypatch, listing, cards):
    write("bin/nvidia-smi", f"#!/bin/sh\necho '{listing}'\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert [share.get("CUDA_VISIBLE_DEVICES") for share in devices.shares(3, "auto")] == cards
