"""Draw stored results and the truth on one of a dataset's sequences."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.catalogue.benchmark import Evaluation
from trackbench.catalogue.dataset import Dataset
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.labels import find_labels
from trackbench.evaluation.selection import Selection
from trackbench.experiment.job import Job
from trackbench.plugins.config import TrackerConfig
from trackbench.report.overlay import TRUTH, as_drawn
from trackbench.report.styles import stored_styles
from trackbench.runner.executors.placement import Placement, open_executors
from trackbench.video import files
from trackbench.video.scene import Layer, Scene

MOST_SNAPSHOTS = 60


def show_sequence(
    selection: Selection,
    name: str,
    sequence_name: str,
    out: Path | None,
    numbers: Iterable[int] | None,
    live: list[TrackerConfig],
    fps: float | None,
) -> tuple[Path, Diagnostics]:
    """Write a video or a strip, and return its path.

    `numbers` count frames from 1. The `live` trackers are run now, for their score maps.
    """
    dataset = replace(selection, sequences=[sequence_name]).dataset(name)
    if len(dataset.chosen) > 1:
        raise TrackbenchError(f"{sequence_name} has two targets: {' and '.join(dataset.chosen)}")
    (sequence,) = dataset.sequences
    suffix = files.VIDEO_SUFFIX if numbers is None else ".png"
    out = out or Path(f"{dataset.name}_{sequence.name}{suffix}")
    is_video = out.suffix.lower() == files.VIDEO_SUFFIX
    if not is_video and out.suffix.lower() not in files.STRIP_SUFFIXES:
        raise TrackbenchError(
            f"{out} must end in .mp4 for a video, or .png, .jpg or .pdf for a strip"
        )
    files.check_destination(out, sequence.frames)
    fps = files.frame_rate(sequence.frames, fps)
    sequence.check_frames()
    frames = _frames(numbers, len(sequence), is_video)

    evaluation, diagnostics = dataset.evaluation(selection.experiment), Diagnostics()
    runs = _stored_runs(selection, dataset, evaluation, diagnostics)
    styles = stored_styles(selection.results, [*runs, *(config.label for config in live)])
    layers = {label: Layer(label, styles[label], own) for label, own in runs.items()}
    for config in live:  # Each stands in for a stored run of its name, to match its own maps.
        run, maps = _run_with_maps(config, sequence, evaluation, frames)
        caption = f"{config.label} (run now)"
        layers[config.label] = Layer(caption, styles[config.label], [run], maps)
    if not layers:
        experiment = evaluation.experiment.name
        diagnostics.notes.append(f"there are no {experiment} results on {sequence.name} to draw")
    targets = [sequence.with_target(target) for target in sequence.objects] or [sequence]
    truths = [replace(Trajectory.of_regions(one.truth), masks=one.masks) for one in targets]
    scene = Scene(sequence, [Layer("Truth", TRUTH, truths), *layers.values()])
    if is_video:
        files.write_video(scene, frames, out, fps)
    else:
        files.write_strip(scene, frames, out)
    return out, diagnostics


def _frames(numbers: Iterable[int] | None, length: int, is_video: bool) -> list[int]:
    """Return the frames to draw, from zero. By default a video has all, and a strip one row."""
    if numbers is None:
        count = length if is_video else min(length, files.SNAPSHOTS_PER_ROW)
        return [round(frame) for frame in np.linspace(0, length - 1, count).tolist()]
    frames = set()
    for number in numbers:
        if not 1 <= number <= length:
            raise TrackbenchError(f"there is no frame {number}; they go from 1 to {length}")
        frames.add(number - 1)
    if not frames or (len(frames) > MOST_SNAPSHOTS and not is_video):
        raise TrackbenchError(
            f"a strip has 1 to {MOST_SNAPSHOTS} frames, not {len(frames)}; for more, write an .mp4"
        )
    return sorted(frames)


def _stored_runs(
    selection: Selection, dataset: Dataset, evaluation: Evaluation, diagnostics: Diagnostics
) -> dict[str, list[Trajectory]]:
    """Return each label's first run on each target, as it is scored."""
    experiment, runs = evaluation.experiment, {}
    for stored in find_labels(dataset, experiment, selection.results, selection.labels):
        faults = stored.diagnostics.faults
        try:
            for sequence, found in list(stored.read(dataset.sequences)):
                firsts = found if experiment.follows_objects else found[:1]
                runs[stored.label] = [as_drawn(run, sequence, evaluation.scorer) for run in firsts]
        except TrackbenchError as error:
            faults.append(str(error))
        if selection.labels and stored.label not in runs and not faults:
            raise TrackbenchError(
                f"{stored.label} has no {experiment.name} results on {dataset.chosen[0]}"
            )
        diagnostics.faults += faults
    return runs


def _run_with_maps(
    config: TrackerConfig, sequence: Sequence, evaluation: Evaluation, frames: list[int]
) -> tuple[Trajectory, dict[int, Image]]:
    """Make a first run as far as the last of the frames, and return it with their score maps."""
    job = Job(sequence, evaluation.experiment, map_frames=frozenset(frames))
    steps = [step for step, frame in enumerate(job.frames) if frame in job.map_frames]
    job = replace(job, most_frames=max([1, *steps]) + 1)
    with open_executors(config, Placement(in_process=True)) as (executor,):
        outcome = executor.run([job])
    if not outcome.score_maps and any(steps):
        raise TrackerError(
            f"{config.label} showed no score maps; a tracker offers them in its attribute "
            "score_maps after each update"
        )
    return as_drawn(outcome.trajectories[0], sequence, evaluation.scorer), outcome.score_maps
