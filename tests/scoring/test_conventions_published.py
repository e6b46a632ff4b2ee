"""Real annotations and results must get the scores that each toolkit's own code gives them."""

import csv
import shutil
import tarfile
from itertools import groupby

import numpy as np
import pytest

from builders import write_rows
from trackbench import BENCHMARKS, open_dataset

DERIVED = {
    "derived:first-box": lambda rows: rows[:1] * len(rows),
    "derived:previous-truth": lambda rows: rows[:1] + rows[:-1],
}


@pytest.fixture(scope="module")
def more(shared, reference, tmp_path_factory):
    """The further benchmarks, with results made from the truth where none are published."""
    folder = tmp_path_factory.mktemp("more")
    with tarfile.open(shared / "more-benchmarks/reference.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    shutil.copytree(reference / "datasets/lasot", folder / "datasets/lasot", dirs_exist_ok=True)
    for name in ("datasets/otb100", "datasets/uav123", "results/otb100", "results/uav123"):
        (folder / name).symlink_to(reference / name)
    (folder / "results/lasot").symlink_to(reference / "results/lasot")
    for name in ("tnl2k", "vasttrack"):
        for path in (folder / "datasets" / name).rglob("[Gg]roundtruth.txt"):
            for label, derive in DERIVED.items():
                result = folder / "results" / name / label / f"{path.parent.name}.txt"
                result.parent.mkdir(parents=True, exist_ok=True)
                result.write_text("\n".join(derive(path.read_text().split())))
    return folder


def test_every_expected_score_is_matched_in_every_convention(cli, shared, more):
    text = (shared / "more-benchmarks/expected.csv").read_text()
    # Without its cover labels and image sizes, GOT-10k cannot be scored by its rules.
    expected = [row for row in csv.DictReader(text.splitlines()) if row["dataset"] != "got10k_val"]
    assert len(expected) == 284

    def table(row):
        return row["dataset"], row["convention"], row["tracker"].endswith(":all-129")

    places = ("--data", more / "datasets", "--results", more / "results")
    but_diving = [
        path.name for path in (more / "datasets/tc128").iterdir() if path.name != "Diving"
    ]
    for (dataset, convention, is_all), group in groupby(sorted(expected, key=table), table):
        rows = [row | {"tracker": row["tracker"].removesuffix(":all-129")} for row in group]
        convention, _, rule = convention.partition(":")
        options = [f"--tracker={label}" for label in {row["tracker"] for row in rows}]
        options += ["--like", "lasot_ext"] if rule else []
        options += (
            ["--sequences", ",".join(but_diving)] if dataset == "tc128" and not is_all else []
        )
        scores = cli.rows(f"score {dataset} --convention {convention}", *places, *options)
        by_tracker = {score["tracker"]: score for score in scores}
        for row in rows:
            ours = by_tracker[row["tracker"]]
            assert ours["convention"] == convention
            assert ours[row["metric"]] == pytest.approx(float(row["computed"]), abs=1e-5), row


def test_the_table_says_how_far_the_papers_convention_is_off(cli, more):
    places = ("--data", more / "datasets", "--results", more / "results")
    text = " ".join(cli("score tnl2k --tracker derived:previous-truth", *places).stdout.split())
    assert "--convention pytracking-fork" in text
    assert "Norm. precision differs by up to 0.0815" in text  # 0.938194 − 0.856650
    assert "Most papers" not in cli("score lasot", *places).stdout


def test_the_real_annotations_have_their_published_counts(more):
    def sequences(name):
        return open_dataset(name, more / "datasets").sequences

    tc128 = {one.name: one for one in sequences("tc128")}
    assert (len(tc128), sum(map(len, tc128.values()))) == (129, 55_346)
    assert (tc128["David"].frames.first, len(tc128["Tiger1"])) == (300, 354)
    assert sum("LT" in one.attributes for one in sequences("uavdt")) == 6
    assert all(one.sentence for one in sequences("lasot"))


@pytest.mark.parametrize(
    ("name", "attribute", "count"),
    [("lasot", "FOC", 118), ("tnl2k", "AS", 100), ("tc128", "OPR", 73), ("dtb70", "FCM", 41)],
)
def test_attributes_have_their_published_counts(more, name, attribute, count):
    shutil.copy(more / f"tables/{name}.csv", more / f"datasets/{name}/attributes.csv")
    sequences = open_dataset(name, more / "datasets").sequences
    assert sum(attribute in one.attributes for one in sequences) == count


@pytest.mark.parametrize("name", ["lasot", "tnl2k", "tc128", "dtb70", "avist", "vasttrack"])
def test_attributes_are_in_the_toolkits_order(more, name):
    header = (more / f"tables/{name}.csv").read_text().partition("\n")[0].split(",")
    assert tuple(filter(str.isupper, header)) == BENCHMARKS[name].attributes.names


def test_nfs_results_are_found_by_their_prefix_and_cut_as_pytracking_does(cli, more):
    for row in csv.DictReader((more / "tables/nfs30.csv").read_text().splitlines()):
        truth = np.tile([row[key] for key in "xywh"], (int(row["frames"]), 1))
        write_rows(f"datasets/nfs30/anno/nfs_{row['sequence']}.txt", truth)
    results = "--results", more / "results"
    assert "nfs_dog_2.txt has 1030 rows" in cli.refusal("score nfs30", *results)
    rows = cli.rows("score nfs30 --convention pytracking", *results)
    assert [row["sequences"] for row in rows] == [100, 100]
