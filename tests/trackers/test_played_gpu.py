"""The tests of the GPU's code pass on a played GPU, in a process of their own."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.skipif(sys.platform != "linux", reason="the played GPU needs torch's libc10.so")
def test_every_tracker_and_trainer_runs_on_a_played_gpu():
    options = ["-p", "played_cuda", "-o", f"pythonpath='{HERE}' '{HERE.parent}'"]
    command = [sys.executable, "-m", "pytest", *options, HERE / "test_gpu.py"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "needs a CUDA GPU" not in result.stdout
