import tracemalloc
from unicodedata import normalize

import numpy as np
import pytest

from builders import one_pass_result, vot_video, write
from trackbench import TrackbenchError
from trackbench.core import limits
from trackbench.core.names import NameIndex
from trackbench.core.text_files import read_flags, read_rows

CLEAN = "198.5,214,34,81\n197,214.25,34,81\n"
VALUES = [[198.5, 214, 34, 81], [197, 214.25, 34, 81]]


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in (",", ", ", "\t", " ", "   ", ";", "|")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,,\n", " \n")),
        *(start + CLEAN for start in ("\ufeff", "\n", "x,y,w,h\n", "# by me\n", "Run 2, 2019\n")),
        "Basketball\n\nX,Y,Width,Height\n" + CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t", 3),
        '"198.5","214","34","81"\n1.97e2,214.25,+34,81.',
    ],
    ids=repr,
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    assert read_rows(write("boxes.txt", text)).values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4\n\n1,2,x,4\n", "line 3: 'x' is not a number"),
        ("l98,2,3,4\n", "line 1: 'l98' is not a number"),
        ("1,2,3,4\n1,,3,4\n", "line 2: a cell is empty"),
        ("#REF!,2,3,4\n", "line 1: '#REF!' is not a number"),
        ("1,2,3,4\nlost\n", "line 2: 'lost' is not a number"),
        ("198,5\t214,5\t34\t81\n", "line 1: .* use one kind of separator"),
        ("1,2,3,4\n1,2,inf,4\n", "line 2: expected numbers within"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "line 1: the columns are x1,y1,x2,y2"),
        ("cx,cy,w,h\n1,2,3,4\n", "line 1: the columns are cx,cy,w,h"),
        ("1,5;2;3;4\n1.197;2;3;4\n", "line 2: 1.197 may mean 1197"),
        ("m1,2,3,4,0,12\n", "line 1: masks are not supported"),
        (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
    ],
)
def test_a_bad_row_names_its_file_and_line(text, message):
    with pytest.raises(TrackbenchError, match=f"boxes.txt, {message}"):
        read_rows(write("boxes.txt", text))


@pytest.mark.parametrize("separator", [",", " ", "\t", ";"])
def test_rows_may_differ_in_length(separator):
    rows = read_rows(write("run.txt", "1\n1,2,3,4\n2.0\n".replace(",", separator)))
    assert rows.widths.tolist() == [1, 4, 1]
    np.testing.assert_array_equal(rows.values[2], [2, np.nan, np.nan, np.nan])


def test_flags_come_in_a_row_or_a_column():
    assert read_flags(write("a", "0,1,1")).tolist() == [False, True, True]
    assert read_flags(write("b", "0\r\n1\r\n1\r\n")).tolist() == [False, True, True]
    with pytest.raises(TrackbenchError, match="line 2: expected 0 or 1"):
        read_flags(write("c", "0\n2\n"))


@pytest.mark.parametrize(
    "text", ["1\n" * (limits.ROWS + 1), "1\n" * 10_000 + "1," * 10_000 + "1"], ids=["long", "wide"]
)
def test_a_file_past_the_limits_is_refused(text):
    with pytest.raises(TrackbenchError, match="past the limit"):
        read_rows(write("huge.txt", text))


def test_every_spelling_of_a_name_finds_it():
    names = ["Jogging-1", "Human4-2", "Skating2-1", "car1_1", "car11", "uav1_1", "car1"]
    index = NameIndex(names, prefix="uav_")
    for spelled in ("jogging_1", "Jogging.1", "Jogging1", "JOGGING-1"):
        assert index.find(spelled) == "Jogging-1"
    assert index.find("Human4") == index.find("human4_2") == "Human4-2"
    assert index.find("Skating2.1") == "Skating2-1"
    assert [index.find(name) for name in ("uav_car1_1", "Car11", "uav_uav1_1", "UAV1_1")] == [
        *("car1_1", "car11", "uav1_1", "uav1_1")
    ]
    assert index.find_prefix("car1_1_ECO_HC") == "car1_1"
    assert index.find("Jogging-1_time") is None


@pytest.mark.parametrize("cell", ["1,", "1 ", "10\t", "1;", "1|", ",", "1", "word "], ids=repr)
def test_one_huge_line_is_refused_in_little_memory(cell):
    path = write("huge.txt", cell.encode() * (40_000_000 // len(cell)))
    tracemalloc.start()
    try:
        with pytest.raises(TrackbenchError, match="a line past the limit"):
            read_rows(path)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("separator", [",", " ", ", ", "\n"], ids=repr)
def test_a_million_flags_still_read(separator):
    assert read_flags(write("a.tag", separator.join("01" * 500_000))).sum() == 500_000


@pytest.mark.parametrize(("on_disk", "written"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_is_found_however_it_is_encoded(cli, on_disk, written):
    name = normalize(written, "café")
    vot_video(normalize(on_disk, "café"), dataset="mine")
    write("datasets/mine/list.txt", f"{name}\n")
    one_pass_result("T", name=name)
    assert cli.row("score mine --sequences", name)["precision"] == 1


def test_a_list_in_another_encoding_is_refused(cli):
    vot_video("café", dataset="mine")
    write("datasets/mine/list.txt", "café\n".encode("latin-1"))
    assert "save the file as UTF-8" in cli.refusal("data check mine")
