"""Try a plug-in on a few generated frames, through the code of a real run."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackbench.catalogue import Dataset, open_dataset
from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Floats
from trackbench.core.trajectory import Trajectory
from trackbench.datasets import demo
from trackbench.errors import TrackbenchError
from trackbench.runner.dispatch import Listener
from trackbench.runner.jobs import Launch
from trackbench.runner.placement import Placement
from trackbench.runner.run import run_tracker
from trackbench.store.own import OwnResults

LENGTHS = {"rotation": 9, "blur": 8}
ON_TARGET_OVERLAP = 0.3  # A box that stays put has about 0.7 on the second frame.


@dataclass(frozen=True)
class Finding:
    is_fine: bool
    text: str


def try_tracker(launch: Launch, placement: Placement) -> list[Finding]:
    """What works and what does not, ending at the first fault that stops a run."""
    with tempfile.TemporaryDirectory() as scratch:
        demo.generate(Path(scratch, "demo"), LENGTHS)
        dataset = open_dataset("demo", scratch)
        last = replace(dataset, chosen=dataset.chosen[-1:])
        try:
            runs = _run(launch, placement, dataset, Path(scratch, "both"))
            (alone,) = _run(launch, placement, last, Path(scratch, "alone"))
        except TrackbenchError as error:
            return [Finding(False, str(error))]
        record = OwnResults(Path(scratch, "both"), dataset.experiment("ope")).record()
    watched = dict.fromkeys(Path(path).name for path in (record.files.inputs if record else ()))
    seconds = np.concatenate([run.seconds for run in runs])
    unanswered, updates = sum(run.unanswered for run in runs), len(seconds) - len(runs)
    repeats = np.allclose(runs[-1].regions, alone.regions, atol=0.5)
    return [
        Finding(True, f"loads and runs, at {len(seconds) / seconds.sum():,.1f} FPS"),
        Finding(
            unanswered < updates,
            f"answers {updates - unanswered} of {updates} frames"
            + "; update must return the box" * (unanswered == updates),
        ),
        Finding(True, f"stored results would go stale with a change to {', '.join(watched)}"),
        _second_box(runs[0].regions[1], dataset.sequences[0].boxes[1]),
        Finding(True, "gives the same boxes whether or not another sequence came first")
        if repeats
        else Finding(
            False,
            "gives other boxes when another sequence came first; have init reset all state, and "
            "draw random numbers from the global generators or a `seed` constructor argument",
        ),
    ]


def _run(launch: Launch, placement: Placement, dataset: Dataset, folder: Path) -> list[Trajectory]:
    experiment = dataset.experiment("ope")
    for fault in run_tracker(launch, dataset, experiment, folder, placement, Listener()).values():
        raise TrackbenchError(fault)
    return [OwnResults(folder, experiment).runs(sequence)[0] for sequence in dataset.sequences]


def _second_box(box: Floats, truth: Floats) -> Finding:
    """The target has barely moved by frame 2, so a box far from it is in the wrong format."""
    x, y, a, b = box
    readings = {
        "": box,
        "corners x1, y1, x2, y2": [x, y, a - x, b - y],
        "a centre and a size": [x - a / 2, y - b / 2, a, b],
        "y, x, height, width": [y, x, b, a],
        "fractions of the image": box * np.tile([demo.WIDTH, demo.HEIGHT], 2),
    }
    overlaps = box_overlap(np.array(list(readings.values())), truth[None])
    if overlaps[0] >= ON_TARGET_OVERLAP:
        return Finding(True, f"is on the target in frame 2, with overlap {overlaps[0]:.2f}")
    guess = list(readings)[int(np.argmax(overlaps))] if overlaps.max() >= 0.5 else None
    return Finding(
        False,
        f"returns {box.round(1).tolist()} in frame 2, where the target is {truth.round(1).tolist()}"
        + (f", which looks like {guess}" if guess else "")
        + "; return x, y, width, height in pixels",
    )
