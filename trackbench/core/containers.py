"""Find where a video file is cut short or broken, from the sizes that its container states.

OpenCV ends such a file early, or skips the broken part, and reports nothing. Its frame count is no
test of that, since a variable frame rate or a longer audio track also makes the count wrong.
Every function here answers None where the container does not say.
"""

import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
MATROSKA_HEADER, MATROSKA_SEGMENT, MATROSKA_CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
MPEG_PACK = b"\0\0\1\xba"
TRANSPORT_PACKET_BYTES = 188


def first_broken_byte(path: Path) -> int | None:
    """Return the offset of the first part that is malformed or runs past the end of the file."""
    with _mapped(path) as data:
        if data[4:8] in MP4_FIRST_BOXES:
            return _break_in_mp4(data)
        if data[:4] == b"RIFF":
            return _break_in_avi(data)
        if int.from_bytes(data[:4]) == MATROSKA_HEADER:
            return _break_in_matroska(data)
        if data[:4] == MPEG_PACK:
            return _break_in_program_stream(data)
        if data[: 3 * TRANSPORT_PACKET_BYTES : TRANSPORT_PACKET_BYTES] == b"GGG":
            return len(data) if len(data) % TRANSPORT_PACKET_BYTES else None
    return None


def stated_seconds(path: Path) -> float | None:
    """Return how long the video track of an MP4 or MOV file plays, after any trimming."""
    with _mapped(path) as data, suppress(struct.error, StopIteration, ZeroDivisionError):
        movie = next(_inside(data, (0, len(data)), b"moov"))
        header, _ = next(_inside(data, movie, b"mvhd"))
        (per_second,) = struct.unpack_from(">20xI" if data[header] else ">12xI", data, header)
        for track in _inside(data, movie, b"trak"):
            header, end = next(_inside(data, track, b"tkhd"))
            if any(data[end - 8 : end]):  # Only a video track has a width and a height.
                (ticks,) = struct.unpack_from(">28xQ" if data[header] else ">20xI", data, header)
                return float((ticks - _delay_ticks(data, track)) / per_second)
    return None


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _mp4_boxes(data: mmap.mmap, offset: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Yield the type of each box, and where its contents start and end."""
    while offset + 16 <= min(end, len(data)):
        size, kind, long_size = struct.unpack_from(">I4sQ", data, offset)
        start = offset + 8
        if size == 1:
            size, start = long_size, offset + 16
        if size < 8:
            return
        offset += size
        yield kind, start, offset


def _inside(data: mmap.mmap, span: tuple[int, int], kind: bytes) -> Iterator[tuple[int, int]]:
    return ((start, end) for found, start, end in _mp4_boxes(data, *span) if found == kind)


def _delay_ticks(data: mmap.mmap, track: tuple[int, int]) -> int:
    """Return the length of the empty edit that makes a track start late, or 0."""
    for edits in _inside(data, track, b"edts"):
        for start, _ in _inside(data, edits, b"elst"):
            ticks, media_time = struct.unpack_from(">8xQq" if data[start] else ">8xIi", data, start)
            if media_time == -1:
                return int(ticks)
    return 0


def _break_in_mp4(data: mmap.mmap) -> int | None:
    # Phones append data of their own, so only boxes that hold frames are judged.
    boxes = _mp4_boxes(data, 0, len(data))
    is_cut = any(kind in (b"mdat", b"moof") and end > len(data) for kind, _, end in boxes)
    return len(data) if is_cut else None


def _break_in_avi(data: mmap.mmap) -> int | None:
    offset = frames_end = 0
    while offset + 12 <= len(data):
        kind, size, form = struct.unpack_from("<4sI4s", data, offset)
        end = offset + 8 + size
        if kind == b"RIFF" or (kind == b"LIST" and form in (b"movi", b"rec ")):
            if form == b"movi" and size != 0xFFFFFFFF:  # A file from a pipe states no size.
                frames_end = end
            offset += 12
        elif re.fullmatch(rb"[\w ]{4}", kind) and end <= len(data):
            offset = end + size % 2
        else:
            return offset if offset < frames_end else None
    return offset if frames_end > len(data) else None


def _break_in_matroska(data: mmap.mmap) -> int | None:
    offset, segment_end = 0, None
    while offset < len(data) and offset != segment_end:
        # An element is an ID and a size. Leading zero bits give the length of each.
        size_at = offset + 9 - data[offset].bit_length()
        if size_at > offset + 4 or size_at >= len(data) or data[size_at] == 0:
            return offset
        length = 9 - data[size_at].bit_length()
        start, unknown = size_at + length, 2 ** (7 * length) - 1
        kind = int.from_bytes(data[offset:size_at])
        size = int.from_bytes(data[size_at:start]) & unknown
        if kind == MATROSKA_SEGMENT and size != unknown:
            segment_end = start + size
        if kind in (MATROSKA_SEGMENT, MATROSKA_CLUSTER):
            offset = start
        elif start + size <= len(data):
            offset = start + size
        else:
            return offset
    return offset if segment_end and offset < segment_end else None


def _break_in_program_stream(data: mmap.mmap) -> int | None:
    offset = 0
    while len(header := data[offset : offset + 14]) == 14:
        if header.startswith(MPEG_PACK):
            is_mpeg2 = header[4] >> 6 == 1
            offset += 14 + (header[13] & 7) if is_mpeg2 else 12
        elif header.startswith(b"\0\0\1") and header[3] > MPEG_PACK[3]:
            offset += 6 + int.from_bytes(header[4:6])
        elif (offset := data.find(MPEG_PACK, offset + 1)) < 0:  # Padding may lie between packs.
            return None
    return len(data) if offset > len(data) else None
