"""VOT's newer protocols from end to end: run, resume, score, pack and show."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import trackbench
from builders import trajectories, write, write_images, write_rows
from trackbench.video.files import SNAPSHOT_PX

KEEPER = """
    class T:
        wants_mask = deterministic = True
        def init(self, image, mask): self.mask = mask
        def update(self, image):
            return {"region": self.mask & (image[0, 0, 0] < 4), "confidence": 0.5}
"""
SQUARE, CORNER = "m4,4,12,12,0,144", "m40,20,20,12,0,204,16,4,16"


@pytest.fixture
def two_objects():
    folder = Path("datasets/vots2023/a")
    write_images(folder / "color", range(1, 5), "{:08d}.png")
    write(folder / "groundtruth_cat.txt", f"{SQUARE}\n" * 3 + "1\n")
    write(folder / "groundtruth_dog.txt", f"{CORNER}\n" * 4)


@pytest.mark.parametrize(
    ("experiment", "expected"),
    [
        ("baseline", {"eao": 0.015475765, "accuracy": 0.344991992, "robustness": 0.181015869}),
        ("unsupervised", {"average_overlap": 0.086848914}),
    ],
)
def test_static_gets_the_scores_that_the_toolkit_gives_its_runs(cli, shared, experiment, expected):
    command = f"run --tracker static --dataset vot2020 --in-process --experiment {experiment}"
    row = cli.row(command, "--data", shared / "data")
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("experiment", "metric"), [("anchors", "eao"), ("longterm", "f_score"), ("vots", "quality")]
)
def test_the_demo_runs_under_each_protocol(cli, demo_root, experiment, metric):
    command = f"run --dataset demo --in-process --experiment {experiment} --data {demo_root}"
    still, kcf = (cli.row(command, "--tracker", name)[metric] for name in ("static", "opencv-kcf"))
    assert 0 < still < kcf < 1


def test_only_the_anchor_run_that_is_lost_is_made_again(cli, plugin):
    folder = Path("datasets/vot2020/a")
    write_images(folder / "color", range(1, 5), "{:08d}.png")
    write(folder / "groundtruth.txt", f"{CORNER}\n" * 4)
    write_rows(folder / "anchor.value", [1, 1, 0, -1])
    command = f"run --dataset vot2020 --tracker {plugin(KEEPER)}"
    cli(command, "--jobs", 2)
    runs, before = Path("results/vot2020/T/baseline/a"), trajectories("results/vot2020/T")
    assert before["baseline/a/a_00000003.txt"].split() == ["1", *[CORNER] * 3]
    kept = (runs / "a_00000000.txt").stat().st_mtime_ns
    (runs / "a_00000001.txt").unlink()
    cli(command, "--in-process")
    assert trajectories("results/vot2020/T") == before
    assert (runs / "a_00000000.txt").stat().st_mtime_ns == kept


def test_each_object_is_run_and_the_archive_scores_the_same(cli, plugin, two_objects):
    row = cli.row("run --dataset vots2023 --in-process --tracker", plugin(KEEPER))
    assert (row["quality"], row["nre"]) == pytest.approx(((3 / 4 + 2 / 4) / 2, (1 / 3 + 2 / 4) / 2))
    cli("pack vots2023 --tracker T --out a.zip")
    with zipfile.ZipFile("a.zip") as archive:
        assert {"baseline/a/a_cat_001.bin", "baseline/a/a_dog_001.bin"} < set(archive.namelist())
        manifest = dict(
            line.split(": ", 1) for line in archive.read("manifest.yml").decode().splitlines()
        )
        archive.extractall("results/vots2023/packed")
    assert json.loads(manifest["identifier"]) == "T"
    assert cli.row("score vots2023 --tracker packed")["quality"] == row["quality"]


def test_every_objects_mask_is_drawn(cli, two_objects):
    cli("show vots2023 a --frames 2 --out a.png")
    strip = trackbench.read_image("a.png")
    scale = SNAPSHOT_PX / 64
    places = np.multiply([(10, 10), (24, 50), (36, 50)], scale).astype(int)
    assert (strip[places[:, 0], places[:, 1], 0] > 40).tolist() == [True, True, False]
