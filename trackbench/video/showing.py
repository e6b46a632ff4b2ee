"""Draw stored results and the truth on one of a dataset's sequences."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from trackbench.catalogue import Dataset
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.report.overlay import TRUTH, as_drawn
from trackbench.report.selection import Selection
from trackbench.report.styles import stored_styles
from trackbench.runner.jobs import Launch
from trackbench.store.labels import find_labels
from trackbench.video import files
from trackbench.video.scene import Layer, Scene
from trackbench.video.score_maps import run_with_maps

MOST_SNAPSHOTS = 60


@dataclass
class Shown:
    """The file that was written, results that could not be used, and what else to know."""

    path: Path
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def show(
    selection: Selection,
    name: str,
    sequence_name: str,
    out: Path | None,
    numbers: Iterable[int] | None,
    live: list[Launch],
    fps: float | None,
) -> Shown:
    """`numbers` count frames from 1. The `live` trackers are run now, for their score maps."""
    dataset = replace(selection, sequences=[sequence_name]).dataset(name)
    if len(dataset.chosen) > 1:
        raise TrackbenchError(f"{sequence_name} has two targets: {' and '.join(dataset.chosen)}")
    (sequence,) = dataset.sequences
    suffix = files.VIDEO_SUFFIX if numbers is None else ".png"
    shown = Shown(out or Path(f"{dataset.name}_{sequence.name}{suffix}"))
    is_video = shown.path.suffix.lower() == files.VIDEO_SUFFIX
    if not is_video and shown.path.suffix.lower() not in files.STRIP_SUFFIXES:
        raise TrackbenchError(
            f"{out} must end in .mp4 for a video, or .png, .jpg or .pdf for a strip"
        )
    files.check_destination(shown.path, sequence.frames)
    fps = files.frame_rate(sequence.frames, fps)
    sequence.check_frames()
    frames = _frames(numbers, len(sequence), is_video)

    styles = stored_styles(selection.results, [launch.spec.label for launch in live])
    runs = _stored_runs(selection, dataset, shown)
    truth = Trajectory(sequence.truth, np.full(len(sequence), Code.REPORTED, dtype=np.int8))
    layers = {label: Layer(label, styles[label], run) for label, run in runs.items()}
    experiment = dataset.experiment(selection.experiment)
    # Later frames cannot change earlier ones, but TRE spreads its starts over the whole length.
    needed = sequence if experiment.name == "tre" else sequence.head(max(frames[-1], 1) + 1)
    for launch in live:  # Each stands in for a stored run of its name, to match its own maps.
        label = launch.spec.label
        run, maps = run_with_maps(launch, needed, experiment, frames)
        drawn = as_drawn(run, needed, experiment)
        layers[label] = Layer(f"{label} (run now)", styles[label], drawn, maps)
    if not layers:
        shown.notes.append(f"there are no {experiment.name} results on {sequence.name} to draw")
    scene = Scene(sequence, [Layer("Truth", TRUTH, truth), *layers.values()])
    if is_video:
        files.write_video(scene, frames, shown.path, fps)
    else:
        files.write_strip(scene, frames, shown.path)
    return shown


def _frames(numbers: Iterable[int] | None, length: int, is_video: bool) -> list[int]:
    """Counted from zero. By default a video has all, and a strip one row that is evenly spread."""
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


def _stored_runs(selection: Selection, dataset: Dataset, shown: Shown) -> dict[str, Trajectory]:
    """Each label's first run, as it is scored."""
    experiment, runs = dataset.experiment(selection.experiment), {}
    for stored in find_labels(dataset, experiment, selection.results, selection.labels):
        label = stored.folder.name
        try:
            for sequence, (run, *_) in list(stored.read(dataset.sequences)):
                runs[label] = as_drawn(run, sequence, experiment)
        except TrackbenchError as error:
            stored.faults.append(str(error))
        if selection.labels and label not in runs and not stored.faults:
            raise TrackbenchError(
                f"{label} has no {experiment.name} results on {dataset.chosen[0]}"
            )
        shown.faults += stored.faults
    return runs
