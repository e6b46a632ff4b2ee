"""CVAT's export "CVAT for video 1.1": an XML file with a `track` element for each target."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trackbench.core import limits
from trackbench.core.regions import Floats
from trackbench.core.text_files import read_text
from trackbench.datasets.mot import Track
from trackbench.errors import TrackbenchError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return path.stem == "annotations" or b"<annotations" in file.read(2**12)


def read_tracks(path: Path, is_whole_video: bool) -> dict[str, Track]:
    """Return each track's boxes and polygons.

    Args:
        path: The XML file.
        is_whole_video: The frames are the video's. Otherwise they are the images that CVAT
            exported, which leave out what the task's start frame and frame step do.
    """
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise TrackbenchError(f"{path} is not XML: {error}") from None
    elements = root.findall("track")
    if not elements and root.find("image") is not None:
        raise TrackbenchError(f'{path} has no tracks; export the task as "CVAT for video"')
    if len({element.get("task_id") for element in elements}) > 1:
        raise TrackbenchError(f"{path} holds a whole project; export each task by itself")
    start, step = (0, 1) if is_whole_video else _start_and_step(root, path)
    tracks: dict[str, Track] = {}
    for number, element in enumerate(elements):
        if (key := element.get("id", str(number))) in tracks:
            raise TrackbenchError(f"{path} has two tracks with the id {key}")
        try:
            tracks[key] = _track(element, start, step)
        except (KeyError, ValueError) as error:
            cause = f"a shape has no {error}" if isinstance(error, KeyError) else error
            raise TrackbenchError(f"{path}, track {key}: {cause}") from None
    return {key: track for key, track in tracks.items() if track}


def _start_and_step(root: "Element", path: Path) -> tuple[int, int]:
    start = (root.findtext("meta//start_frame") or "0").strip()
    step = (root.findtext("meta//frame_filter") or "step=1").strip().removeprefix("step=") or "1"
    if not (start.isdecimal() and step.isdecimal() and int(step) > 0):
        raise TrackbenchError(f"{path}: start_frame and the step of frame_filter must be numbers")
    return int(start), int(step)


def _track(element: "Element", start: int, step: int) -> Track:
    track = {}
    for shape in element:
        if shape.tag == "attribute" or shape.get("outside") == "1":
            continue
        frame, between = divmod(int(shape.attrib["frame"]) - start, step)
        if between or not 0 <= frame <= limits.ROWS or frame in track:
            raise ValueError(f"frame {shape.get('frame')} comes twice, or is none of the task's")
        track[frame] = _region(shape)
        if not (np.abs(track[frame]) <= limits.COORDINATE_PX).all():
            raise ValueError(f"the shape on frame {shape.get('frame')} is not finite")
    return track


def _region(shape: "Element") -> Floats:
    """Return a box, or the polygon of a polygon or a turned box."""
    if shape.tag == "polygon":
        points = np.array(shape.attrib["points"].replace(";", ",").split(","), dtype=np.float64)
        if len(points) % 2 or not 3 <= len(points) // 2 <= limits.POLYGON_VERTICES:
            raise ValueError(f"a polygon needs 3 to {limits.POLYGON_VERTICES} x, y pairs")
        return points
    if shape.tag != "box":
        raise ValueError(f"a {shape.tag} is neither a box nor a polygon; leave that track out")
    left, top, right, bottom = (float(shape.attrib[key]) for key in ("xtl", "ytl", "xbr", "ybr"))
    if not (angle := np.radians(float(shape.get("rotation", 0)))):
        return np.array([left, top, right - left, bottom - top])
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    centre, cos, sin = corners.mean(axis=0), np.cos(angle), np.sin(angle)
    return np.ravel((corners - centre) @ [[cos, sin], [-sin, cos]] + centre)  # clockwise
