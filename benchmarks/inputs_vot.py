"""Lay out the inputs of `jobs_vot.py`, by repeating the reference sequences under new names."""

import shutil
import sys
import tarfile
from pathlib import Path

from inputs import as_workspace, link

ANCHORS = """
title: anchors
experiments:
  baseline:
    type: multistart
    analyses:
      - {type: multistart_eao_score, low: 115, high: 755}
      - {type: multistart_average_ar}
"""
LONG_TERM = """
title: long-term
experiments:
  longterm:
    type: unsupervised
    repetitions: 1
    analyses:
      - {type: average_tpr}
"""


def repeat_sequences(source: Path, out: Path, repeats: int) -> None:
    names = [f"{folder.name}-{n}" for folder in sorted(source.glob("*/")) for n in range(repeats)]
    for name in names:
        original = name.rpartition("-")[0]
        shutil.copytree(source / original, out / name, copy_function=shutil.copyfile)
        stated = out / name / "sequence"
        stated.write_text(stated.read_text().replace(f"name={original}", f"name={name}"))
    (out / "list.txt").write_text("".join(f"{name}\n" for name in names))


def repeat_runs(source: Path, out: Path, repeats: int) -> None:
    for path in source.glob("*/*"):
        original = path.parent.name
        for name in (f"{original}-{number}" for number in range(repeats)):
            link(out / name / path.name.replace(original, name, 1), path)


def to_score(folder: Path, name: str, runs: Path, repeats: int, trackers: int, stack: str) -> None:
    sequences, labels = folder / "datasets" / name, [f"T{n}" for n in range(trackers)]
    repeat_sequences(Path("modern/datasets", name), sequences, repeats)
    for label in labels:
        repeat_runs(runs, folder / "results" / name / label / runs.name, repeats)
    as_workspace(folder / "scoring", sequences, labels)
    (folder / "scoring/stack.yaml").write_text(stack)
    link(folder / "scoring/results", folder / "results" / name)


def to_run(folder: Path, source: Path) -> None:
    repeat_sequences(source, folder / "datasets/vot2020", repeats=10)
    as_workspace(folder / "running", folder / "datasets/vot2020", ["Reader"])
    (folder / "running/stack.yaml").write_text(ANCHORS)


if __name__ == "__main__":
    for shared in map(Path, sys.argv[1:]):
        with tarfile.open(shared / "modern-vot/reference.tar.xz") as archive:
            archive.extractall("modern", filter="data")
        masks = Path("modern/results/vot2020/SeededMask/baseline")
        boxes = Path("modern/results/votlt2019/RLT_DiMP/longterm")
        to_score(Path("anchors"), "vot2020", masks, 10, 5, ANCHORS)
        to_score(Path("anchors-1"), "vot2020", masks, 10, 1, ANCHORS)
        to_score(Path("long-term"), "votlt2019", boxes, 4, 1, LONG_TERM)
        to_run(Path("anchor-frames"), shared / "data/vot2020")
