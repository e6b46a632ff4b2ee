"""`--convention` against the toolkits themselves: got10k's code, and the others' published runs."""

import shutil
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pytest

import trackbench
from builders import otb_video, vot_video, write
from trackbench.experiment.conventions import CONVENTIONS

TEMPLATE = Path(__file__).parents[2] / "examples/plugin/template_tracker.py"
FOR_GOT10K = f"""
    import runpy
    import got10k.trackers
    import numpy as np

    class T(got10k.trackers.Tracker):
        def __init__(self):
            super().__init__("T", is_deterministic=True)
            self.template = runpy.run_path({str(TEMPLATE)!r})["Template"]()

        def init(self, image, box):
            self.template.init(np.asarray(image), box)

        def update(self, image):
            return np.array(self.template.update(np.asarray(image)))
"""


def got10ks_tracker():
    namespace = {}
    exec(Path("tracker.py").read_text(), namespace)
    return namespace["T"]()


@pytest.fixture
def blur(demo_root, plugin):
    plugin(FOR_GOT10K)
    return trackbench.open_dataset("demo", demo_root, ["blur"]).sequences[0]


def test_got10ks_own_loop_gives_the_same_boxes_on_otb(cli, blur):
    folder = otb_video("a", blur.boxes.round() + 1, images=())
    files = [str(folder / f"img/{frame + 1:04d}.jpg") for frame in range(len(blur))]
    for source, file in zip(blur.source_files(), files, strict=True):
        write(file, Path(source).read_bytes())
    theirs, _ = got10ks_tracker().track(files, blur.boxes[0].round() + 1)
    cli("run --tracker tracker.py:T --dataset mine --convention got10k")
    assert np.loadtxt("results/mine/T/a.txt", delimiter=",") == pytest.approx(theirs, abs=1e-4)
    assert "got10k" in cli.refusal("run --tracker tracker.py:T --dataset mine")


def test_got10ks_own_loop_gives_the_same_boxes_on_rotated_rectangles(cli, blur):
    from got10k.experiments import ExperimentVOT

    corners = [cv2.boxPoints(((x + w / 2, y + h / 2), (w, h / 2), 30)) for x, y, w, h in blur.boxes]
    folder = vot_video("a", np.reshape(corners, (-1, 8)), "mine", images=None)
    write("datasets/mine/list.txt", "a")
    (folder / "sequence").unlink()
    for frame, source in enumerate(blur.source_files(), start=1):
        shutil.copy(source, folder / f"{frame:08d}.jpg")
    # With list.txt in place, it downloads nothing.
    ExperimentVOT("datasets/mine", 2017, True, "unsupervised", "theirs").run(got10ks_tracker())
    cli("run --tracker tracker.py:T --dataset mine --experiment unsupervised --convention got10k")
    theirs, ours = (
        np.loadtxt(f"{root}/T/unsupervised/a/a_001.txt", delimiter=",", skiprows=1)
        for root in ("theirs/VOT2017", "results/mine")
    )
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_pysots_first_box_on_a_rotated_rectangle_and_with_resets():
    first_box = CONVENTIONS["pysot"].first_box
    upright = np.array([10.0, 10, 10, 29, 39, 29, 39, 10])  # what pysot makes of the box below
    box = np.array([10.0, 10, 30, 20])
    assert first_box(upright, True).tolist() == first_box(box, True).tolist() == box.tolist()


class Recording:
    def __init__(self):
        self.boxes = []

    def init(self, image, box):
        self.boxes.append(box)

    def update(self, image):
        return None


@pytest.fixture(scope="module")
def nanotrack_on_dtb70(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("more")
    with tarfile.open(shared / "more-benchmarks/reference.tar.xz") as archive:
        archive.extractall(folder, [one for one in archive if "/dtb70/" in one.name], filter="data")
    return folder


@pytest.mark.parametrize(
    ("convention", "root", "dataset", "label"),
    [
        ("pysot", "nanotrack_on_dtb70", "dtb70", "NanoTrackV3"),
        ("pytracking", "reference", "otb100", "ATOM"),
    ],
)
def test_the_first_boxes_are_those_of_published_runs(request, convention, root, dataset, label):
    """Both toolkits write what they gave the tracker as the first row of a result."""
    root = request.getfixturevalue(root)
    results = {p.stem.lower(): p for p in (root / "results" / dataset / label).glob("*.txt")}
    published = []
    for truth in sorted(root.glob(f"datasets/{dataset}/*/groundtruth_rect.txt")):
        # Tiger1's runs start on its sixth row.
        if (name := truth.parent.name.lower()) in results and name != "tiger1":
            first_row = truth.read_text().replace(",", " ").split()[:4]
            otb_video(f"s{len(published):03d}", [first_row] * 2)
            published.append(np.loadtxt(results[name], delimiter=",", max_rows=1).tolist())
    tracker = Recording()
    trackbench.evaluate(tracker, "mine", convention=convention)
    assert len(published) >= 70
    assert list(map(list, tracker.boxes)) == published
