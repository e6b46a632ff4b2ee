"""Trackers that were written for got10k, pysot or pytracking."""

import re
import shlex
import textwrap
from pathlib import Path

import cv2
import numpy as np
import pytest

from builders import BOX, otb_video, trajectories, vot_video, write
from trackbench.plugins.config import TrackerConfig
from trackbench.plugins.portable.loaded import LoadedTracker

PAGE = Path(__file__).parents[2] / "docs/plugins.md"
GOT10K = """
    import cv2, got10k.trackers
    import numpy as np

    class T(got10k.trackers.Tracker):
        def __init__(self):
            super().__init__("T", is_deterministic=True)

        def init(self, image, box):
            self.box = box

        def update(self, image):
            return self.box + [{red}, 0, 0, 0]
"""
OWN_LOOP = """
        def track(self, files, box, visualize=False):
            self.init({read}, box)
"""
PYSOT = """
    class T:
        def init(self, image, box):
            self.box = box

        def track(self, image):
            return {"bbox": [self.box[0] + image[0, 0, 2], *self.box[1:]], "best_score": 0.25}
"""
PYTRACKING = """
    class T:
        def initialize(self, image, info):
            assert not hasattr(self, "box"), "pytracking never starts a tracker twice"
            self.box = info["init_bbox"]

        def track(self, image, info):
            box = [self.box[0] + image[0, 0, 0], *self.box[1:]]
            return {"target_bbox": box, "object_presence_score": 0.25}
"""
FROM_INFO = "info['seq_name'], info['init_nlp']"
ASKING = """
    class T:
        def init(self, image, box, {}):
            check({})

        def track(self, image):
            return dict(bbox=[1, 1, 9, 9])
"""
SOURCES = {
    "got10k": GOT10K.format(red="image.getpixel((0, 0))[0]"),
    "siamfc-pytorch": GOT10K.format(red="image[0, 0, 0]")
    + OWN_LOOP.format(read="cv2.cvtColor(cv2.imread(files[0]), cv2.COLOR_BGR2RGB)"),
    "got10k on BGR": GOT10K.format(red="image[0, 0, 2]")
    + OWN_LOOP.format(read="cv2.imread(files[0])"),
    "TransT": PYTRACKING.replace("track(self, image, info)", "track(self, image)"),
}
# These three toolkits cannot be installed, so they stand in with their modules and signatures.
ENTRY = f"""{PYTRACKING}
    from types import SimpleNamespace

    class Tracker:
        def __init__(self, name, parameter_name, DATASET run_id=None):
            self.get_parameters = SimpleNamespace

        def create_tracker(self, params):
            assert params.debug == 0
            return T()
"""
STAND_INS = {
    "pytracking/evaluation/tracker.py": ENTRY.replace("DATASET", ""),
    "lib/test/evaluation/tracker.py": ENTRY.replace("DATASET", "dataset_name,"),
    "pysot/core/config.py": "import types; cfg = types.SimpleNamespace(merge_from_file=open)",
    "pysot/models/model_builder.py": "from torch.nn import PReLU as ModelBuilder",
    "pysot/tracker/tracker_builder.py": f"""{PYSOT}
    def build_tracker(model):
        assert model.weight.item() == 3 and not model.training
        return T()
    """,
}


def red_video(dataset="mine"):
    """Two sequences whose second frame has 7 in its red channel."""
    for name in "ab":
        folder = otb_video(name, [BOX] * 2, dataset)
        cv2.imwrite(str(folder / "img/0002.png"), np.full((48, 64, 3), (1, 2, 7), dtype=np.uint8))


def second_boxes(label="T"):
    return {text.split()[1] for text in trajectories(f"results/mine/{label}").values()}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_a_tracker_gets_the_images_of_its_own_loop(cli, plugin, source):
    red_video()
    cli("run --dataset mine --tracker", plugin(source))
    assert second_boxes() == {"17.0000,10.0000,20.0000,20.0000"}


@pytest.mark.parametrize("source", [PYSOT, PYTRACKING], ids=["pysot", "pytracking"])
def test_colours_and_confidence_pass_through_the_adapter(cli, plugin, source, anywhere):
    red_video()
    cli("run --dataset mine --experiment longterm --tracker", plugin(source), *anywhere)
    stem = "results/mine/T/longterm/b/b_001"
    assert Path(f"{stem}.txt").read_text().split()[1].startswith("17.0000,10.0000")
    assert Path(f"{stem}_confidence.value").read_text().split() == ["0.25"]


def test_converting_an_image_is_not_timed(plugin, monkeypatch):
    clock = [0.0]
    tracker = LoadedTracker(TrackerConfig(plugin(PYSOT)).plan(), clock=lambda: clock[0])
    monkeypatch.setattr(np, "stack", lambda *given, **more: clock.insert(0, len(clock)) or image)
    image = np.zeros((48, 64, 3), dtype=np.uint8)
    assert tracker.init(image, BOX, {}, None) == tracker.update(image, None)[1] == 0
    assert len(clock) == 3


def test_a_loop_that_cannot_be_tried_is_not_guessed_at_in_silence(cli, plugin, capfd):
    red_video()
    cli("run --dataset mine --tracker", plugin(SOURCES["got10k"] + OWN_LOOP.format(read="1 / 0")))
    assert "so it is given PIL images" in capfd.readouterr().err


@pytest.mark.parametrize("name", ["siamrpn", "dimp", "ostrack"])
def test_the_recipes_in_the_docs_run_and_are_labelled_by_their_file(cli, name):
    import torch

    red_video()
    for path, source in STAND_INS.items():
        write(path, textwrap.dedent(source))
    write("config.yaml", "")
    torch.save({"weight": torch.tensor([3.0])}, "model.pth")
    recipe = rf"```py\n(# {name}\.py\n.*?)```\s*```sh\ntrackbench (.*?)--python"
    source, command = re.search(recipe, PAGE.read_text(), re.DOTALL).groups()
    write(f"{name}.py", source)
    words = shlex.split(re.sub(r"--dataset \w+|\\\n", "", command))
    assert cli.row("", *words, "--dataset", "mine")["tracker"] == name
    assert float(second_boxes(name).pop().split(",")[0]) == (17.5 if name == "siamrpn" else 17)


@pytest.mark.parametrize(
    ("source", "is_marked"),
    [
        (PYTRACKING.replace("self.box = ", "info['seq_name']; self.box = "), False),
        (PYTRACKING.replace("self.box = ", f"check({FROM_INFO}); self.box = "), True),
        (ASKING.format("sequence_name", "sequence_name, 'a grey square'"), False),
        (ASKING.format("sequence_name, sentence", "sequence_name, sentence"), True),
    ],
    ids=["name from info", "both from info", "name as an argument", "both as arguments"],
)
def test_only_a_run_that_read_the_sentence_is_marked(cli, plugin, environment, source, is_marked):
    write(vot_video("a", dataset="mine") / "nlp.txt", "a grey square\n")
    source += "\n    def check(*given): assert given == ('a', 'a grey square')"
    table = cli("run --dataset mine --tracker", plugin(source), "--python", environment).stdout
    assert ("T (language)" in table) == is_marked


@pytest.mark.parametrize(
    ("truth", "stored"),
    [
        ("10,10,20,20", "1.0000,1.0000,9.0000,9.0000"),
        ("30,10,50,30,30,45,10,30", "2.0000,0.0000,4.0000,2.0000,2.0000,4.0000,0.0000,2.0000"),
        ("m10,12,3,2,0,2,1,3", "m3,2,2,1,0,2"),
    ],
)
def test_siammasks_reply_is_read_in_the_form_of_the_annotations(cli, plugin, truth, stored):
    source = """
        import numpy as np

        class T:
            init = lambda self, image, box: None

            def track(self, image):
                mask = np.pad([[0.9, 0.9]], [(2, 45), (3, 59)])
                return {"bbox": [1, 1, 9, 9], "polygon": [2, 0, 4, 2, 2, 4, 0, 2], "mask": mask}
    """
    write(vot_video("a", [BOX] * 2, "mine") / "groundtruth.txt", f"{truth}\n" * 2)
    cli("run --dataset mine --experiment vots --in-process --tracker", plugin(source))
    assert [text.split() for text in trajectories("results").values()] == [["1", stored]]


def test_a_tracker_that_segments_gets_and_gives_masks(cli, plugin, environment):
    source = """
        class T:
            predicts_segmentation_mask = lambda self: True

            def initialize(self, image, info):
                assert info["init_bbox"] == [10, 12, 3, 2]
                return {"segmentation": info["init_mask"] * 0.75}

            def track(self, image, info):
                return {"target_bbox": [0, 0, 1, 1], **info["previous_output"]}
    """
    mask = "m10,12,3,2,0,2,1,3"
    write(vot_video("a", [BOX] * 3, "mine") / "groundtruth.txt", f"{mask}\n" * 3)
    cli("run --dataset mine --experiment vots --tracker", plugin(source), "--python", environment)
    assert [text.split() for text in trajectories("results").values()] == [["1", mask, mask]]
