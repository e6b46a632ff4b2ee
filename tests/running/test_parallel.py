import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from builders import BOX, otb_video, trajectories
from trackbench.runner import devices

RANDOM = """
    import os, random, time
    import numpy as np

    class T:
        def __init__(self, seed, device):
            assert device == "cpu"
            self.rng = np.random.default_rng(seed)

        def init(self, image, box):
            self.box = np.array(box)
            with open("order.log", "a") as log:
                print(int(box[2]), os.getpid(), file=log)

        def update(self, image):
            while self.box[2] == 8 and os.path.exists("hang"):
                time.sleep(0.1)
            if self.box[2] == 9 and os.path.exists("kill_dask_worker"):
                os.remove("kill_dask_worker")
                os.kill(os.getppid(), 9)
            return self.box + [random.random(), np.random.rand(), self.rng.random(), 0]
"""
RUN = "run --tracker tracker.py:T --dataset mine --device cpu"
BASELINE = f"{RUN} --experiment baseline --repetitions 4"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(RANDOM)
    for length in (8, 11, 9, 10):
        otb_video(f"s{length}", [(*BOX[:2], length, 20)] * length)


def logged(column):
    return [int(line.split()[column]) for line in Path("order.log").read_text().splitlines()]


def test_jobs_order_and_isolation_do_not_change_the_trajectories(cli):
    cli(BASELINE, "--name", "one")
    cli(BASELINE, "--name", "two", "--jobs", 2)
    cli(BASELINE, "--name", "here", "--in-process")
    cli(BASELINE, "--name", "parts", "--sequences", "s8")
    cli(BASELINE, "--name", "parts")
    one = trajectories("results/mine/one")
    assert len(set(one.values())) == 16
    for label in ("two", "here", "parts"):
        assert trajectories(f"results/mine/{label}") == one


def test_one_worker_takes_the_longest_sequences_first(cli):
    cli(RUN)
    assert logged(0) == [11, 10, 9, 8]
    assert len(set(logged(1)) - {os.getpid()}) == 1


def test_real_time_runs_have_the_machine_to_themselves(cli):
    assert "one at a time" in cli(RUN, "--realtime", "--jobs", 2).stderr
    assert len(set(logged(1))) == 1


def test_workers_share_out_cores_and_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(12))
    shares = devices.shares(3, "auto")
    assert [share["CUDA_VISIBLE_DEVICES"] for share in shares] == ["2", "5", "2"]
    assert {share["OMP_NUM_THREADS"] for share in shares} == {"4"}


def test_dask_workers_on_one_host_take_its_gpus_in_turn(cli, plugin, monkeypatch):
    from distributed import LocalCluster

    tracker = plugin(
        """
        import os, pathlib, time

        class T:
            def init(self, image, box):
                self.box = box
                pathlib.Path("gpu" + os.environ["CUDA_VISIBLE_DEVICES"]).touch()
                for _ in range(600):  # Keep this worker busy until the other has a job too.
                    if len(list(pathlib.Path().glob("gpu*"))) < 2:
                        time.sleep(0.05)

            def update(self, image):
                return self.box
    """,
        file="on_gpu.py",
    )
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        cli(f"run --tracker {tracker} --dataset mine --scheduler", cluster.scheduler_address)
    assert sorted(path.name for path in Path().glob("gpu*")) == ["gpu2", "gpu5"]


def test_a_dask_cluster_gives_the_same_trajectories_even_if_a_worker_is_killed(cli):
    from distributed import LocalCluster

    cli(BASELINE, "--name", "local")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        cli(BASELINE, "--name", "dask", "--scheduler", cluster.scheduler_address)
        Path("kill_dask_worker").touch()
        cli(BASELINE, "--name", "killed", "--scheduler", cluster.scheduler_address)
    assert not Path("kill_dask_worker").exists()
    for label in ("dask", "killed"):
        assert trajectories(f"results/mine/{label}") == trajectories("results/mine/local")


def test_a_lost_scheduler_is_reported_in_a_line_and_a_rerun_carries_on(cli):
    def started(module, *words):
        command = [sys.executable, "-m", module, *words]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        return process

    Path("hang").touch()
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack:
        scheduler = started("dask", "scheduler", "--port", "0", *local)
        address = next(line for line in scheduler.stderr if "Scheduler at:" in line).split()[-1]
        started("dask", "worker", address, "--nthreads", "1", "--no-nanny", *local)
        run = started("trackbench", *RUN.split(), "--jobs", "1", "--scheduler", address)
        next(line for line in run.stderr if line.startswith("[3/4]"))
        scheduler.kill()
        (message,) = run.stderr.read().splitlines()
        assert run.wait() == 1
    assert message.startswith(f"Error: lost the Dask scheduler at {address}")
    Path("hang").unlink()
    assert "results of 3 of 4" in cli(RUN).stderr
