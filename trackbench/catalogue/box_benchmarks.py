"""The one-pass benchmarks that anyone can score, apart from OTB, as data."""

from dataclasses import replace
from functools import partial

from trackbench.catalogue.benchmark import Benchmark, Evaluation
from trackbench.catalogue.experiments import (
    CUT,
    FORK,
    one_pass,
    vot_evaluations,
    with_robustness_tests,
)
from trackbench.catalogue.vot_experiments import OPEN_EVALUATIONS
from trackbench.datasets import lasot, layouts, nfs, pysot_json, uav
from trackbench.datasets.attributes import Attributes
from trackbench.datasets.folders import first_of
from trackbench.datasets.listing import Reader
from trackbench.scoring.one_pass import LasotScorer, NfsScorer, OtbScorer, ZeroRowScorer
from trackbench.scoring.toolkit_rules import PytrackingScorer
from trackbench.store.foreign import LengthRules

AUC_AND_PRECISION = ("auc", "precision")
WITH_NORMALISED = ("auc", "normalised_precision", "precision")
HUGGING_FACE = "https://huggingface.co/datasets"
GITHUB_FILES = "https://raw.githubusercontent.com"
LASOT_LAYOUT = (
    "<class>/<class>-<n>/ with img/, groundtruth.txt, full_occlusion.txt and out_of_view.txt"
)


def every_experiment(ope: Evaluation) -> tuple[Evaluation, ...]:
    """Return a benchmark's own `ope`, and then the experiments that any can be run under."""
    return with_robustness_tests(ope) + vot_evaluations() + OPEN_EVALUATIONS


def or_pysot_json(reader: Reader, origin: int) -> Reader:
    return first_of(reader, partial(pysot_json.find, origin=origin))


def _attributes(names: str, file: str = "{name}.txt", url: str | None = None) -> Attributes:
    return Attributes(tuple(names.split()), file, url)


def _uav(annotations: str, size: int, data_from: str | None = None) -> Benchmark:
    return Benchmark(
        or_pysot_json(uav.reader(annotations), origin=1),
        every_experiment(one_pass(OtbScorer(), FORK, is_uav=True)),
        f"anno/{annotations}/<sequence>.txt and "
        f"data_seq/{annotations.replace('20L', '123')}/<video>/000001.jpg",
        result_prefix="uav_",
        usual_metrics=AUC_AND_PRECISION,
        title=annotations.replace("_", "@"),
        size=size,
        source="https://cemse.kaust.edu.sa/ivul/uav123",
        data_from=data_from,
    )


def _nfs(fps: int, title: str, *other_forms: Reader) -> Benchmark:
    return Benchmark(
        first_of(partial(nfs.find, fps=fps), *other_forms),
        every_experiment(one_pass(NfsScorer(), FORK)),
        f"<sequence>/{fps}/<sequence>.txt and <sequence>/{fps}/<sequence>/00001.jpg",
        result_prefix="nfs_",
        usual_metrics=("auc",),
        title=title,
        size=100,
        source="http://ci2cv.net/nfs/index.html",
        data_from="nfs",
    )


_BY_OTB_RULES = every_experiment(one_pass(OtbScorer(), FORK))
_WITH_ZERO_ROWS = one_pass(ZeroRowScorer(), lengths=CUT)
_LASOT_ATTRIBUTES = _attributes("IV POC DEF MB CM ROT BC VC SV FOC FM OV LR ARC")

BOX_BENCHMARKS = {
    "uav123": _uav("UAV123", 123),
    "uav123_10fps": _uav("UAV123_10fps", 123),
    "uav20l": _uav("UAV20L", 20, data_from="uav123"),
    "lasot": Benchmark(
        lasot.find,
        every_experiment(one_pass(LasotScorer(), FORK, CUT, is_lasot=True)),
        f"testing_set.txt, and {LASOT_LAYOUT}",
        usual_metrics=WITH_NORMALISED,
        title="LaSOT",
        size=280,
        source=f"{HUGGING_FACE}/l-lt/LaSOT",
        download_format="zip per class",
        select=lasot.only_test_set,
        attributes=replace(
            _LASOT_ATTRIBUTES,
            url=f"{GITHUB_FILES}/HengLan/LaSOT_Evaluation_Toolkit/95bf38ae4f75/annos/att",
        ),
    ),
    "lasot_ext": Benchmark(
        lasot.find_extension,
        every_experiment(one_pass(LasotScorer(), FORK, CUT)),
        LASOT_LAYOUT,
        usual_metrics=WITH_NORMALISED,
        title="LaSOT-ext",
        size=150,
        source=f"{HUGGING_FACE}/l-lt/LaSOT-ext",
        download_format="zip per class",
        select=lasot.only_extension,
        attributes=_LASOT_ATTRIBUTES,
        data_from="lasot_extension_subset",
    ),
    "tnl2k": Benchmark(
        or_pysot_json(layouts.TNL2K, origin=0),
        every_experiment(replace(_WITH_ZERO_ROWS, papers_convention=FORK)),
        "<sequence>/ with imgs/, groundtruth.txt and language.txt",
        usual_metrics=AUC_AND_PRECISION,
        title="TNL2K",
        size=700,
        source="https://github.com/wangxiao5791509/TNL2K_evaluation_toolkit",
        attributes=_attributes(
            "CM ROT DEF FOC IV OV POC VC SV BC MB ARC LR FM AS TC MS", "{name}_attribute.txt"
        ),
    ),
    "vasttrack": Benchmark(
        layouts.VASTTRACK,
        every_experiment(_WITH_ZERO_ROWS),
        "<class>/<class>-<n>/ with imgs/, Groundtruth.txt and nlp.txt",
        usual_metrics=WITH_NORMALISED,
        title="VastTrack",
        size=3500,
        source="https://github.com/HengLan/VastTrack",
        attributes=_attributes("LR SV FM ARC IV INV DEF ROT BC MB"),
    ),
    "nfs30": _nfs(30, "NfS", nfs.in_pytracking_form, pysot_json.find),
    "nfs240": _nfs(240, "NfS 240 FPS"),
    "tc128": Benchmark(
        or_pysot_json(layouts.TC128, origin=1),
        _BY_OTB_RULES,
        "<video>/ with img/, <video>_gt.txt and <video>_frames.txt",
        result_prefix="tpl_",
        usual_metrics=AUC_AND_PRECISION,
        title="TC128",
        size=129,
        source="http://www.dabi.temple.edu/~hbling/data/TColor-128/Temple-color-128.zip",
        download_format="one zip",
        attributes=_attributes("IV OPR SV OCC DEF MB FM IPR OV BC LR"),
    ),
    "dtb70": Benchmark(
        or_pysot_json(layouts.DTB70, origin=1),
        _BY_OTB_RULES,
        "<video>/img/00001.jpg and <video>/groundtruth_rect.txt",
        usual_metrics=AUC_AND_PRECISION,
        title="DTB70",
        size=70,
        source="https://github.com/flyers/drone-tracking",
        attributes=_attributes(
            "SV ARV OCC DEF FCM IPR OPR OV BC SOA MB",
            url=f"{GITHUB_FILES}/flyers/drone-tracking/c42e1833acfb/experiments/anno/att",
        ),
    ),
    "uavdt": Benchmark(
        or_pysot_json(layouts.UAVDT, origin=1),
        _BY_OTB_RULES,
        "UAV-benchmark-SOT_v1.0/anno/<sequence>_gt.txt and UAV-benchmark-S/<sequence>/",
        usual_metrics=AUC_AND_PRECISION,
        title="UAVDT",
        size=50,
        source="https://sites.google.com/view/grli-uavdt",
    ),
    "visdrone": Benchmark(
        or_pysot_json(layouts.VISDRONE, origin=1),
        _BY_OTB_RULES,
        "VisDrone2019-SOT-test-dev/ with annotations/<sequence>.txt and sequences/<sequence>/",
        usual_metrics=AUC_AND_PRECISION,
        title="VisDrone-SOT",
        size=35,
        source="https://github.com/VisDrone/VisDrone-Dataset",
    ),
    "avist": Benchmark(
        layouts.AVIST,
        every_experiment(
            one_pass(PytrackingScorer(), lengths=LengthRules(True, pads_missing=True))
        ),
        "anno/<sequence>.txt, full_occlusion/, out_of_view/ and sequences/<sequence>/",
        usual_metrics=("auc", "op50", "op75"),
        title="AVisT",
        size=120,
        source="https://sites.google.com/view/avist-benchmark",
        attributes=_attributes("WC OE IE TE CM"),
    ),
}
