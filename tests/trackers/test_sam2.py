"""`sam2`, with the real model from Hugging Face."""

import json
import os
import subprocess
import sys
from collections import deque
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel

from trackbench import TrackbenchError, read_masks
from trackbench_trackers.sam2.loading import SIZES, find_files
from trackbench_trackers.sam2.tracker import Sam2

BALL = (40, 60, 40, 40)


def meadow(*centres, size=(480, 240)):
    """Return a green picture with a striped ball at each centre, and the balls' mask."""
    blotches = np.random.default_rng(0).integers(0, 40, (12, 24, 3), dtype=np.uint8)
    image = cv2.resize(blotches + np.uint8([50, 110, 50]), size, interpolation=cv2.INTER_CUBIC)
    rows, columns = np.indices(image.shape[:2]) + 0.5
    mask = np.zeros(image.shape[:2], dtype=bool)
    for x, y in centres:
        ball = np.hypot(columns - x, rows - y) < 20
        image[ball] = 230, 40, 40
        image[ball & (abs(rows - y) < 4)] = 250, 200, 60
        mask |= ball
    return image, mask


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.fixture(scope="module")
def tracker():
    return Sam2(device="cpu")


def transformers_masks(images, box=None, mask=None):
    """Track with transformers' own model and loop, and return the masks after the first."""
    side = len(images[0])
    config = Sam2VideoConfig.from_pretrained(SIZES["tiny"])
    config.image_size = config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // step] * 2 for step in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [side // 16] * 2
    model = Sam2VideoModel.from_pretrained(SIZES["tiny"], config=config).eval()
    session = Sam2VideoInferenceSession(video_height=side, video_width=side, dtype=torch.float32)
    target, session.obj_with_new_inputs = session.obj_id_to_idx(1), [1]
    if mask is None:
        corners = torch.tensor(box, dtype=torch.float32).view(1, 1, 2, 2).cumsum(2)
        points = {"point_coords": corners, "point_labels": torch.tensor([[[2, 3]]])}
        session.add_point_inputs(target, 0, points)
    else:
        session.add_mask_inputs(target, 0, torch.tensor(mask).float()[None, None])
    pixels = (np.array(images) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    frames = torch.tensor(pixels).float().permute(0, 3, 1, 2)
    outputs = [model(session, index, frame[None]) for index, frame in enumerate(frames)][1:]
    masks = [cv2.resize(out.pred_masks[0, 0].numpy(), (side, side)) > 0 for out in outputs]
    return masks, [out.object_score_logits.item() for out in outputs]


@pytest.mark.parametrize("start", ["box", "mask"])
def test_the_reference_gives_the_masks_of_transformers_own_loop(start):
    path = [[(60 + 3 * n, 80)] for n in range(3)] + [[]] + [[(70, 70 - 3 * n)] for n in range(5)]
    images, truths = zip(*(meadow(*balls, size=(128, 128)) for balls in path), strict=True)
    region = BALL if start == "box" else truths[0]
    masks, presences = transformers_masks(images, **{start: region})
    assert min(presences) < 0 < presences[-1]

    reference = Sam2(whole_frame=True, size_px=128, device="cpu")
    reference.init(images[0], region)
    for image, mask in zip(images[1:], masks, strict=True):
        found = reference.update(image)["region"]
        assert overlap(found, mask) > 0.995 if mask.any() else found is None


@pytest.mark.parametrize("start", ["box", "polygon", "mask"])
def test_it_starts_from_any_region_and_replies_with_a_mask(tracker, start):
    image, mask = meadow((60, 80))
    polygon = (40, 70, 60, 58, 80, 70, 80, 90, 60, 102, 40, 90)
    tracker.init(image, {"box": BALL, "polygon": polygon, "mask": mask}[start])
    image, mask = meadow((75, 90))
    reply = tracker.update(image)
    assert overlap(reply["region"], mask) > 0.9
    assert 0.7 < reply["confidence"] <= 1


def test_it_replies_in_the_form_of_the_truth(tracker):
    first, later = meadow((60, 80))[0], meadow((75, 90))[0]
    tracker.init(first, BALL, has_masks=False)
    assert tracker.update(later)["region"] == pytest.approx((55, 70, 40, 40), abs=2)
    tracker.init(first, BALL, has_masks=False, has_polygons=True)
    corners = np.array([[55, 70], [95, 70], [95, 110], [55, 110]])
    assert tracker.update(later)["region"] == pytest.approx(corners, abs=3)


def test_a_target_that_leaves_is_absent_and_is_found_again_elsewhere(tracker):
    tracker.init(meadow((60, 80))[0], BALL)
    for x in (40, 20, 0):
        assert tracker.update(meadow((x, 80))[0])["region"] is not None
    for _ in range(4):
        reply = tracker.update(meadow()[0])
        assert reply["region"] is None
        assert reply["confidence"] < 0.2
    image, mask = meadow((420, 180))
    regions = [tracker.update(image)["region"] for _ in range(8)]
    assert overlap(regions[-1], mask) > 0.9


def test_it_keeps_to_its_target_beside_a_twin(tracker):
    tracker.init(meadow((60, 80))[0], BALL)
    for x in (64, 68, 72):
        region = tracker.update(meadow((x, 80), (115, 110))[0])["region"]
        assert overlap(region, meadow((x, 80))[1]) > 0.85


def test_init_forgets_the_earlier_target(tracker):
    replies = []
    for box in (BALL, (200, 100, 90, 30), BALL):
        tracker.init(meadow((60, 80))[0], box, has_masks=False)
        replies.append(tracker.update(meadow((70, 80))[0]))
    assert replies[0] == replies[2]


@pytest.mark.parametrize(
    "box", [(9, 9, 1, 1), (9, 9, 0, 0), (50, -5, 30, 30), (0, 0, 64, 48), (90, 90, 9, 9)]
)
def test_it_starts_on_tiny_protruding_and_frame_filling_boxes(tracker, box):
    image = meadow((30, 20), size=(64, 48))[0]
    tracker.init(image, box, has_masks=False)
    reply = tracker.update(image)
    assert 0 <= reply["confidence"] <= 1
    assert reply["region"] is None or np.isfinite(reply["region"]).all()


def tensor_bytes(value):
    """Return the size of the tensors and arrays that can be reached from an object."""
    if isinstance(value, torch.Tensor | np.ndarray):
        return value.nbytes
    if isinstance(value, list | tuple | deque):
        return sum(map(tensor_bytes, value))
    parts = getattr(value, "__dict__", {}).items()
    return sum(tensor_bytes(part) for name, part in parts if name != "_network")


def test_its_memory_stops_growing():
    tracker, (image, _) = Sam2(size_px=160, device="cpu"), meadow((60, 80))
    tracker.init(image, BALL)
    sizes = []
    for _ in range(24):
        assert tracker.update(image)["region"] is not None
        sizes.append(tensor_bytes(tracker))
    assert sizes[0] < sizes[18] == sizes[-1]


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_other_precisions_agree_with_the_automatic_one(tracker, precision):
    masks = []
    for one in (tracker, Sam2(precision=precision, device="cpu")):
        one.init(meadow((60, 80))[0], BALL)
        masks.append(one.update(meadow((75, 90))[0])["region"])
    assert overlap(*masks) > 0.95


def test_track_writes_masks_with_a_model_from_a_folder(cli):
    for folder in ("model", "video"):
        Path(folder).mkdir()
    for file in find_files("tiny"):
        Path("model", file.name).symlink_to(file)
    for number, x in enumerate((60, 70, 80)):
        cv2.imwrite(f"video/{number}.png", meadow((x, 80))[0])
    cli("track video --tracker sam2 --box 40,60,40,40 --set model=model --out ball.mp4")
    assert Path("ball.mp4").stat().st_size
    assert overlap(read_masks("ball_masks.txt")[2].pixels((240, 480)), meadow((80, 80))[1]) > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "huge"}, "model is tiny, small, base-plus, large, a folder"),
        ({"model": "."}, "has no config.json"),
        ({"size_px": 250}, "multiple of 32"),
        ({"precision": "int4"}, "precision is one of"),
        ({"whole_frame": "no"}, "true or false"),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(TrackbenchError, match=message):
        Sam2(**settings)


def test_a_damaged_model_is_refused():
    Path("config.json").write_text(json.dumps({"model_type": "sam2_video"}))
    Path("model.safetensors").write_bytes(b"cut short")
    with pytest.raises(TrackbenchError, match=r"does not hold SAM 2\.1"):
        Sam2(model=".")


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(TrackbenchError, match=r"pip install 'trackbench\[sam2\]'"):
        Sam2()


def test_without_a_network_it_says_how_to_bring_the_model(tmp_path):
    code = "from trackbench_trackers.sam2.loading import find_files; find_files('tiny')"
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    failure = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True)
    assert b"hf download facebook/sam2.1-hiera-tiny" in failure.stderr
