"""The named benchmarks, as data."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from trackbench.datasets import got10k, lasot, otb, trackingnet, uav, videos, vot
from trackbench.datasets.listing import Reader

OnePassRule = Literal["otb", "lasot", "got10k", "trackingnet"]


@dataclass(frozen=True)
class Benchmark:
    """A layout, and the rules of those who published it.

    Attributes:
        layout: What its folder holds, in words.
        source: Where to get it.
        fetched_as: Whose archives `source` serves, if it can be downloaded from there.
        size: How many sequences it has in full.
        shares: A benchmark whose folder holds this one's data too.
        is_otb_subset: Only OTB's table says which sequences belong, and results are shared too.
        eao_interval: The official range of sequence lengths, ends included.
    """

    reader: Reader
    layout: str
    source: str = ""
    fetched_as: Literal["otb", "vot"] | None = None
    size: int | None = None
    shares: str | None = None
    is_otb_subset: bool = False
    experiment: str = "ope"
    rule: OnePassRule = "otb"
    one_pass_repetitions: int = 1
    eao_interval: tuple[int, int] | None = None
    vot2015_overlap: bool = False
    is_synthetic: bool = False


_otb = partial(
    Benchmark,
    otb.find,
    "<video>/img/0001.jpg and <video>/groundtruth_rect.txt",
    "http://cvlab.hanyang.ac.kr/tracker_benchmark/seq",
    "otb",
    is_otb_subset=True,
)
_VOT_LAYOUT = (
    "<sequence>/groundtruth.txt, and <sequence>/color/00000001.jpg or the images beside it"
)


def _vot(year: int, size: int, eao_interval: tuple[int, int] | None = None) -> Benchmark:
    return Benchmark(
        partial(vot.find, tags=vot.OFFICIAL_TAGS),
        _VOT_LAYOUT,
        f"https://data.votchallenge.net/vot{year}/{'dataset' if year < 2016 else 'main'}",
        "vot",
        size,
        shares="vot2017" if year == 2018 else None,
        experiment="baseline",
        eao_interval=eao_interval,
        vot2015_overlap=year == 2015,
    )


def _uav(annotations: str, size: int | None, shares: str | None = None) -> Benchmark:
    return Benchmark(
        partial(uav.find, annotations=annotations),
        f"anno/{annotations}/<sequence>.txt and "
        f"data_seq/{annotations.replace('20L', '123')}/<video>/000001.jpg",
        "https://cemse.kaust.edu.sa/ivul/uav123",
        size=size,
        shares=shares,
    )


def _got10k(splits: tuple[str, ...], size: int | None = None) -> Benchmark:
    return Benchmark(
        partial(got10k.find, splits=splits),
        f"{' or '.join(f'{split}/' for split in splits)} with list.txt, <sequence>/groundtruth.txt "
        "and <sequence>/00000001.jpg",
        "http://got-10k.aitestunion.com",
        size=size,
        shares="got10k",
        rule="got10k",
        one_pass_repetitions=3,
    )


_lasot = partial(
    Benchmark,
    layout="testing_set.txt, and <class>/<class>-<n>/ with img/, groundtruth.txt, "
    "full_occlusion.txt and out_of_view.txt",
    source="http://vision.cs.stonybrook.edu/~lasot",
    rule="lasot",
)
_trackingnet = partial(
    Benchmark,
    layout="TEST/ or TRAIN_<n>/ with anno/<sequence>.txt and frames/<sequence>/0.jpg",
    source="https://huggingface.co/datasets/SilvioGiancola/TrackingNet",
    shares="trackingnet",
    rule="trackingnet",
)

BENCHMARKS = {
    "demo": Benchmark(vot.find, _VOT_LAYOUT, is_synthetic=True),
    "otb100": _otb(size=100),
    "otb50": _otb(size=50, shares="otb100"),
    "otb2013": _otb(size=51, shares="otb100"),
    "vot2013": _vot(2013, 16),
    "vot2014": _vot(2014, 25),
    "vot2015": _vot(2015, 60, (108, 371)),
    "vot2016": _vot(2016, 60, (108, 371)),
    "vot2017": _vot(2017, 60, (100, 356)),
    "vot2018": _vot(2018, 60, (100, 356)),
    "vot2019": _vot(2019, 60, (46, 291)),
    "uav123": _uav("UAV123", 123),
    "uav123_10fps": _uav("UAV123_10fps", 123),
    "uav20l": _uav("UAV20L", 20, shares="uav123"),
    "lasot": _lasot(lasot.find_test_set, size=280),
    "got10k": _got10k(("val", "test")),
    "got10k_val": _got10k(("val",), 180),
    "got10k_test": _got10k(("test",), 180),
    "got10k_train": _got10k(("train",)),
    "trackingnet": _trackingnet(trackingnet.find),
    "trackingnet_train": _trackingnet(partial(trackingnet.find, chunks=("TRAIN_*/",))),
}

# What any other folder may be. Layouts that look like a later one with extras come first.
LAYOUTS = (
    Benchmark(otb.find, BENCHMARKS["otb100"].layout),
    _lasot(lasot.find),
    _got10k(("val", "test")),
    Benchmark(vot.find, _VOT_LAYOUT),
    *(_uav(annotations, None) for annotations in ("UAV123", "UAV123_10fps", "UAV20L")),
    _trackingnet(trackingnet.find),
    Benchmark(videos.find, "<name>.mp4 with its boxes in <name>.txt"),
)
