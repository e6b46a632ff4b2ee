"""Masks in files, and VOT's newer overlap, against plain arrays and vot-toolkit 0.9.0."""

import csv
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from builders import write
from trackbench import VOT_FILES, Mask, TrackbenchError
from trackbench.core.mask_list import MaskList
from trackbench.core.overlap.modern import ModernOverlap, Shapes
from trackbench.core.region_files import format_binary, format_mask, read_binary

A = "m2,1,4,3,1,2,1,4,1,2,1"
A_PIXELS = np.pad([[0, 1, 1, 0], [1, 1, 1, 1], [0, 1, 1, 0]], [(1, 4), (2, 4)]).astype(bool)
EXAMPLE_BYTES = bytes.fromhex(
    "010004000000 0001000000 0302000100040003000700 0100020001000400010002000100"
    "01000040400000803f0000404000004040 03000000000000000001000000"
)
SHAPE = 8, 10
images = arrays(bool, SHAPE)


def shapes(*lines):
    run = VOT_FILES.read(write("regions.txt", "\n".join(lines)))
    return Shapes(run.regions, run.masks)


def of_images(pictures):
    masks = MaskList.of(dict(enumerate(map(Mask.of_pixels, pictures))))
    return Shapes(masks.boxes, masks)


def test_a_line_of_text_is_the_pixels_of_the_worked_example():
    assert np.array_equal(shapes(A).masks.get(0).pixels(SHAPE), A_PIXELS)
    assert format_mask(Mask.of_pixels(A_PIXELS)) == A


def test_a_bin_is_the_bytes_of_the_worked_example():
    entries = [1, Mask.of_pixels(A_PIXELS), np.array([3.0, 1, 3, 3]), Mask()]
    assert format_binary(entries) == EXAMPLE_BYTES
    run = VOT_FILES.read(write("a.bin", EXAMPLE_BYTES))
    assert run.codes.tolist() == [1, -1, -1, -1]
    assert run.regions[1:].tolist() == [[2, 1, 4, 3], [3, 1, 3, 3], [0, 0, 0, 0]]


def test_a_run_too_long_for_a_bin_is_cut():
    full = np.ones((300, 300), dtype=bool)
    data = format_binary([Mask.of_pixels(full)])
    assert struct.unpack("<4H", data[-8:]) == (0, 65025, 0, 24975)
    assert read_binary(write("a.bin", data))[1].get(0).pixels(full.shape).all()


@given(st.lists(images, min_size=1, max_size=4))
def test_both_formats_give_back_the_pixels(pictures):
    masks = list(map(Mask.of_pixels, pictures))
    from_text = shapes(*map(format_mask, masks)).masks
    _, from_binary = read_binary(write("a.bin", format_binary(masks)))
    for row, picture in enumerate(pictures):
        assert np.array_equal(from_binary.get(row).pixels(SHAPE), picture)
        is_kept = picture.any(axis=0).sum() > 1  # In text, VOT loses a mask that is one column.
        assert np.array_equal(from_text.get(row).pixels(SHAPE), picture & is_kept)


@given(st.lists(st.tuples(images, images, images), min_size=1, max_size=4), st.booleans())
def test_overlap_counts_the_pixels_that_are_not_ignored(frames, is_backward):
    truth, reported, ignored = np.swapaxes(frames, 0, 1)
    order = slice(None, None, -1 if is_backward else 1)
    overlap = ModernOverlap(of_images(truth), SHAPE[::-1], of_images(ignored))
    found = overlap.of(of_images(reported[order]), order)[order]
    for value, one, other, counts in zip(found, truth, reported, ~ignored, strict=True):
        either = one | other
        if min(either.any(axis=0).sum(), either.any(axis=1).sum()) > 1:
            assert value == (one & other & counts).sum() / max((either & counts).sum(), 1)


@given(images, st.tuples(*[st.integers(-4, 11)] * 2, *[st.integers(2, 12)] * 2))
def test_a_box_overlaps_as_its_pixels_in_the_image_do(picture, box):
    picture[:2, :2] = True
    (x, y, width, height), (rows, columns) = box, np.indices(SHAPE)
    drawn = (x <= columns) & (columns < x + width) & (y <= rows) & (rows < y + height)
    mask, as_box = of_images([picture]), Shapes(np.array([box], dtype=float))
    for one, other in ((mask, as_box), (as_box, mask)):
        found = ModernOverlap(one, SHAPE[::-1]).of(other, slice(None))
        assert found.tolist() == [(picture & drawn).sum() / (picture | drawn).sum()]


@pytest.mark.parametrize(
    ("first", "second", "ignored", "expected"),
    [
        (A, "3,1,3,3", None, 0.7),
        (A, "3,1,3,3", "m4,0,2,8,0,16", 0.75),
        (A, "3,1,3,3", "0,0,10,8", 0),
        (A, "m3,2,3,2,0,6", None, 0.555556),
        (A, "2,1,6,1,2,5", None, 0.533333),
        (A, "1", None, 0),
        (A, "m0,0,0,0,0", None, 0),
        ("2.5,1.5,3.5,2.5", "2,2,4,2", None, 1),
        ("7,5,6,6", "8,6,2,2", None, 0.444444),
        ("-2,-2,5,5", "0,0,3,3", None, 1),
        ("4,0,8,4,4,8,0,4", "0,0,9,9", None, 0.555556),
        ("2,2,6,2,6,5,2,5", "2,2,5,4", None, 1),
        ("m0,0,0,0,0", "0,0,0,0", None, 1),
        ("0", "m0,0,0,0,0", None, 1),
        ("5,5,0,0", "0", None, 0),
        ("2,3,2,1", "6,3,2,1", None, 1),
        ("9,2,4,4", "9,2,4,4", None, 0),
        ("20,20,5,5", "20,20,5,5", None, 0),
        ("m4,2,1,3,0,3", "4,2,2,3", None, 0),
    ],
)
def test_the_worked_overlaps(first, second, ignored, expected):
    overlap = ModernOverlap(shapes(first), (10, 8), ignored and shapes(ignored))
    assert overlap.of(shapes(second), slice(None))[0] == pytest.approx(expected, abs=1e-6)


def test_the_toolkits_thousand_overlaps(shared):
    with (shared / "modern-vot/overlap-cases.csv").open() as file:
        cases = list(csv.DictReader(file))
    assert len(cases) == 1000
    assert {(case["width"], case["height"]) for case in cases} == {("20", "16")}
    first, second, ignored = (
        shapes(*(case[key] or "0" for case in cases)) for key in ("first", "second", "ignore")
    )
    found = ModernOverlap(first, (20, 16), ignored).of(second, slice(None))
    assert found == pytest.approx([float(case["overlap"]) for case in cases], abs=1e-6)
    assert first.is_empty.tolist() == [case["first_is_empty"] == "1" for case in cases]


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff1\r\n{A}\r\n3,1,3,3\r\n",
        f"1\r{A}\r3,1,3,3",
        f"region\n1\n\n{A.upper()}\n3,1,3,3\n\n",
        *(f"1\n{A}\n3,1,3,3\n".replace(",", separator) for separator in ("\t", " ", ";", ", ")),
        f'"1"\n"{A}"\n"3,1,3,3"\n',
        f"1,,,,,,,,,,\n{A}\n3,1,3,3,,,,,,,\n",
    ],
    ids=repr,
)
def test_text_as_people_save_it_gives_the_same_regions(text):
    run = VOT_FILES.read(write("a.txt", text))
    assert run.regions[1:, :4].tolist() == [[2, 1, 4, 3], [3, 1, 3, 3]]
    assert np.array_equal(run.masks.get(1).pixels(SHAPE), A_PIXELS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "1\nm0,0,2,2,1,4", "line 2: the mask is 2×2, but its runs cover 5 pixels"),
        ("a.txt", "1\nm0,0,2,2,1,-1", "line 2: the mask has a run of negative length"),
        ("a.txt", "1\nm0,0,2", "line 2: the mask needs an x, y, width and height"),
        ("a.txt", "1\nm0,0,2,2,0,1.5", "line 2: the mask has something else than whole numbers"),
        ("a.txt", "m0,0,999999999,999999999,0,5", "line 1: the mask begins 0,0,999999999"),
        ("a.bin", EXAMPLE_BYTES[:30], "frame 2: the file ends early"),
        ("a.bin", EXAMPLE_BYTES[:-1], "frame 4: the file ends early"),
        ("a.bin", EXAMPLE_BYTES * 2, "goes on after its 4 frames"),
        ("a.bin", b"", "the file ends early"),
        ("a.bin", b"\x01\x00\xff\xff\xff\xff", "no VOT result"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_damaged_file_is_refused_without_allocating_its_masks(name, content, message):
    tracemalloc.start()
    try:
        with pytest.raises(TrackbenchError, match=message):
            VOT_FILES.read(write(name, content))
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
