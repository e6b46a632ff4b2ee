"""The further benchmarks' layouts, annotation tools' exports, and how people save such files."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from builders import BOX, write, write_images, write_rows
from trackbench import TrackbenchError, open_dataset

BOXES = [[10 + frame, 12, 20, 14] for frame in range(4)]
NAN = [np.nan] * 4


def sequences(name):
    return {one.name: one for one in open_dataset(name).sequences}


def brightness(sequence):
    sequence.check_frames()
    return [int(image[0, 0, 0]) for image in sequence.images(range(len(sequence)))]


@pytest.mark.parametrize(
    ("dataset", "truth", "images", "origin"),
    [
        ("tnl2k", "TNL2K_test_subset/a/groundtruth.txt", "TNL2K_test_subset/a/imgs", 0),
        ("vasttrack", "Air Hockey/a/Groundtruth.txt", "Air Hockey/a/imgs", 1),
        ("vasttrack", "part1/cat/a/groundtruth.txt", "part1/cat/a/imgs", 1),
        ("nfs30", "anno/nfs_a.txt", "sequences/a", 0),
        ("tc128", "Temple-color-128/a/A_gt.txt", "Temple-color-128/a/img", 1),
        ("dtb70", "DTB70/a/groundtruth_rect.txt", "DTB70/a/img", 1),
        ("uavdt", "UAV-benchmark-SOT_v1.0/anno/a_gt.txt", "UAV-benchmark-S/a", 1),
        ("uavdt", "annotations/a_gt.txt", "sequences/a", 1),
        ("visdrone", "SOT-test-dev/annotations/a.txt", "SOT-test-dev/sequences/a", 1),
    ],
)
def test_a_benchmark_is_read_as_it_unpacks(dataset, truth, images, origin):
    root = Path("datasets", dataset)
    write_rows(root / truth, BOXES)
    write_images(root / images, range(1, 5))
    write_rows(root / "TNL2K_train_subset/b/groundtruth.txt" if dataset == "tnl2k" else "x", BOXES)
    (sequence,) = open_dataset(dataset).sequences
    assert (sequence.boxes[0, 0], brightness(sequence)) == (10 - origin, [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("truth", "images"),
    [
        ("anno/a_gt.txt", "sequences/a"),
        ("annotations/a.txt", "sequences/a"),
        ("anno/a.txt", "data_seq/a"),
        ("a/groundtruth.txt", "a/imgs"),
    ],
)
def test_a_users_own_folder_may_have_these_layouts_too(truth, images):
    write_rows(f"datasets/mine/{truth}", BOXES)
    write_images(f"datasets/mine/{images}", range(1, 5))
    assert brightness(sequences("mine")["a"]) == [1, 2, 3, 4]


def test_sentences_and_attributes_that_come_with_the_sequences():
    write_rows("datasets/tnl2k/a/groundtruth.txt", BOXES)
    write("datasets/tnl2k/a/language.txt", "the naïve cat \n")
    write_rows("datasets/visdrone/annotations/a.txt", BOXES)
    write("datasets/visdrone/attributes/a_attr.txt", "1,0,0,0,0,0,0,0,0,1,0,0")
    assert sequences("tnl2k")["a"].sentence == "the naïve cat"
    assert sequences("visdrone")["a"].attributes == ("ARC", "SOB")


def test_tc128_starts_on_its_first_image_and_gets_none_of_otbs_facts():
    write_rows("datasets/tc128/Tiger1/Tiger1_gt.txt", [BOX] * 354)
    write_rows("datasets/tc128/David/David_gt.txt", BOXES)
    write("datasets/tc128/David/David_frames.txt", "3,6")
    write_images("datasets/tc128/David/img", range(1, 9))
    found = sequences("tc128")
    assert (brightness(found["David"]), len(found["Tiger1"])) == ([3, 4, 5, 6], 354)


def test_lasot_and_its_extension_may_share_the_toolkits_folder():
    for name in ("cat-1", "cat-2", "atv-1"):
        write_rows(f"datasets/lasot/annos/{name}.txt", BOXES)
        write_rows(f"datasets/lasot/annos/absent/{name}.txt", [0, 0, 1, 0])
    write("datasets/lasot/annos/att/cat-1.txt", "1" + ",0" * 13)
    write("datasets/lasot/annos/nlp/cat-1.txt", "a cat")
    Path("datasets/lasot_ext").symlink_to("lasot")
    assert (list(sequences("lasot")), list(sequences("lasot_ext"))) == (
        ["cat-1", "cat-2"],
        ["atv-1"],
    )
    write("datasets/lasot/sequence_evaluation_config/testing_set.txt", "cat-1\n")
    (cat,) = sequences("lasot").values()
    assert (cat.attributes, cat.sentence, cat.absent.sum()) == (("IV",), "a cat", 1)


def nfs_rows(count):
    return [f'0 {10 + n} 12 {30 + n} 26 {n + 1} 0 0 1 "ping pong"' for n in range(count)]


@pytest.mark.parametrize(
    ("rows", "images", "has_fast_file", "lefts"),
    [
        (25, 4, False, [10, 18, 26, 34]),
        (25, 3, False, [10, 18, 26]),
        (24, 4, True, [10, 18, 26]),
        (4, 4, True, [10, 11, 12, 13]),
        (25, 0, True, [10, 18, 26, 34]),
        (4, 0, True, [10, 11, 12, 13]),
    ],
)
def test_nfs_at_30_fps_may_hold_the_rows_of_240(rows, images, has_fast_file, lefts):
    write("datasets/nfs/a/30/a.txt", "\n".join(nfs_rows(rows)))
    write_images("datasets/nfs/a/30/a", range(1, images + 1))
    if has_fast_file:
        write("datasets/nfs/a/240/a.txt", "\n".join(nfs_rows(25)))
        assert len(sequences("nfs240")["a"]) == 25
    sequence = sequences("nfs30")["a"]
    assert sequence.truth.tolist() == [[left, 12, 20, 14] for left in lefts]
    assert not images or brightness(sequence) == list(range(1, len(lefts) + 1))


def test_a_damaged_first_row_of_nfs_is_no_title():
    write("datasets/nfs/a/30/a.txt", "\n".join(["n/a" + nfs_rows(1)[0][1:], *nfs_rows(3)]))
    with pytest.raises(TrackbenchError, match="line 1: 'n/a' is not a number"):
        sequences("nfs30")


def test_pysots_json_has_absences_attributes_and_the_first_image():
    names = [f"cat/cat-1/img/{number:04d}.png" for number in range(3, 7)]
    entry = {"img_names": names, "gt_rect": BOXES, "absent": [1, 1, 0, 1], "attr": ["Rotation"]}
    path = write("datasets/LaSOT/LaSOT.json", json.dumps({"cat-1": entry}))
    write_images("datasets/LaSOT/cat/cat-1/img", range(1, 9))
    cat = sequences("lasot")["cat-1"]
    assert (cat.absent.tolist(), cat.attributes) == ([False, False, True, False], ("Rotation",))
    assert (cat.boxes[0, 0], brightness(cat)) == (9, [3, 4, 5, 6])
    write(path, json.dumps({"cat-1": entry | {"gt_rect": [*BOXES[:3], [1, 2, 3]]}}))
    with pytest.raises(TrackbenchError, match="entry cat-1: gt_rect row 4"):
        sequences("lasot")
    write(path, path.read_text()[:-9])
    with pytest.raises(TrackbenchError, match="is not pysot's JSON"):
        sequences("lasot")


def cvat(*tracks, meta=""):
    shapes = (
        "".join(
            f'<box frame="{frame}" xtl="{frame}" ytl="12" xbr="{frame + 20}" ybr="26" {more}/>'
            for frame, more in track.items()
        )
        for track in tracks
    )
    elements = "".join(f'<track id="{key}">{one}</track>' for key, one in enumerate(shapes))
    return f"<annotations><meta><task>{meta}</task></meta>{elements}</annotations>"


def mot(*tracks):
    rows = sorted((frame, key) for key, track in enumerate(tracks) for frame in track)
    return "".join(f"{frame + 1},{key},{frame},12,20,14,1,1,1\n" for frame, key in rows)


OUTSIDE = 'outside="1"'
TWO_TRACKS = {
    ".xml": cvat({0: "", 1: ""}, {2: "", 3: OUTSIDE, 4: "", 5: OUTSIDE}),
    ".txt": mot([0, 1], [2, 4]),
}


@pytest.mark.parametrize(
    ("file", "images"),
    [
        ("walk/annotations.xml", "walk/images"),
        ("walk/gt/gt.txt", "walk/img1"),
        ("walk/groundtruth.txt", "walk"),
        ("walk.xml", None),
        ("walk.txt", None),
    ],
)
def test_each_track_runs_from_its_first_box_to_its_last(cli, file, images):
    write(f"datasets/mine/{file}", TWO_TRACKS[Path(file).suffix])
    if images:
        write_images(f"datasets/mine/{images}", range(0, 140, 20))
    else:
        codec = cv2.VideoWriter.fourcc(*"MJPG")
        video = cv2.VideoWriter("datasets/mine/walk.avi", codec, 9, (64, 48))
        for value in range(0, 140, 20):
            video.write(np.full((48, 64, 3), value, dtype=np.uint8))
        video.release()
    write_rows("datasets/mine/plain/groundtruth.txt", BOXES)
    write("datasets/mine/plain/annotations.xml", TWO_TRACKS[".xml"])  # It has been converted.
    write_images("datasets/mine/plain", range(4))
    found = sequences("mine")
    assert list(found) == ["plain", "walk-0", "walk-1"]
    np.testing.assert_array_equal(found["walk-1"].truth, [[2, 12, 20, 14], NAN, [4, 12, 20, 14]])
    assert brightness(found["walk-1"]) == pytest.approx([40, 60, 80], abs=4)
    assert cli.row("run --tracker static --dataset mine --in-process")["unannotated_frames"] == 1


def test_cvats_start_frame_step_and_rotation():
    meta = "<start_frame>10</start_frame><frame_filter>step=5</frame_filter>"
    write("datasets/mine/a/annotations.xml", cvat({15: "", 20: 'rotation="90"'}, meta=meta))
    write_images("datasets/mine/a/images", [10, 15, 20])
    (sequence,) = sequences("mine").values()
    assert brightness(sequence) == [15, 20]
    assert sequence.truth[1] == pytest.approx([37, 9, 37, 29, 23, 29, 23, 9])


def test_mots_frames_go_by_the_images_numbers_only_where_that_is_certain():
    write("datasets/mine/a/gt.txt", mot([6, 7]))
    write_images("datasets/mine/a", range(6, 10))
    assert brightness(sequences("mine")["a"]) == [7, 8]
    write_images("datasets/mine/a", range(10, 20))
    with pytest.raises(TrackbenchError, match=r"frame 7 in .* may be 0012\.png or 0007\.png"):
        sequences("mine")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<annotations><image/></annotations>", "CVAT for video"),
        (cvat({0: ""})[:-3], "is not XML"),
        (cvat({0: ""}).replace("<box", "<mask"), "track 0: a mask is neither"),
        (cvat({0: ""}).replace("ytl", "top"), "track 0: a shape has no 'ytl'"),
        (cvat({0: "", 10**9: ""}), "none of the task's"),
        (cvat({0: OUTSIDE}), "no track with a box"),
        (cvat({0: "", 3: ""}), "image 3 is missing"),
    ],
)
def test_an_export_that_cannot_be_used_is_refused_with_the_cause(cli, text, cause):
    write("datasets/mine/a/annotations.xml", text)
    write_images("datasets/mine/a", [1, 2, 4, 5, 6])
    assert cause in cli("data check mine", status=1).stdout


SAVED = {
    "semicolons": lambda text: re.sub(r'(?<=[\w"]),|(?<=\d) ', ";", text),
    "tabs": lambda text: re.sub(r'(?<=[\w"]),|(?<=\d) ', "\t", text),
    "spaces": lambda text: text.replace(",", " "),
    "commas and spaces": lambda text: re.sub(r'(?<=[\w"]),|(?<=\d) ', ", ", text),
    "no quotes": lambda text: text.replace('"', ""),
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "title": lambda text: "Exported on Monday\n" + text,
}
TEXT_FILES = {
    "nfs30": {"a/30/a.txt": "\n".join(nfs_rows(4))},
    "tc128": {"a/a_gt.txt": "1,2,3,4\n5,6,7,8\n", "a/a_frames.txt": "3,4\n"},
    "avist": {
        "anno/a.txt": "1 2 3 4\n5 6 7 8\n",
        "full_occlusion/a_full_occlusion.txt": "0,1\n",
        "out_of_view/a_out_of_view.txt": "0,0\n",
        "attributes.csv": "sequence,WC,OE,IE,TE,CM\na,0,1,0,0,1\n",
    },
    "lasot": {"annos/a-1.txt": "1,2,3,4\n5,6,7,8\n", "annos/absent/a-1.txt": "0\n1\n"},
    "uavdt": {"anno/a_gt.txt": "1,2,3,4\n", "anno/att/a_att.txt": "0,1,0,0,0,0,0,0,1\n"},
    "mot": {"a/gt/gt.txt": TWO_TRACKS[".txt"], "b/groundtruth.txt": TWO_TRACKS[".txt"]},
    "headed": {
        "a/groundtruth.txt": "id,label,frame,x,y,w,h\n1,a,1,5,6,7,8\n2,b,1,5,6,7,9\n2,b,2,5,6,7,9"
    },
}


@pytest.mark.parametrize("dataset", TEXT_FILES)
def test_however_a_text_file_is_saved_it_reads_as_the_clean_one(dataset):
    def read(save):
        for path, text in TEXT_FILES[dataset].items():
            write(f"datasets/{dataset}/{path}", save(text))
        found = open_dataset(dataset).sequences
        return repr([(s.name, s.truth, s.absent, s.attributes, s.frames) for s in found])

    clean = read(str)
    assert [how for how, save in SAVED.items() if read(save) != clean] == []


@pytest.mark.parametrize(
    ("header", "has_box"),
    [
        ("", False),
        ("frame,id,x,y,w,h,conf,class,vis\n", False),
        ("frame,id,x,y,w,h,class,a,b\n", True),
    ],
)
def test_mots_mark_for_an_ignored_box_holds_under_a_header_too(header, has_box):
    rows = "".join(f"{frame},1,10,10,20,20,{int(frame != 2)},1,1\n" for frame in (1, 2, 3))
    write("datasets/mine/walk/gt/gt.txt", header + rows)
    assert sequences("mine")["walk"].visible.tolist() == [True, has_box, True]


def test_another_text_file_does_not_stand_in_for_the_annotations_of_nfs():
    write("datasets/nfs/a/30/a.txt", '0 10 10 30 30 1 0 0 1 "ball"\n')
    write("datasets/nfs/a/30/a_old.txt", '0 50 50 90 90 1 0 0 1 "ball"\n')
    assert sequences("nfs30")["a"].truth.tolist() == [[10, 10, 20, 20]]
