"""Try a plug-in on a few generated frames, through the code of a real run."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackbench.catalogue.experiments import OPE
from trackbench.catalogue.finding import open_dataset
from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Floats
from trackbench.core.trajectory import Trajectory
from trackbench.datasets import demo
from trackbench.errors import TrackbenchError
from trackbench.plugins.config import TrackerConfig
from trackbench.runner.executors.placement import Placement
from trackbench.runner.listener import Listener
from trackbench.runner.run import RunPlan, run_tracker
from trackbench.store.own import OwnResults

LENGTHS = {"rotation": 9, "blur": 8}
ON_TARGET_OVERLAP = 0.3  # A box that stays put has about 0.7 on the second frame.


@dataclass(frozen=True)
class Finding:
    """One thing that works, or does not."""

    is_fine: bool
    text: str


def try_tracker(config: TrackerConfig, placement: Placement) -> list[Finding]:
    """Say what works and what does not, ending at the first fault that stops a run."""
    with tempfile.TemporaryDirectory() as scratch:
        demo.generate(Path(scratch, "demo"), LENGTHS)
        dataset = open_dataset("demo", scratch)
        both = RunPlan(config, dataset, OPE, Path(scratch, "results"), "both", placement)
        last = replace(both, dataset=replace(dataset, chosen=dataset.chosen[-1:]), label="alone")
        try:
            runs, (alone,) = _run(both), _run(last)
        except TrackbenchError as error:
            return [Finding(False, str(error))]
        record = OwnResults(both.folder, OPE).record()
    assert record is not None
    watched = dict.fromkeys(Path(name).name for name in record.files.inputs)
    seconds = np.concatenate([run.seconds for run in runs])
    fps, python = len(seconds) / seconds.sum(), record.about["python"]
    return [
        Finding(True, f"loads and runs, at {fps:,.1f} FPS in Python {python}"),
        _answers(sum(run.counters.unanswered for run in runs), len(seconds) - len(runs)),
        Finding(True, f"stored results would go stale with a change to {', '.join(watched)}"),
        _second_box(runs[0].regions[1], dataset.sequences[0].boxes[1]),
        _forgets(runs[-1], alone),
    ]


def _run(plan: RunPlan) -> list[Trajectory]:
    for fault in run_tracker(plan, Listener()).faults.values():
        raise TrackbenchError(fault)
    store = OwnResults(plan.folder, OPE)
    return [store.runs(sequence)[0] for sequence in plan.dataset.sequences]


def _answers(unanswered: int, updates: int) -> Finding:
    text = f"answers {updates - unanswered} of {updates} frames"
    if unanswered == updates:
        return Finding(False, f"{text}; update must return the box")
    return Finding(True, text)


def _forgets(after_another: Trajectory, alone: Trajectory) -> Finding:
    if np.allclose(after_another.regions, alone.regions, atol=0.5):
        return Finding(True, "gives the same boxes whether or not another sequence came first")
    return Finding(
        False,
        "gives other boxes when another sequence came first; have init reset all state, and "
        "draw random numbers from the global generators or a `seed` constructor argument",
    )


def _second_box(box: Floats, truth: Floats) -> Finding:
    """Recognise a box in the wrong format, since the target has barely moved by frame 2."""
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
