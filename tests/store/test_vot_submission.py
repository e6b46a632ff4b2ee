"""Another toolkit's results with masks and confidences, read in place and packed for VOT."""

import zipfile
from pathlib import Path

import pytest

from builders import BOX, vot_video, write, write_rows
from trackbench.core import region_files

MASK = "m10,10,20,20,0,200"  # the upper half of `BOX`


def test_an_archive_holds_the_masks_confidences_and_times(cli):
    vot_video("a", [BOX] * 3, "votlt2019", images=None)
    runs = Path("results/votlt2019/T/longterm/a")
    write(runs / "a_001.txt", f"1\n{MASK}\n10,10,20,20\n")
    write(runs / "a_001_confidence.value", "\n0.25\n0.5\n")
    write_rows(runs / "a_001_time.value", [0.1] * 3)
    cli("pack votlt2019")
    with zipfile.ZipFile("votlt2019_T.zip") as archive:
        archive.extractall("unpacked")
    _, masks = region_files.read_binary(Path("unpacked/longterm/a/a_001.bin"))
    assert masks.boxes.tolist() == [[10, 10, 20, 10]]
    assert Path("unpacked/longterm/a/a_001_confidence.value").read_text().endswith("0.25\n0.5\n")
    assert Path("unpacked/longterm/a/a_001_time.value").exists()
    assert '"vot2019/longterm"' in Path("unpacked/manifest.yml").read_text()


def test_an_archive_needs_every_experiment(cli):
    write_rows(vot_video("a", [BOX] * 3, "vot2020", images=None) / "anchor.value", [1, 0, 0])
    write_rows("results/vot2020/T/baseline/a/a_00000000.txt", [1, BOX, BOX])
    assert "no realtime results for 1 of 1" in cli.refusal("pack vot2020")
    assert not list(Path().glob("*.zip"))


def test_each_objects_times_go_with_its_own_run(cli):
    folder = vot_video("a", [BOX] * 3, "votst_val", images=None)
    for target, seconds in {"1": 0.25, "10": 0.5}.items():
        write_rows(folder / f"groundtruth_{target}.txt", [BOX] * 3)
        stem = f"results/votst_val/T/baseline/a/a_{target}_001"
        write_rows(f"{stem}.txt", [1, BOX, BOX])
        write_rows(f"{stem}_time.value", [seconds] * 3)
    cli("pack votst_val")
    with zipfile.ZipFile("votst_val_T.zip") as archive:
        times = archive.read("baseline/a/a_10_001_time.value").split()
    assert list(map(float, times)) == pytest.approx([0.5] * 3)
