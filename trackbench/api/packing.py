"""Pack one-pass results for an evaluation server or another toolkit."""

from pathlib import Path
from typing import Unpack

from trackbench.api.arguments import Stored, selection_of
from trackbench.errors import TrackbenchError
from trackbench.evaluation.labels import find_labels
from trackbench.store.pack import COPIES, write_files

SUBMISSION = "submission"


def pack(
    dataset: str, label: str | None, style: str, out: Path | None, **stored: Unpack[Stored]
) -> tuple[Path, int]:
    """Write a label's results, or the only label's; return the path and how many sequences."""
    selection = selection_of([label] if label else [], **stored)
    opened = selection.dataset(dataset)
    experiment, benchmark = opened.evaluation("ope").experiment, opened.benchmark
    labels = find_labels(opened, experiment, selection.results, selection.labels)
    if len(labels) != 1:
        names = ", ".join(one.label for one in labels) or f"there is none in {selection.results}"
        raise TrackbenchError(f"choose a label with --tracker: {names}")
    results, sequences = labels[0], opened.sequences
    if style == SUBMISSION:
        packer, out = benchmark.submission, out or Path(f"{opened.name}_{results.label}.zip")
        sequences = [one for one in sequences if one.is_withheld] or sequences
    else:
        packer = {**COPIES, **benchmark.copies}[style]
        out = out or Path(style, opened.name, results.label)
    if out.exists():
        raise TrackbenchError(f"{out} exists; delete it or choose another --out")
    if packer is None:
        raise TrackbenchError(f"{opened.name} has no server; use --style got10k or pysot")

    found = list(results.read(sequences))
    if missing := sorted({one.name for one in sequences} - {one.name for one, _ in found}):
        raise TrackbenchError(
            "\n".join(results.diagnostics.faults)
            or f"{results.folder} has no one-pass results for {len(missing)} of {len(sequences)} "
            f"sequences, such as {missing[0]}; finish the run, or choose some with --sequences"
        )
    files = dict(file for sequence, runs in found for file in packer(sequence, runs))
    write_files(files, out, as_zip=style == SUBMISSION or out.suffix == ".zip")
    return out, len(found)
