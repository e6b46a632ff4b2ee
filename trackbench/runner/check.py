"""Try a plug-in on a few generated frames, through the code of a real run."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackbench.catalogue.dataset import Dataset
from trackbench.catalogue.finding import open_dataset
from trackbench.catalogue.vot_experiments import WITH_MASKS
from trackbench.core.mask_list import MaskList
from trackbench.core.masks import Mask
from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Floats, enclosing_boxes
from trackbench.core.trajectory import Code, Trajectory
from trackbench.datasets import demo
from trackbench.errors import TrackbenchError
from trackbench.plugins.config import TrackerConfig
from trackbench.runner.executors.placement import Placement
from trackbench.runner.listener import Listener
from trackbench.runner.replay import gaps_px
from trackbench.runner.run import RunPlan, run_tracker
from trackbench.store.own import OwnResults

LENGTHS = {"rotation": 9, "blur": 8}
WITH_MASK, WITH_BOX = LENGTHS
SAME_PX = 0.5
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
        dataset = _with_first_mask(open_dataset("demo", scratch))
        both = RunPlan(config, dataset, WITH_MASKS, Path(scratch, "results"), "both", placement)
        last = replace(both, dataset=replace(dataset, chosen=(WITH_BOX,)), label="alone")
        try:
            runs, (alone,) = _run(both), _run(last)
        except TrackbenchError as error:
            return [Finding(False, str(error))]
        record = OwnResults(both.folder, WITH_MASKS).record()
    assert record is not None
    watched = dict.fromkeys(Path(name).name for name in record.files.inputs)
    seconds = np.concatenate([run.seconds for run in runs])
    fps, python = len(seconds) / seconds.sum(), record.about["python"]
    return [
        Finding(True, f"loads and runs, at {fps:,.1f} FPS in Python {python}"),
        _answers(runs),
        Finding(True, f"stored results would go stale with a change to {', '.join(watched)}"),
        _second_box(enclosing_boxes(runs[0].regions)[1], dataset.sequences[0].boxes[1]),
        _forgets(runs[-1], alone),
    ]


def _with_first_mask(dataset: Dataset) -> Dataset:
    """Give one sequence a mask to start from, which a tracker gets if it `wants_mask`."""
    import cv2

    sequence, pixels = dataset.sequences[0], np.zeros((demo.HEIGHT, demo.WIDTH), dtype=np.uint8)
    cv2.fillPoly(pixels, [sequence.truth[0].reshape(-1, 2).round().astype(np.int32)], 1)
    with_mask = replace(sequence, masks=MaskList.of({0: Mask.of_pixels(pixels > 0)}))
    return replace(dataset, listing={**dataset.listing, WITH_MASK: lambda: with_mask})


def _run(plan: RunPlan) -> list[Trajectory]:
    faults = run_tracker(plan, Listener()).faults
    if list(faults) == [WITH_BOX] and faults[WITH_BOX].startswith(f"{WITH_BOX}, frame 1:"):
        raise TrackbenchError(
            f"{faults[WITH_BOX]}\nThis was its second init. It got a box, as it does on every "
            "dataset of boxes, even with wants_mask"
        )
    if faults:
        raise TrackbenchError(next(iter(faults.values())))
    store = OwnResults(plan.folder, WITH_MASKS)
    return [store.runs(sequence)[0] for sequence in plan.dataset.sequences]


def _answers(runs: list[Trajectory]) -> Finding:
    updates = sum(np.count_nonzero(run.codes != Code.INITIALISED) for run in runs)
    answers = updates - sum(run.counters.unanswered for run in runs)
    text = f"answers {answers} of {updates} frames"
    if answers == 0:
        return Finding(False, f"{text}; update must return the box")
    counts = {
        "a mask": sum(np.count_nonzero(run.masks.rows) for run in runs if run.masks),
        "a confidence": sum(np.count_nonzero(~np.isnan(run.confidences)) for run in runs),
    }
    return Finding(True, text + "".join(f", {n} with {what}" for what, n in counts.items() if n))


def _forgets(after_another: Trajectory, alone: Trajectory) -> Finding:
    if gaps_px(after_another, alone).max() <= SAME_PX:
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
