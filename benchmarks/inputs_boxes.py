"""Lay out OTB-100, LaSOT and TNL2K with results as text that both got10k and trackbench read.

python inputs_boxes.py [SHARED]
"""

import sys
import tarfile
from pathlib import Path

import numpy as np
from inputs import link

import trackbench

RANDOM = np.random.default_rng(0)


def save(path: str, boxes: np.ndarray, number: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, boxes, number, ",")


def otb() -> None:
    """Nine trackers' published boxes, with all their digits, as `numpy.savetxt` writes them."""
    link("boxes/datasets/otb100", "reference/datasets/otb100")
    for path in Path("otb-9/results/otb100").glob("*/*.txt"):
        boxes = np.loadtxt(path, delimiter=",")
        save(f"boxes/results/otb100/{path.parent.name}/{path.name}", boxes, "%.18e")


def lasot() -> None:
    """ATOM's published boxes, with commas and without surplus rows."""
    link("boxes/datasets/lasot", "reference/datasets/lasot")
    for sequence in trackbench.open_dataset("lasot", "reference/datasets").sequences:
        text = Path(f"reference/results/lasot/ATOM/{sequence.name}.txt").read_text()
        boxes = np.loadtxt(text.replace(",", " ").splitlines())[: len(sequence)]
        save(f"boxes/results/lasot/ATOM/{sequence.name}.txt", boxes, "%.3f")


def tnl2k(shared: Path) -> None:
    """No results are published, so these are the truth with noise, in got10k's three decimals."""
    with tarfile.open(shared / "more-benchmarks/reference.tar.xz") as archive:
        members = [one for one in archive if "datasets/tnl2k" in one.name]
        archive.extractall("boxes", members, filter="data")
    for sequence in trackbench.open_dataset("tnl2k", "boxes/datasets").sequences:
        name, boxes = sequence.name, sequence.boxes.copy()
        boxes[1:] = np.abs(boxes[1:] + RANDOM.normal(0, 5, boxes[1:].shape))
        save(result := f"boxes/results/tnl2k/noisy/{name}.txt", boxes, "%.3f")
        for copy in range(10):
            link(f"boxes/datasets/tenfold/{name}-{copy}", f"boxes/datasets/tnl2k/{name}")
            link(f"boxes/results/tenfold/noisy/{name}-{copy}.txt", result)


if __name__ == "__main__":
    for shared in map(Path, sys.argv[1:]):
        otb()
        lasot()
        tnl2k(shared)
