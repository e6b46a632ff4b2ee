"""An interrupted training goes on as it began, also if release 0.2.0 began it."""

import lzma
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from builders import otb_video, write_images, write_rows
from trackbench_trackers.inference import int8
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.training import trainer
from trackbench_trackers.training.loop import Training
from trackbench_trackers.weights.checkpoint import SHIPPED, load_checkpoint

FIXTURES = Path(__file__).parents[1] / "fixtures" / "checkpoints-0.2.0"
TRAIN = (
    "train siamfc --recipe paper --no-batch-norm --mix duts --pairs 4 --batch-size 1 "
    "--device cpu --precision float32 --bits 8 --out siamfc.safetensors"
)
WEIGHTS, PROGRESS = Path("siamfc.safetensors"), Path("siamfc.safetensors.progress")


def unpack(name, path):
    path.write_bytes(lzma.decompress((FIXTURES / f"{name}.xz").read_bytes()))
    return path


@pytest.fixture
def begun_by_0_2_0():
    shutil.copytree(FIXTURES / "datasets", "datasets")
    unpack(PROGRESS.name, PROGRESS)


def test_a_checkpoint_of_0_2_0_opens_and_finds_what_it_was_trained_on():
    image = np.zeros((200, 200, 3), dtype=np.uint8)
    image[80:120, 80:120] = 220
    tracker = SiamFC(weights=unpack(WEIGHTS.name, WEIGHTS), precision="float32", device="cpu")
    tracker.init(image, (80, 80, 40, 40))
    assert tracker.update(np.roll(image, 10, axis=1)) == pytest.approx((90, 80, 40, 40), abs=4)


def test_a_training_of_0_2_0_resumes_to_the_weights_that_0_2_0_reached(cli, begun_by_0_2_0):
    said = cli(TRAIN).stderr
    assert "Resuming at step 2" in said
    assert "does not record its data" in said
    ours = load_checkpoint(WEIGHTS, "siamfc")
    theirs = load_checkpoint(unpack(WEIGHTS.name, Path("theirs.safetensors")), "siamfc")
    assert (ours.design, ours.recipe) == (theirs.design, theirs.recipe)
    # The last digits depend on the CPU, and can move an 8-bit weight by one step.
    torch.testing.assert_close(ours.tensors, theirs.tensors, rtol=0, atol=0.02)
    for name in ("response.bias", "backbone.conv1.weight"):  # These are stored in float32.
        torch.testing.assert_close(ours.tensors[name], theirs.tensors[name], rtol=1e-3, atol=1e-7)


def refusal(cli, command, *more):
    """What a command says as it refuses to resume, having left the progress file as it was."""
    before = PROGRESS.read_bytes()
    said = cli.refusal(command, *more)
    assert PROGRESS.read_bytes() == before
    assert not WEIGHTS.exists()
    return said


def test_what_0_2_0_did_record_is_compared(cli, begun_by_0_2_0):
    assert "pairs=4" in refusal(cli, TRAIN, "--pairs", 5)
    assert "and is float16" in refusal(cli, TRAIN, "--precision", "float16")


@pytest.fixture
def interrupt(cli, monkeypatch):
    """Runs a training command, and interrupts it after its first step."""
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_SAVES", -1)
    monkeypatch.setattr(trainer, "VALIDATION_BATCHES", 1)
    advance = Training.advance

    def advance_once(training, *arguments):
        if training.step:
            raise KeyboardInterrupt
        return advance(training, *arguments)

    def run(command, *more):
        with monkeypatch.context() as patch:
            patch.setattr(Training, "advance", advance_once)
            assert "Aborted" in cli.refusal(command, *more)

    return run


def test_another_precision_recipe_or_seed_is_refused_by_name(cli, interrupt, small_sets):
    interrupt(TRAIN)
    said = refusal(cli, TRAIN, "--precision", "bfloat16", "--seed", 1, "--learning-rate", 0.5)
    assert said.splitlines()[1:-1] == [
        "  learning_rate was 0.01, and is 0.5",
        "  seed was 0, and is 1",
        "  precision was float32, and is bfloat16",
    ]
    assert "Resuming at step 1" in cli(TRAIN).stderr


def test_an_automatic_precision_is_compared_by_what_it_became(
    cli, interrupt, small_sets, monkeypatch
):
    interrupt(TRAIN)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    assert "was float32, and is bfloat16" in refusal(cli, TRAIN, "--precision", "auto")
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    assert "Resuming at step 1" in cli(TRAIN, "--precision", "auto").stderr


@pytest.mark.skipif(not int8.is_x86(), reason="needs an x86 CPU")
def test_frozen_layers_must_keep_their_precision(cli, interrupt, small_sets, monkeypatch):
    interrupt(TRAIN, "--recipe", "short")
    monkeypatch.setattr(torch.ops, "onednn", object())
    with pytest.warns(UserWarning, match="using float32"):
        said = refusal(cli, TRAIN, "--recipe", "short")
    assert "the precision of frozen layers was int8, and is float32" in said


@pytest.mark.parametrize(
    ("image", "mask", "change"),
    [
        ("Image/a.jpg", None, "the images of duts have changed"),
        ("Image/b.jpg", None, "the images of duts have changed"),
        (None, "Mask/a.png", "the annotations of duts have changed"),
        ("Image/c.jpg", "Mask/c.png", "the size of duts was 2, and is 3"),
    ],
    ids=["image", "held-out image", "mask", "another still"],
)
@pytest.mark.parametrize("network", ["siamfc", "salience"])
def test_other_stills_are_refused(
    network, image, mask, change, cli, interrupt, small_sets, picture, vgg16
):
    command = TRAIN
    if network == "salience":
        command = f"train salience --mix duts --steps 2 --batch-size 1 --out {WEIGHTS}"
    interrupt(command, "--vgg16", vgg16)
    picture(*(name and f"duts/DUTS-TR-{name}" for name in (image, mask)), left=33)
    assert change in refusal(cli, command, "--vgg16", vgg16)


def test_other_boxes_and_frames_of_the_same_size_are_refused(cli, interrupt):
    folder = otb_video("a", images=[])
    write_images(folder / "img", range(1, 7), "{:04d}.bmp")
    interrupt(TRAIN, "--mix", "mine")
    shutil.copy(folder / "img/0001.bmp", folder / "img/0004.bmp")
    write_rows(folder / "groundtruth_rect.txt", [(11, 10, 20, 20)] * 6)
    said = refusal(cli, TRAIN, "--mix", "mine")
    assert "the images of mine have changed" in said
    assert "the annotations of mine have changed" in said


def test_in_a_huge_source_every_files_size_still_counts(cli, interrupt, monkeypatch):
    monkeypatch.setattr("trackbench_trackers.training.resuming.MOST_FILES_READ", 1)
    folder = otb_video("a")
    interrupt(TRAIN, "--mix", "mine")
    write_images(folder / "img", [4], size=(640, 480))
    assert "the images of mine have changed" in refusal(cli, TRAIN, "--mix", "mine")


def test_other_starting_weights_are_refused(cli, interrupt, small_sets, vgg16):
    shutil.copy(vgg16, "vgg.safetensors")
    shutil.copy(SHIPPED / "salience.safetensors", "start.safetensors")
    command = f"train salience-mdcnn --mix duts --steps 2 --out {WEIGHTS}"
    command += " --vgg16 vgg.safetensors --start start.safetensors"
    interrupt(command)
    save_file({name: 0.9 * value for name, value in load_file(vgg16).items()}, "vgg.safetensors")
    start = load_checkpoint(SHIPPED / "salience.safetensors", "salience")
    tensors = {name: 0.9 * value for name, value in start.tensors.items()}
    replace(start, tensors=tensors).save(Path("start.safetensors"), 16)
    said = refusal(cli, command)
    assert "the weights of VGG-16 have changed" in said
    assert "the weights of the salience network have changed" in said


def test_data_that_has_only_moved_is_the_same_data(cli, interrupt, small_sets):
    interrupt(TRAIN)
    shutil.copytree("datasets", "elsewhere", copy_function=shutil.copy)
    shutil.rmtree("datasets")
    said = cli(TRAIN, "--data", "elsewhere").stderr
    assert "Resuming at step 1" in said
    assert "Warning" not in said


@pytest.mark.parametrize("damage", ["empty", "cut short", "text", "no state", "a list"])
def test_a_damaged_progress_file_is_named(damage, cli, begun_by_0_2_0):
    contents = {"empty": b"", "cut short": PROGRESS.read_bytes()[:20_000], "text": b"some text"}
    if damage in contents:
        PROGRESS.write_bytes(contents[damage])
    else:
        torch.save({} if damage == "no state" else [1], PROGRESS)
    assert "is damaged" in refusal(cli, TRAIN)
