from pathlib import Path

import numpy as np
import pytest

from builders import vot_video, write, write_rows
from trackbench import TrackbenchError, open_dataset
from trackbench.datasets.columns import refuse_corners
from trackbench.datasets.listing import read_truth

BOXES = [[5 + 3 * frame, 8 + frame, 20, 14 + frame % 2] for frame in range(8)]
TRUTH = "datasets/mine/a/groundtruth.txt"


def table(header, row):
    """Write `BOXES` as a sequence's truth. In the template `row`, f is the frame number."""
    vot_video("a", BOXES, "mine")
    lines = [
        row.format(f=f, x=x, y=y, w=w, h=h, r=x + w, b=y + h, s=1 - f / 50, g=2 * f, back=9 - f)
        for f, (x, y, w, h) in enumerate(BOXES, start=1)
    ]
    write(TRUTH, "\n".join([header, *lines]))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{f},1,{x},{y},{w},{h},1,-1,-1,-1"),
        ("", "{f} -1 {x} {y} {w} {h} {s} -1 -1 -1"),
        ("", "{f},7,{x},{y},{w},{h},1,1,{s}"),
        ("", "{f},7,{x},{y},{w},{h},1,4.48,5.5,0"),
        ("frame,id,x,y,w,h", "{f},1,{x},{y},{w},{h}"),
        (
            "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z",
            "{f},1,{x},{y},{w},{h},1,-1,-1,0",
        ),
        ("# frame x y w h", "{f} {x} {y} {w} {h}"),
        ("top;left;height;width", "{y};{x};{h};{w}"),
        ("Frame No\tX (px)\tY (px)\tWidth\tHeight\tNote", "{f}\t{x}\t{y}\t{w}\t{h}\t"),
        (",label,bbox_x,bbox_y,bbox_w,bbox_h,width,height", '{f},"car, red",{x},{y},{w},{h},64,48'),
        ("image,car_x,car_y,car_w,car_h", "{f}.jpg,{x},{y},{w},{h}"),
        ("xmin,ymin,xmax,ymax,w,h", "{x},{y},{r},{b},{w},{h}"),
        ("X,Y,Breite,Höhe", "{x},{y},{w},{h}"),
        ("# x y w h of the target", "{x},{y},{w},{h}"),
        ("# width 64 height 48", "{x},{y},{w},{h}"),
    ],
)
def test_the_box_is_found_among_other_columns(header, row):
    table(header, row)
    assert open_dataset("mine").sequences[0].truth.tolist() == BOXES


CORNERS = ("xtl,ytl,xbr,ybr", "x0,y0,x1,y1", "l,t,r,b", "Min X,Min Y,Max X,Max Y", "x,y,x2,y2")
CENTRES = ("x_center,y_center,w,h", "centreX,centreY,width,height", "bbox_cx,bbox_cy,bbox_w,bbox_h")


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        *((header, "{x},{y},{r},{b}", f"{header}, which give corners") for header in CORNERS),
        *((header, "{x},{y},{w},{h}", f"{header}, which give the centre") for header in CENTRES),
        ("frame,id,x1,y1,x2,y2", "{f},1,{x},{y},{r},{b}", "give corners"),
        ("width,height,xmin,ymin,xmax,ymax", "64,48,{x},{y},{r},{b}", "xmin and xmax are corners"),
        ("x,y,w,h,angle", "{x},{y},{w},{h},30", "turned by angle"),
        ("frame,x,y,w,h", "{g},{x},{y},{w},{h}", "line 3: frame 4 follows frame 2"),
        ("frame,track_id,x,y,w,h", "1,{f},{x},{y},{w},{h}", "another id on every row"),
        ("id,frame,x,y,w,h", "{f},{f},{x},{y},{w},{h}", "another id on every row"),
        ("id,x,y,w,h", "{f},{x},{y},{w},{h}", "id 2 follows id 1"),
        ("file,x,y,w,h", "{back}.jpg,{x},{y},{w},{h}", "8.jpg comes before 1.jpg"),
        ("x,y,w,h", "{x},5,{y},5,{w},5,{h},5", "names 4 columns, but this row has 8"),
        ("", "{f},{f},{x},{y},{w},{h},1,-1,-1,-1", "another id on every row"),
        ("", "1,1,{x},{y},{w},{h},1,-1,-1,-1", "line 3: id 1 has a second box on frame 1"),
        ("", "{f},1,{x},{y},{w},{h}", "add a header"),
        ("", "{g}00,12,{x},{y},{w},{h}", "add a header"),
        ("", "{f},1,10,10,20,20", "add a header"),
        ("", "{f},0,1{f},10,30,20", "add a header"),
        ("", "{f},{x},{y},{w},{h}", "add a header"),
        ("", "{x},{y},{w},{h},{s},17", "add a header"),
        ("", "10,10,20,20,0.9,2", "add a header"),
        ("", "{x},{y},{w},{h},{r},{b}", "add a header"),
        ("", "{f},3,{x},{y},{w},{h},{s},2", "add a header"),
        ("", "0.{x},0.{y},0.{w},0.{h}", "fractions of the image"),
        ("", "3 0.{x} 0.{y} 0.{w} 0.{h}", "fractions of the image"),
        ("frame,x,y,w,h", "{f},0.{x},0.{y},0.{w},0.{h}", "fractions of the image"),
    ],
)
def test_other_columns_are_refused_with_the_cause(cli, header, row, cause):
    table(header, row)
    assert cause in cli.refusal("run --tracker static --dataset mine")
    assert cause in cli("data check mine", status=1).stdout


def test_empty_cells_under_a_header_mean_no_target():
    truth = read_truth(write("a.csv", "label,x,y,w,h\ncar,,,,\na;b,5,6,7,8\ncar,,,,\n"))
    np.testing.assert_array_equal(truth, [[np.nan] * 4, [5, 6, 7, 8], [np.nan] * 4])


@pytest.mark.parametrize("step", [(0, 0), (1, 0), (0, 1), (1, 1), (-2, 0)], ids=str)
@pytest.mark.parametrize(
    "shape",
    [
        (1, 1, 21, 1, 21, 11, 1, 11),
        (0, 0, 20, 0, 20, 10, 0, 10),
        (0, 10, 30, 0, 20, 25),
        (10, 12, 40, 10, 33, 30, 15, 28),
        (20, 5, 30, 15, 25, 30, 0, 30, 10, 0),
    ],
    ids=str,
)
def test_polygons_that_move_a_pixel_a_frame_or_touch_the_edge_still_read(shape, step):
    rows = [np.add(shape, np.tile(step, len(shape) // 2) * frame).clip(0) for frame in range(6)]
    np.testing.assert_array_equal(read_truth(write_rows("a.txt", rows), polygons=True), rows)


def test_a_header_can_name_a_polygon():
    path = write("a.csv", "frame,x1,x2,x3,y1,y2,y3\n1,1,10,20,1,10,30\n2,2,10,20,1,10,30\n")
    assert read_truth(path, polygons=True)[1].tolist() == [2, 1, 10, 10, 20, 30]


@pytest.mark.parametrize(
    "corners",
    [[(x, y, x + w, y + h) for x, y, w, h in BOXES], [(40, 30, 60, 45)] * 3],
    ids=["moving", "past the edge"],
)
def test_corners_without_a_header_are_told_from_sizes(corners):
    path = write_rows("a.txt", corners)
    with pytest.raises(TrackbenchError, match=r"a\.txt seems to hold corners"):
        refuse_corners(path, read_truth(path), lambda: (64, 48))
    refuse_corners(path, read_truth(write(path, "x,y,w,h\n" + path.read_text())), lambda: (64, 48))
    refuse_corners(path, read_truth(write_rows(path, BOXES)), lambda: (64, 48))


@pytest.mark.parametrize("command", ["data check mine", "run --tracker static --dataset mine"])
@pytest.mark.parametrize("header", ["", "xtl,ytl,xbr,ybr"])
def test_every_command_refuses_corners_on_a_users_own_data(cli, header, command):
    table(header, "{x},{y},{r},{b}")
    output = cli(command, status=1).output
    assert "groundtruth.txt" in output
    assert "corners" in output
    assert not Path("results").exists()
