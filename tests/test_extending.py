"""The manual's example of a benchmark, a protocol and a metric from another package."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import trackbench
from builders import BOX, write, write_images, write_rows

PAGE = Path(__file__).parents[1] / "docs/architecture.md"


def test_a_package_adds_a_benchmark_that_every_command_takes(cli, monkeypatch):
    write("site/rewind.py", re.search(r"```python\n(.*?)```", PAGE.read_text(), re.S)[1])
    write("site/rewind-1.dist-info/METADATA", "Name: rewind\nVersion: 1\n")
    points = "[trackbench.benchmarks]\nrewind = rewind:REWIND\n"
    write("site/rewind-1.dist-info/entry_points.txt", points)
    monkeypatch.syspath_prepend("site")
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()), prepend=os.pathsep)
    write_rows("datasets/rewind/boxes/a.txt", [(35, 10, 20, 20)] + [BOX] * 3)
    write_images("datasets/rewind/images/a", range(4))

    table = cli("run --tracker static --dataset rewind").stdout
    assert "backward" in table
    assert "Rewind's rules" in table
    stored = np.loadtxt("results/rewind/static/backward/a/a_001.txt", delimiter=",")
    assert stored.tolist() == [list(BOX)] * 4
    assert cli.row("score rewind")["held"] == 0.75
    cli("plot rewind --format svg")
    assert any(Path("plots").rglob("*holding*.svg"))
    cli("report rewind")
    assert "the share of frames with half an overlap" in Path("report.html").read_text()


def test_every_export_is_listed_and_has_a_docstring_with_an_example():
    assert dir(trackbench) == sorted(trackbench.__all__)
    exports = {name: getattr(trackbench, name) for name in trackbench.__all__}
    ours = {
        name: export
        for name, export in exports.items()
        if getattr(export, "__name__", "") == name and export.__module__.startswith("trackbench")
    }
    assert len(ours) > 30
    assert [name for name, export in ours.items() if ">>>" not in (export.__doc__ or "")] == []


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, trackbench.cli; print({'numpy', 'torch', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
