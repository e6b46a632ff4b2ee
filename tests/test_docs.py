"""The docs' `console` and `python` blocks work, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from builders import BOX, reset_result, trajectories, vot_video

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python|ini|csv)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def newcomer(demo_root, monkeypatch):
    """What the pages take for granted: an active environment, a video and some VOT results."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copytree(demo_root, "datasets")
    video = cv2.VideoWriter("holiday.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 360))
    for _ in range(3):
        video.write(np.random.default_rng(0).integers(256, size=(360, 640, 3), dtype=np.uint8))
    video.release()
    vot_video("a", [BOX] * 30, images=None)
    reset_result("ECO")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(cli, page, newcomer):
    for language, text in BLOCK.findall(page.read_text()):
        if file := re.match(r"# (\w+\.(?:py|ini|csv))\n", text):
            Path(file[1]).write_text(text)
        elif language == "python":
            exec(text, {"__name__": "__main__"})
        for command in re.findall(r"^\$ trackbench (.*)", text, re.MULTILINE):
            assert cli("", *shlex.split(command)).output


def test_the_dask_recipe_runs(newcomer):
    (recipe,) = re.findall(r"```sh\n(dask .*?)```", (ROOT / "docs/clusters.md").read_text(), re.S)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = recipe.replace("8786", port)
    shell = subprocess.Popen(["sh", "-c", script], start_new_session=True)
    try:
        assert shell.wait(120) == 0
    finally:
        os.killpg(shell.pid, signal.SIGKILL)
    assert len(trajectories("results/demo/opencv-kcf")) == 6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
