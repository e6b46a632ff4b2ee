"""The archive that VOT's servers take, as `vot pack` makes it."""

import json
import sys
import zipfile
from collections.abc import Iterable
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from trackbench.core.atomic import replacing
from trackbench.core.region_files import Entry, format_binary
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.experiment.experiment import Experiment
from trackbench.store.file_search import run_stem
from trackbench.store.frame_values import format_confidences, format_seconds

STACKS = {
    "vot2020": "vot2020/shortterm",
    "vot2021": "vot2021/shortterm",
    "vot2022": "vot2022/shortterm",
    "vot2022_box": "vot2022/shorttermbox",
    "votrgbt2020": "vot2020/rgbtir",
    **{f"votlt{year}": f"vot{year}/longterm" for year in range(2018, 2023)},
    "vots2024": "vots2024/main",
    "vots2025": "vots2025/main",
    "votst_val": "vots2024/votstval",
}
"""What vot-toolkit calls each benchmark, where that is another name."""


def write_vot_archive(
    out: Path,
    label: str,
    dataset: str,
    runs: Iterable[tuple[Experiment, Sequence, list[Trajectory]]],
) -> None:
    """Write each run as `<experiment>/<sequence>/<run>.bin` with its values, and a manifest."""
    with replacing(out) as draft, zipfile.ZipFile(draft, "w") as archive:
        for experiment, sequence, trajectories in runs:
            for number, run in enumerate(trajectories, start=1):
                name = run_stem(sequence.name, run.start.name or number)
                stem = f"{experiment.name}/{sequence.name}/{name}"
                archive.writestr(f"{stem}.bin", format_binary(_entries(run)))
                if len(run.seconds) == len(run):
                    seconds = np.nan_to_num(run.seconds)
                    archive.writestr(f"{stem}_time.value", format_seconds(seconds))
                if len(run.confidences):
                    text = format_confidences(run.confidences).replace("-inf", "nan")
                    archive.writestr(f"{stem}_confidence.value", text)
        archive.writestr("manifest.yml", _manifest(label, dataset))


def _entries(run: Trajectory) -> list[Entry]:
    masks = run.masks.by_row() if run.masks else {}
    return [
        masks.get(row, region[~np.isnan(region)]) if code == Code.REPORTED else code
        for row, (region, code) in enumerate(zip(run.regions, run.codes.tolist(), strict=True))
    ]


def _manifest(label: str, dataset: str) -> str:
    """Return YAML, of which JSON's values are a part, so that a label stays text."""
    fields = {
        "configuration": {"label": label},
        "identifier": label,
        "platform": sys.platform,
        "python": sys.version,
        "stack": STACKS.get(dataset, dataset),
        "timestamp": f"{datetime.now():%Y-%m-%dT%H-%M-%S.%f}",
        "toolkit": f"trackbench {version('trackbench')}",
    }
    return "".join(f"{key}: {json.dumps(v, ensure_ascii=False)}\n" for key, v in fields.items())
