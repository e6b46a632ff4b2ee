"""The layouts of the benchmarks that need no reader of their own."""

from dataclasses import replace
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_rows
from trackbench.datasets.folders import FolderReader, all_of, file_of, first_of
from trackbench.datasets.lasot import ABSENCES
from trackbench.datasets.listing import Reader
from trackbench.errors import TrackbenchError


def _from_first_image(sequence: Sequence, folder: Path) -> Sequence:
    """Start a sequence of TC128 on the image that its file `first,last` names."""
    path = file_of(folder, "{name}/*_frames.txt", sequence.name)
    if not path.is_file():
        return sequence
    numbers = read_rows(path).values.ravel().tolist()
    if len(numbers) != 2 or not all(number.is_integer() for number in numbers):
        raise TrackbenchError(f"{path} must hold two numbers, of the first image and the last")
    frames = ImageFolder(sequence.frames.path, int(numbers[0]), is_excerpt=True)
    return replace(sequence, frames=frames)


def _in_either_case(reader: FolderReader) -> Reader:
    return all_of(reader, replace(reader, truth="{name}/Groundtruth.txt"))


_tnl2k = FolderReader(frames=("{name}/imgs", "{name}/img"), sentences=("{name}/language.txt",))
TNL2K = first_of(
    _tnl2k,
    replace(_tnl2k, parts=("*[Tt]est*",)),  # The training subset may lie beside it.
    FolderReader(
        "gt_rect/{name}.txt", "{name}/imgs", parts=("annos", ""), sentences=("language/{name}.txt",)
    ),
)

_vasttrack = FolderReader(
    frames="{name}/imgs", parts=("", "*"), origin=1, sentences=("{name}/nlp.txt",)
)
VASTTRACK = first_of(
    _in_either_case(_vasttrack),
    _in_either_case(replace(_vasttrack, parts=("*/*",))),  # Each zip file in a folder of its own.
    FolderReader("annos/{name}.txt", "{name}/imgs", origin=1),
)

TC128 = FolderReader(
    "{name}/*_gt.txt", "{name}/img", origin=1, may_be_one_sequence=True, refine=_from_first_image
)

DTB70 = first_of(
    FolderReader("{name}/groundtruth_rect.txt", "{name}/img", origin=1),
    FolderReader("anno/{name}.txt", "{name}/img", parts=("", "experiments"), origin=1),
)

_uavdt = FolderReader(
    truth="anno/{name}_gt.txt",
    frames=("../UAV-benchmark-S/{name}", "UAV-benchmark-S/{name}", "sequences/{name}"),
    parts=("UAV-benchmark-SOT_v1.0", ""),
    origin=1,
    attributes="anno/att/{name}_att.txt",
    attribute_names=("BC", "CM", "OM", "SO", "IV", "OB", "SV", "LT", "LO"),
)
UAVDT = first_of(
    _uavdt,
    replace(_uavdt, truth="annotations/{name}_gt.txt", attributes="annotations/att/{name}_att.txt"),
)

_visdrone = FolderReader(
    truth="annotations/{name}.txt",
    frames="sequences/{name}",
    origin=1,
    attributes="attributes/{name}_attr.txt",
    attribute_names=("ARC", "BC", "CM", "FM", "FOC", "IV", "LR", "OV", "POC", "SOB", "SV", "VC"),
)
VISDRONE = first_of(replace(_visdrone, parts=("*test-dev",)), _visdrone)

AVIST = FolderReader(
    truth="anno/{name}.txt",
    frames="sequences/{name}",
    tags={tag: f"{tag}/{{name}}_{tag}.txt" for tag in ABSENCES},
    absent_tags=ABSENCES,
)
