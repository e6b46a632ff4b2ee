"""Lay out the files that the jobs read, in the current folder, as each toolkit wants them.

    python inputs.py [SHARED]

The small inputs are generated. The large ones need SHARED, the folder of real data. Each input is a
folder with `datasets` and `results` in it, and whatever a peer needs beside them.
"""

import shutil
import subprocess
import sys
import tarfile
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import peers

import trackbench
from trackbench.cli import main as command_line
from trackbench.datasets import otb

READER = Path(__file__).with_name("reader.py").absolute()
STACK = """
title: baseline
experiments:
  baseline:
    type: supervised
    repetitions: 3
    skip_initialize: 5
    analyses:
      - {{type: supervised_average_ar, sensitivity: 30}}
      - {{type: supervised_eao_score, low: {}, high: {}}}
"""
OTB_NINE = ["ATOM", "CCOT", "CFNet", "DSST", "DaSiamRPN", "KCF", "MDNet", "SiamFC", "Staple"]
VOT_FIVE = ["ECO", "SiamFC", "SiamRPN", "SiamVGG", "Staple"]


def link(path: str | Path, target: str | Path) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).symlink_to(Path(target).absolute())


def run_earlier(tracker: str, dataset: str, folder: str, *options: str) -> None:
    """Store results with the earlier release, since it cannot read today's."""
    python = peers.earlier_release()
    command = ["env", "-u", "PYTHONPATH", python, python.with_name("trackbench"), "run"]
    command += ["--tracker", tracker, "--dataset", dataset, "--data", "datasets", *options]
    subprocess.run(command, cwd=folder, check=True)


def as_otb(name: str, data: Path, out: Path, repeats: int) -> None:
    """Each video repeated, in OTB's layout and under a name that neither toolkit treats apart."""
    plain = (one for one, facts in otb.targets().items() if not facts.images and one.isalpha())
    for sequence, video in zip(trackbench.open_dataset(name, data).sequences, plain, strict=False):
        folder = out / "datasets/otb100" / video
        for number, image in enumerate(sequence.frames.files(len(sequence)) * repeats, start=1):
            link(folder / "img" / f"{number:04d}.jpg", sequence.frames.path / image)
        boxes = np.tile(sequence.boxes, (repeats, 1)) + np.array([1, 1, 0, 0])
        np.savetxt(folder / "groundtruth_rect.txt", boxes, "%d", ",")


def as_workspace(
    folder: Path, sequences: Path, labels: list[str], interval: tuple[int, int] = (100, 356)
) -> None:
    """A copy of the sequences, and what vot-toolkit needs around them."""
    shutil.copytree(sequences, folder / "sequences", symlinks=True)
    (folder / "stack.yaml").write_text(STACK.format(*interval))
    (folder / "config.yaml").write_text("registry: [./trackers.ini]\nstack: stack.yaml\n")
    entry = f"protocol = traxpython\ncommand = exec(open({str(READER)!r}).read())\n"
    (folder / "trackers.ini").write_text("".join(f"[{label}]\n{entry}" for label in labels))


def small() -> None:
    """The demo's 252 frames, as OTB and as VOT, with two trackers' results."""
    labels, demo = ["static", "opencv-kcf"], Path("demo")
    as_otb("demo", demo / "datasets", Path("small-otb"), repeats=1)
    for label in labels:
        run_earlier(label, "otb100", "small-otb")
        run_earlier(label, "demo", "demo", "--experiment", "baseline")
    scores = trackbench.score(
        "demo", experiment="baseline", data="demo/datasets", results="demo/results"
    )
    link("small-otb/results/OTB2015", "small-otb/results/otb100")
    interval = scores.eao_low[0], scores.eao_high[0]
    as_workspace(demo / "scoring", demo / "datasets/demo", labels, interval)
    link("demo/scoring/results", "demo/results/demo")
    as_workspace(demo / "running", demo / "datasets/demo", ["Reader"])


def real_frames(data: Path) -> None:
    as_otb("otb100", data, Path("long-otb"), repeats=9)
    link("real/datasets", data)
    run_earlier("static", "otb100", "real")
    as_workspace(Path("real/running"), data / "vot2017", ["Reader"])


def otb_results() -> None:
    """The published results as text for both sides. got10k counts frames even to score."""
    for source in Path("reference/results/otb100").iterdir():
        copy = f"otb-11/results/otb100/{source.name}"
        words = "pack otb100 --data reference/datasets --results reference/results --style got10k"
        command_line(
            [*words.split(), "--tracker", source.name, "--out", copy], standalone_mode=False
        )
        if source.name in OTB_NINE:
            link(f"otb-9/results/otb100/{source.name}", copy)
    for video in Path("reference/datasets/otb100").iterdir():
        folder = shutil.copytree(video, Path("otb-11/datasets/otb100", video.name)) / "img"
        folder.mkdir()
        rows = max(len(path.read_text().splitlines()) for path in video.glob("*.txt"))
        for number in range(770 if video.name == "David" else rows):
            (folder / f"{number:04d}.jpg").touch()
    link("otb-9/datasets", "otb-11/datasets")
    for folder in ("otb-9", "otb-11"):
        link(f"{folder}/results/OTB2015", f"{folder}/results/otb100")


def vot_results() -> None:
    """The five trackers' results, under up to 100 labels. vot-toolkit insists on frames."""
    for count in (5, 100):
        link(f"vot-{count}/datasets", "reference/datasets")
        for number, label in zip(range(count), cycle(VOT_FIVE)):
            source = f"reference/results/vot2017/{label}"
            link(f"vot-{count}/results/vot2017/{label}-{number}", source)
    labels = [path.name for path in Path("vot-5/results/vot2017").iterdir()]
    as_workspace(Path("vot-5/scoring"), Path("reference/datasets/vot2017"), labels)
    link("vot-5/scoring/results", "vot-5/results/vot2017")
    for sequence in trackbench.open_dataset("vot2017", "reference/datasets").sequences:
        folder = Path("vot-5/scoring/sequences", sequence.name, "color")
        folder.mkdir()
        cv2.imwrite(str(folder / "00000001.jpg"), np.zeros(sequence.size[::-1], dtype=np.uint8))
        for number in range(2, len(sequence) + 1):
            (folder / f"{number:08d}.jpg").symlink_to("00000001.jpg")


def lasot_quarter() -> None:
    source, folder = Path("reference/datasets/lasot"), Path("lasot-quarter/datasets/lasot")
    names = (source / "testing_set.txt").read_text().split()[::4]
    for video in (Path(name.partition("-")[0], name) for name in names):
        shutil.copytree(source / video, folder / video)
    (folder / "testing_set.txt").write_text("\n".join(names))
    link("lasot-quarter/results", "reference/results")


if __name__ == "__main__":
    small()
    for shared in map(Path, sys.argv[1:]):
        with tarfile.open(shared / "reference.tar.xz") as archive:
            archive.extractall("reference", filter="data")
        real_frames(shared / "data")
        otb_results()
        vot_results()
        lasot_quarter()
