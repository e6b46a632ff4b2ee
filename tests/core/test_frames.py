import hashlib
import struct
import uuid
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
import pytest

from builders import BOX, write, write_images, write_rows
from trackbench import TrackbenchError, open_dataset
from trackbench.core.frames import ImageFolder, VideoFile


def digest(index):
    return hashlib.md5(bytes([index])).hexdigest()


def clock(index, start=datetime(2024, 5, 31, 23, 59, 41)):
    return start + timedelta(seconds=index)


NAMINGS = {
    "camera last": lambda i: f"frame{i + 1}_cam2",
    "seconds": lambda i: f"{1305031102.275304 + i / 30:.6f}",
    "short decimals": lambda i: f"{7 + i / 4}",
    "no point in whole seconds": lambda i: f"t{i / 8:g}",
    "seconds and nanoseconds": lambda i: f"{5 + i // 20}.{i % 20 * 50_000_000}",
    "nanoseconds": lambda i: f"{1403636579763555584 + i * 50_000_128}",
    "date and time": lambda i: f"{clock(i):%Y-%m-%d_%H-%M-%S}",
    "dotted time": lambda i: f"{clock(i):%Y-%m-%d at %I.%M.%S %p}",
    "roboflow": lambda i: f"frame_{i:04d}_jpg.rf.{digest(i)}",
    "letter case": lambda i: f"{('Frame', 'frame', 'FRAME')[i % 3]}{i}",
    "hash first": lambda i: f"{digest(i)}_{i:04d}",
    "short hash first": lambda i: f"{digest(i)[:4]}_{i * 5}",
    "hash of digits first": lambda i: f"{int(digest(i)[:8], 16)}_{i:04d}",
    "uuid first": lambda i: f"{uuid.UUID(digest(i))}-{i}",
    "hash joined on": lambda i: f"{digest(i)}f{i}",
    "label last": lambda i: f"{i}_{('dog', 'big_cat')[i % 2]}",
    "counter after a point": lambda i: f"clip1.{i + 1}",
    "parts": lambda i: f"part{i // 25}_{i % 25}",
}


def write_sequence(names):
    """A sequence whose images are as bright as their place in `names`."""
    write_rows("datasets/mine/a/groundtruth.txt", [BOX] * len(names))
    for index, name in enumerate(names):
        write_images("datasets/mine/a", [index], name)


def sequence_named(names):
    write_sequence(names)
    return open_dataset("mine").sequences[0]


def brightness(frames, length):
    return [int(image[0, 0, 0]) for image in frames.read(0, length)]


@pytest.mark.parametrize("length", [3, 60])
@pytest.mark.parametrize("naming", NAMINGS)
def test_frames_come_in_the_order_that_their_names_mean(naming, length):
    if (naming, length) == ("hash of digits first", 3):
        length = 8  # Three random numbers may well look like a clock.
    frames = sequence_named([f"{NAMINGS[naming](i)}.png" for i in range(length)]).frames
    assert brightness(frames, length) == list(range(length))
    assert frames.first_gap() is None


NUMBERED = [f"{number:04d}.png" for number in range(1, 7)]


@pytest.mark.parametrize(
    ("names", "named"),
    [
        ([*NUMBERED, "cover.jpg"], "cover.jpg"),
        ([*NUMBERED, "thumb0.jpg"], "thumb0.jpg"),
        ([*NUMBERED, "0002 (1).png"], "0002 (1).png"),
        ([*NUMBERED, "0001.jpg"], "0001.jpg, 0001.png"),
        ([f"{digest(i)}.png" for i in range(9)], min(map(digest, range(9)))),
        ([f"f_{i // 2}_jpg.rf.{digest(i)}.png" for i in range(8)], "f_0_jpg"),
        ([f"{side}_{i}.png" for side in ("left", "right") for i in range(4)], "left_0.png"),
        ([f"{clock(i):%d-%m-%Y_%H-%M-%S}.png" for i in range(30)], "01-06-2024"),
    ],
)
def test_names_with_no_sure_order_are_refused(cli, names, named):
    write_sequence(names)
    assert named in cli.refusal("run --tracker static --dataset mine")
    assert named in cli("data check mine", status=1).stdout
    assert named in cli.refusal("track datasets/mine/a --tracker static --box 1,1,5,5")


def test_an_excerpt_of_timed_images_goes_by_place():
    path = sequence_named([f"{NAMINGS['seconds'](i)}.png" for i in range(6)]).frames.path
    assert brightness(ImageFolder(path, 3, is_excerpt=True), 2) == [2, 3]
    assert brightness(ImageFolder(path, 300, is_excerpt=True), 6) == list(range(6))


def test_a_gap_is_found_in_a_counter_before_a_constant(cli):
    write_rows("datasets/mine/a/groundtruth.txt", [BOX] * 6)
    write_images("datasets/mine/a", [1, 2, 3, 5, 6], "frame{}_cam2.png")
    assert "image 4 is missing" in cli("data check mine", status=1).stdout


LEVELS = np.arange(20, 212).reshape(12, 16)
SHOT = [LEVELS // 4, LEVELS, LEVELS // 2 + 1]  # Its first frame is dark.


def deep_frames(images, suffix=".png"):
    write_rows("datasets/mine/a/groundtruth.txt", [BOX] * len(images))
    for index, image in enumerate(images):
        cv2.imwrite(f"datasets/mine/a/{index}{suffix}", image)
    return open_dataset("mine").sequences[0].frames


@pytest.mark.parametrize(
    ("factor", "kind", "suffix"),
    [
        *((factor, np.uint16, ".png") for factor in (1, 4, 16, 64, 256, 257)),
        (16, np.uint16, ".pgm"),
        (16, np.int32, ".tif"),
        (1 / 255, np.float32, ".tif"),
        (1, np.float64, ".tif"),
    ],
)
def test_widened_frames_come_back_exactly_from_any_start(cli, factor, kind, suffix):
    frames = deep_frames([(image * factor).astype(kind) for image in SHOT], suffix)
    np.testing.assert_array_equal([image[..., 1] for image in frames.read(0, 3)], SHOT)
    np.testing.assert_array_equal(next(frames.read(2, 3))[..., 1], SHOT[2])
    np.testing.assert_array_equal(next(frames.pick([0], 3))[..., 1], SHOT[0])
    assert "all are sound" in cli("data check mine").stdout


def test_deep_colours_keep_their_order():
    blue_green_red = np.full((4, 4, 3), (0.2, 0.4, 1), dtype=np.float32)
    assert next(deep_frames([blue_green_red], ".tif").read(0, 1))[0, 0].tolist() == [255, 102, 51]


def test_a_narrow_range_is_stretched_by_one_scale():
    frames = deep_frames([(7000 + image).astype(np.uint16) for image in SHOT])
    dark, full, _ = frames.read(0, 3)
    assert (dark.min(), dark.max(), full.max()) == (0, round(47 / 206 * 255), 255)


def test_dead_and_hot_pixels_do_not_flatten_a_frame():
    image = (7000 + np.tile(LEVELS, (8, 8))).astype(np.uint16)
    image[0, :2] = 0, 65535
    assert np.ptp(next(deep_frames([image]).read(0, 1))[1:]) > 120


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_only_upright_folders_follow_exif(suffix):
    stored, exif = np.zeros((16, 32), dtype=np.uint8), PIL.Image.Exif()
    stored[:8, :8], exif[PIL.ExifTags.Base.Orientation] = 255, 6  # a quarter turn clockwise
    PIL.Image.fromarray(stored).save(f"1{suffix}", exif=exif)
    for is_upright, expected in ((False, stored), (True, np.rot90(stored, -1))):
        frames = ImageFolder(Path(), is_upright=is_upright)
        assert frames.size() == expected.shape[::-1]
        np.testing.assert_array_equal(next(frames.read(0, 1))[..., 0] > 127, expected > 127)


def noise_video(name, codec):
    path = write_rows("datasets/clip.txt", [BOX] * 30).with_name(name)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, (64, 48))
    for image in np.random.default_rng(0).integers(256, size=(30, 48, 64, 3), dtype=np.uint8):
        video.write(image)
    video.release()
    return path


def test_a_video_is_rotated_even_where_opencv_would_not(monkeypatch):
    path = noise_video("clip.mp4", "mp4v")
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, 0, 65536, 0, -65536, 0)
    path.write_bytes(data)

    def without_rotation(name, open_video=cv2.VideoCapture):
        capture = open_video(name)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        return capture

    monkeypatch.setattr(cv2, "VideoCapture", without_rotation)
    assert VideoFile(path).size() == (48, 64)


def packet(path, index):
    """Where a frame's bytes lie in the file."""
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
    body = [capture.read()[1].tobytes() for _ in range(index + 1)][-1]
    start = path.read_bytes().index(body)
    return start, start + len(body)


@pytest.mark.parametrize(
    ("name", "codec", "damage"),
    [
        ("clip.mp4", "mp4v", "packet"),
        ("clip.mp4", "mp4v", "all later packets"),
        *(
            (name, "MJPG", damage)
            for name in ("clip.avi", "clip.mkv")
            for damage in ("packet", "packet and its header", "cut")
        ),
    ],
)
def test_a_damaged_video_is_refused_at_its_frame(cli, name, codec, damage):
    path = noise_video(name, codec)
    data, (start, end) = path.read_bytes(), packet(path, 14)
    if damage == "packet and its header":
        start = packet(path, 13)[1]
    elif damage == "all later packets":
        end = packet(path, 29)[1]
    write(path, data[:start] if damage == "cut" else data[:start] + bytes(end - start) + data[end:])
    assert "frame 15," in cli.refusal("track --tracker static --box 1,1,5,5", path)
    assert "frame 15," in cli("data check clip", status=1).stdout


def test_an_mpeg_stream_that_ends_inside_a_packet_is_refused():
    path = noise_video("clip.mpg", "PIM1")
    assert VideoFile(path).count() == 30
    write(path, path.read_bytes()[:9000])
    with pytest.raises(TrackbenchError, match="cut short"):
        VideoFile(path).count()


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("long_audio.mkv", 20),
        ("variable_rate.avi", 12),
        ("variable_rate.webm", 12),
        ("trimmed.mp4", 13),
    ],
)
def test_a_sound_video_may_state_more_frames_than_it_has(name, count):
    path = Path(__file__).parents[1] / "fixtures/videos" / name
    assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) > count
    assert VideoFile(path).count() == count
