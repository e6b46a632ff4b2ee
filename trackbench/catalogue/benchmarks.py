"""The named benchmarks as data, and the layouts that any other folder may have."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from trackbench.catalogue.benchmark import Benchmark, Evaluation
from trackbench.catalogue.box_benchmarks import (
    AUC_AND_PRECISION,
    BOX_BENCHMARKS,
    HUGGING_FACE,
    WITH_NORMALISED,
    every_experiment,
    or_pysot_json,
)
from trackbench.catalogue.experiments import FORK, OPE, one_pass, otb_evaluations, vot_evaluations
from trackbench.catalogue.vot_benchmarks import LATER_VOT_BENCHMARKS
from trackbench.catalogue.vot_experiments import OPEN_EVALUATIONS
from trackbench.datasets import got10k, lasot, layouts, otb, pysot_json, tracks, uav, videos, vot
from trackbench.datasets.folders import FolderReader, all_of, first_of
from trackbench.datasets.listing import Listing, Reader
from trackbench.errors import TrackbenchError
from trackbench.plugins import registry
from trackbench.scoring.one_pass import OtbScorer, PlainScorer
from trackbench.scoring.server_rules import Got10kScorer, TrackingNetScorer
from trackbench.scoring.vot_rules import VotRules
from trackbench.store import pack
from trackbench.store.foreign import LengthRules

OTB_LAYOUT = "<video>/img/0001.jpg and <video>/groundtruth_rect.txt"
VOT_LAYOUT = "<sequence>/groundtruth.txt, and <sequence>/color/00000001.jpg or the images beside it"
WITHOUT_VOT_TRUTH = vot_evaluations(rules=VotRules(leaves_out_unannotated=True))
PLAIN = otb_evaluations(PlainScorer()) + WITHOUT_VOT_TRUTH + OPEN_EVALUATIONS


def _otb_members(name: str, found: Listing, folder: Path) -> Listing:
    return {member: found[member] for member in otb.members(name) if member in found}


def _otb(name: str, title: str, size: int, within: str | None = None) -> Benchmark:
    return Benchmark(
        otb.find,
        every_experiment(one_pass(OtbScorer(), FORK)),
        OTB_LAYOUT,
        usual_metrics=AUC_AND_PRECISION,
        title=title,
        size=size,
        source="http://cvlab.hanyang.ac.kr/tracker_benchmark/seq",
        download_format="zip files",
        select=partial(_otb_members, name),
        data_from=within,
        results_from=within,
    )


def _vot(
    year: int, size: int, eao_interval: tuple[int, int] | None = None, data_from: str | None = None
) -> Benchmark:
    rules = VotRules(has_old_raster=year <= 2015, has_unbounded_eao=year == 2015)
    return Benchmark(
        or_pysot_json(vot.find_official, origin=0),
        vot_evaluations(eao_interval, rules, expects_tags=True)
        + otb_evaluations(OtbScorer())
        + OPEN_EVALUATIONS,
        VOT_LAYOUT,
        usual_metrics=("eao", "accuracy", "failures"),
        title=f"VOT{year}",
        size=size,
        source=f"https://data.votchallenge.net/vot{year}/{'dataset' if year < 2016 else 'main'}",
        download_format="description.json",
        data_from=data_from,
    )


def _got10k(title: str, splits: tuple[str, ...], size: int | None = None) -> Benchmark:
    return Benchmark(
        partial(got10k.find, splits=splits),
        every_experiment(Evaluation(replace(OPE, repetitions=3), Got10kScorer())),
        f"{' or '.join(f'{split}/' for split in splits)} with list.txt, <sequence>/groundtruth.txt "
        "and <sequence>/00000001.jpg",
        submission=pack.got10k_submission,
        copies={"got10k": pack.got10k_submission},
        usual_metrics=("ao", "sr50", "sr75"),
        title=title,
        is_scored_by_server=splits == ("test",),
        has_withheld_test_set=len(splits) > 1,
        size=size,
        source="http://got-10k.aitestunion.com",
        data_from="got10k",
    )


def _trackingnet(title: str, *chunks: str) -> Benchmark:
    """Return TrackingNet with the sequences of the first of these patterns that has any."""
    reader = FolderReader(
        "anno/{name}.txt", ("frames/{name}", "data_seq/{name}"), may_withhold=True
    )
    lengths = LengthRules(pads_missing=True, fills_missing_files=True)
    return Benchmark(
        first_of(*(replace(reader, parts=(chunk,)) for chunk in chunks)),
        every_experiment(Evaluation(OPE, TrackingNetScorer(), lengths)),
        "TEST/ or TRAIN_<n>/ with anno/<sequence>.txt and frames/<sequence>/0.jpg",
        submission=pack.one_file,
        usual_metrics=WITH_NORMALISED,
        title=title,
        is_scored_by_server="TEST" in chunks,
        has_withheld_test_set="TEST" in chunks,
        source=f"{HUGGING_FACE}/SilvioGiancola/TrackingNet",
        data_from="trackingnet",
    )


BENCHMARKS = {
    "demo": Benchmark(vot.find, PLAIN, VOT_LAYOUT, title="demo", is_synthetic=True),
    "otb100": _otb("otb100", "OTB-100", 100),
    "otb50": _otb("otb50", "OTB-50", 50, within="otb100"),
    "otb2013": _otb("otb2013", "OTB-2013", 51, within="otb100"),
    "vot2013": _vot(2013, 16),
    "vot2014": _vot(2014, 25),
    "vot2015": _vot(2015, 60, (108, 371)),
    "vot2016": _vot(2016, 60, (108, 371)),
    "vot2017": _vot(2017, 60, (100, 356)),
    "vot2018": _vot(2018, 60, (100, 356), data_from="vot2017"),
    "vot2019": _vot(2019, 60, (46, 291)),
    **LATER_VOT_BENCHMARKS,
    **BOX_BENCHMARKS,
    "got10k": _got10k("GOT-10k", ("val", "test")),
    "got10k_val": _got10k("GOT-10k val", ("val",), 180),
    "got10k_test": _got10k("GOT-10k", ("test",), 180),
    "got10k_train": _got10k("GOT-10k train", ("train",)),
    "trackingnet": _trackingnet("TrackingNet", "TEST", "TRAIN_*", ""),
    "trackingnet_train": _trackingnet("TrackingNet train", "TRAIN_*"),
}
"""The built-in benchmarks, by name."""


def _layout_of(name: str, reader: Reader | None = None) -> Benchmark:
    known = BENCHMARKS[name]
    return Benchmark(reader or known.reader, PLAIN, known.layout, known.result_prefix)


# A layout that looks like a later one with extras comes first.
OTHER_DATASETS = (
    Benchmark(otb.find_any, PLAIN, OTB_LAYOUT),
    _layout_of("lasot", first_of(lasot.in_folders, lasot.in_toolkit)),
    _layout_of("got10k"),
    Benchmark(
        tracks.beside(all_of(vot.find, videos.find)),
        PLAIN,
        "<video>/ with its images, and CVAT's annotations.xml or MOT's gt/gt.txt",
    ),
    _layout_of("demo"),
    _layout_of("uav123", uav.reader("UAV123")),
    _layout_of("uav123_10fps", uav.reader("UAV123_10fps")),
    _layout_of("uav20l", uav.reader("UAV20L")),
    _layout_of("uavdt", layouts.UAVDT),
    _layout_of("avist", replace(layouts.AVIST, marker=layouts.AVIST.tags["out_of_view"])),
    _layout_of("trackingnet"),
    Benchmark(videos.find, PLAIN, "<name>.mp4 with its boxes in <name>.txt"),
    _layout_of("tc128", replace(layouts.TC128, marker="{name}/*_frames.txt")),
    _layout_of("visdrone", layouts.VISDRONE),
    Benchmark(pysot_json.find, PLAIN, "pysot's <dataset>.json"),
)


def benchmark_names() -> list[str]:
    """Return the names of the built-in benchmarks, and of those that packages add."""
    added = [name.lower() for name in registry.registered(registry.BENCHMARKS)]
    return list(dict.fromkeys([*BENCHMARKS, *added]))


def find_benchmark(name: str) -> Benchmark | None:
    """Return the benchmark of a name in any letter case, whether built in or added."""
    if name.lower() in BENCHMARKS:
        return BENCHMARKS[name.lower()]
    for key, point in registry.registered(registry.BENCHMARKS).items():
        if key.lower() == name.lower():
            if not isinstance(benchmark := point.load(), Benchmark):
                raise TrackbenchError(f"the plug-in {point.value} is not a trackbench.Benchmark")
            return benchmark
    return None


def require_benchmark(name: str) -> Benchmark:
    if benchmark := find_benchmark(name):
        return benchmark
    raise TrackbenchError(f"no benchmark {name!r}; choose from {', '.join(benchmark_names())}")
