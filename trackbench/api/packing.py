"""Pack results for an evaluation server or another toolkit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

from trackbench.api.arguments import Stored, selection_of
from trackbench.catalogue.dataset import Dataset
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.labels import LabelResults, find_labels
from trackbench.evaluation.selection import Selection
from trackbench.experiment.experiment import Experiment
from trackbench.store.pack import COPIES, write_files
from trackbench.store.vot_archive import write_vot_archive

SUBMISSION = "submission"


def pack(
    dataset: str, label: str | None, style: str, out: Path | None, **stored: Unpack[Stored]
) -> tuple[Path, int]:
    """Write a label's results, or the only label's; return the path and how many sequences."""
    selection = selection_of([label] if label else [], **stored)
    opened = selection.dataset(dataset)
    benchmark, sequences = opened.benchmark, opened.sequences
    is_for_vot = style == SUBMISSION and bool(benchmark.archive)
    names = benchmark.archive if is_for_vot else ("ope",)
    results = [_only_label(selection, opened, opened.evaluation(one).experiment) for one in names]
    label = results[0].label
    if style == SUBMISSION:
        packer, out = benchmark.submission, out or Path(f"{opened.name}_{label}.zip")
    else:
        packer = {**COPIES, **benchmark.copies}[style]
        out = out or Path(style, opened.name, label)
    if out.exists():
        raise TrackbenchError(f"{out} exists; delete it or choose another --out")

    if is_for_vot:
        runs = ((one.experiment, *found) for one in results for found in _every(one, sequences))
        write_vot_archive(out, label, opened.like or opened.name, runs)
        return out, len(sequences)
    if packer is None:
        raise TrackbenchError(f"{opened.name} has no server; use --style got10k or pysot")
    if style == SUBMISSION:
        sequences = [one for one in sequences if one.is_withheld] or sequences
    files = dict(file for found in _every(results[0], sequences) for file in packer(*found))
    write_files(files, out, as_zip=style == SUBMISSION or out.suffix == ".zip")
    return out, len(sequences)


def _only_label(selection: Selection, dataset: Dataset, experiment: Experiment) -> LabelResults:
    labels = find_labels(dataset, experiment, selection.results, selection.labels)
    if len(labels) != 1:
        names = ", ".join(one.label for one in labels) or f"there is none in {selection.results}"
        raise TrackbenchError(f"choose a label with --tracker: {names}")
    return labels[0]


def _every(
    results: LabelResults, sequences: list[Sequence]
) -> Iterator[tuple[Sequence, list[Trajectory]]]:
    """Yield each sequence with its runs, and refuse at the end if any has none."""
    missing = {one.name for one in sequences}
    for sequence, runs in results.read(sequences):
        missing.remove(sequence.name)
        yield sequence, runs
    if missing:
        raise TrackbenchError(
            "\n".join(results.diagnostics.faults)
            or f"{results.folder} has no {results.experiment.name} results for {len(missing)} of "
            f"{len(sequences)} sequences, such as {min(missing)}; finish the run, or choose some "
            "with --sequences"
        )
