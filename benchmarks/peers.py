"""Time trackbench beside got10k and vot-toolkit, as whole processes on the same files.

    python benchmarks/peers.py SHARED [--work build/bench]

SHARED holds `reference.tar.xz` and `data/`. Each peer is installed in an environment of its own.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import cv2
import numpy as np

from trackbench.catalogue import open_dataset
from trackbench.datasets import otb

HERE = Path(__file__).parent.absolute()
TRACKBENCH = [Path(sys.executable).with_name("trackbench")]
PEERS = {
    "got10k": ["got10k==0.1.3", "six", "numpy==1.23.5"],
    "vot": ["vot-toolkit==0.9.0", "attributee==0.1.9"],
    "vot-resets": ["vot-toolkit==0.7.4", "attributee==0.1.9"],  # the last that runs resets
}
OTB_LABELS = ["ATOM", "CCOT", "CFNet", "DSST", "DaSiamRPN", "KCF", "MDNet", "SiamFC", "Staple"]
VOT_LABELS = ["ECO", "SiamFC", "SiamRPN", "SiamVGG", "Staple"]
STACK = """
title: baseline
experiments:
  baseline:
    type: supervised
    repetitions: 3
    skip_initialize: 5
    analyses:
      - {type: supervised_average_ar, sensitivity: 30}
      - {type: supervised_eao_score, low: 100, high: 356}
"""


def execute(command):
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{command} failed:\n{run.stdout[-2000:]}{run.stderr[-2000:]}")


def peer(name, work):
    python = work / "environments" / name / "bin" / "python"
    if not python.exists():
        execute([sys.executable, "-m", "venv", python.parents[1]])
        execute([python, "-m", "pip", "install", *PEERS[name]])
    return [python, HERE / f"peer_{name.partition('-')[0]}.py"]


def workspace(folder, trackers):
    """What vot-toolkit needs around its `sequences` and `results`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "stack.yaml").write_text(STACK)
    (folder / "config.yaml").write_text("registry: [./trackers.ini]\nstack: stack.yaml\n")
    entry = f"protocol = traxpython\ncommand = exec(open({str(HERE / 'reader.py')!r}).read())\n"
    (folder / "trackers.ini").write_text("".join(f"[{name}]\n{entry}" for name in trackers))


def score_otb(shared, work, scratch):
    data, results = work / "reference/datasets", work / "reference/results"
    for label in OTB_LABELS:  # The same text files for both sides.
        copy = ["--style", "got10k", "--out", scratch / "otb100" / label, "--tracker", label]
        execute([*TRACKBENCH, "pack", "otb100", "--data", data, "--results", results, *copy])
    (scratch / "OTB2015").symlink_to(scratch / "otb100")
    for video in (data / "otb100").iterdir():  # got10k counts frames even to score.
        folder = shutil.copytree(video, scratch / "frames" / video.name) / "img"
        folder.mkdir()
        rows = max(len(path.read_text().splitlines()) for path in video.glob("*.txt"))
        for number in range(770 if video.name == "David" else rows):
            (folder / f"{number:04d}.jpg").touch()
    return (
        [*TRACKBENCH, "score", "otb100", "--data", data, "--results", scratch],
        [*peer("got10k", work), "score", scratch / "frames", scratch, *OTB_LABELS],
        [],
    )


def score_vot(shared, work, scratch):
    data, results = work / "reference/datasets", work / "reference/results"
    workspace(scratch, VOT_LABELS)
    (scratch / "results").symlink_to(results / "vot2017")
    shutil.copytree(data / "vot2017", scratch / "sequences")
    for sequence in open_dataset("vot2017", data).sequences:  # It insists on frames.
        folder = scratch / "sequences" / sequence.name / "color"
        folder.mkdir()
        cv2.imwrite(str(folder / "00000001.jpg"), np.zeros(sequence.size[::-1], dtype=np.uint8))
        for number in range(2, len(sequence) + 1):
            (folder / f"{number:08d}.jpg").symlink_to("00000001.jpg")
    labels = [f"--tracker={label}" for label in VOT_LABELS]
    return (
        [*TRACKBENCH, "score", "vot2017", "--data", data, "--results", results, *labels],
        [*peer("vot", work), "analysis", "--workspace", scratch, "--format", "json", *VOT_LABELS],
        [scratch / "cache", scratch / "analysis"],
    )


def run_otb(shared, work, scratch):
    """The real videos, each repeated nine times under a name that neither toolkit treats apart."""
    plain = (name for name, facts in otb.targets().items() if not facts.images and name.isalpha())
    for sequence, name in zip(
        open_dataset("otb100", shared / "data").sequences, plain, strict=False
    ):
        folder = scratch / "otb100" / name / "img"
        folder.mkdir(parents=True)
        for number, image in enumerate(sequence.frames.files(len(sequence)) * 9, start=1):
            (folder / f"{number:04d}.jpg").symlink_to(sequence.frames.path / image)
        boxes = np.tile(sequence.boxes, (9, 1))
        np.savetxt(
            folder.parent / "groundtruth_rect.txt", boxes + np.array([1, 1, 0, 0]), "%d", ","
        )
    return (
        _run("otb100", scratch, scratch / "results"),
        [*peer("got10k", work), "run", scratch / "otb100", scratch / "results"],
        [scratch / "results"],
    )


def run_vot(shared, work, scratch):
    workspace(scratch, ["Reader"])
    shutil.copytree(shared / "data/vot2017", scratch / "sequences")
    return (
        _run("vot2017", shared / "data", scratch / "results"),
        [*peer("vot-resets", work), "evaluate", "--workspace", scratch, "Reader"],
        [scratch / "results"],
    )


def show_help(shared, work, scratch):
    return [*TRACKBENCH, "--help"], [*peer("vot", work), "--help"], []


def _run(dataset, data, results):
    tracker = f"--tracker={HERE / 'reader.py'}:Reader"
    return [*TRACKBENCH, "run", tracker, "--dataset", dataset, "--data", data, "--results", results]


def seconds(command, leftovers):
    for folder in leftovers:
        shutil.rmtree(folder, ignore_errors=True)
    started = time.perf_counter()
    execute(command)
    return time.perf_counter() - started


JOBS = {
    "Score 9 trackers on OTB-100 (got10k)": score_otb,
    "Score 5 trackers on VOT2017, with EAO (vot-toolkit 0.9.0)": score_vot,
    "Run a pixel reader on 30,000 OTB frames (got10k)": run_otb,
    "Run it under resets on 5 VOT2017 sequences, 3 times (vot-toolkit 0.7.4)": run_vot,
    "`--help` (vot-toolkit 0.9.0)": show_help,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/bench"))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    shared, work = arguments.shared.resolve(), arguments.work.resolve()
    with tarfile.open(shared / "reference.tar.xz") as archive:
        archive.extractall(work / "reference", filter="data")
    print("| Job (peer) | trackbench | Peer | Ratio |\n| --- | --: | --: | --: |")
    for title, prepare in JOBS.items():
        scratch = work / prepare.__name__
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        *commands, leftovers = prepare(shared, work, scratch)
        rounds = [[seconds(one, leftovers) for one in commands] for _ in range(arguments.rounds)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {title} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
