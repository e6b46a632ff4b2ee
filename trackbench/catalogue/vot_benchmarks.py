"""VOT's challenges from 2020 on, its long-term ones, VOTS and DiDi, as data."""

from dataclasses import replace

from trackbench.catalogue.benchmark import Benchmark, Evaluation
from trackbench.catalogue.experiments import otb_evaluations
from trackbench.catalogue.vot_experiments import (
    ANCHORS,
    LONG_TERM,
    OPEN_EVALUATIONS,
    VOTS,
    WITH_MASKS,
    in_real_time,
)
from trackbench.datasets.vot import VotReader, with_own_anchors
from trackbench.scoring.anchors import AnchorScorer
from trackbench.scoring.average_overlap import AverageOverlapScorer
from trackbench.scoring.long_term import LongTermScorer
from trackbench.scoring.one_pass import PlainScorer
from trackbench.scoring.vots import VotsScorer

HOST = "https://data.votchallenge.net"
EAO_INTERVAL = 115, 755
FRAMES = "<sequence>/color/00000001.jpg"


def _challenge(
    title: str, path: str, size: int | None, layout: str, *evaluations: Evaluation
) -> Benchmark:
    """Return a benchmark with its own experiments, and then those that any can be run under."""
    names = tuple(one.experiment.name for one in evaluations)
    others = (*otb_evaluations(PlainScorer()), *OPEN_EVALUATIONS)
    return Benchmark(
        VotReader(takes_codes=True),
        evaluations + tuple(one for one in others if one.experiment.name not in names),
        f"{layout} and {FRAMES}",
        archive=names,
        usual_metrics=tuple(metric.name for metric in evaluations[0].scorer.metrics[:3]),
        title=title,
        size=size,
        source=f"{HOST}/{path}",
        download_format="description.json",
    )


def _anchored(title: str, path: str, size: int, *evaluations: Evaluation) -> Benchmark:
    evaluations = evaluations or (
        Evaluation(replace(ANCHORS, name="baseline"), AnchorScorer(EAO_INTERVAL)),
        Evaluation(in_real_time(ANCHORS), AnchorScorer(EAO_INTERVAL, is_real_time=True)),
        Evaluation(WITH_MASKS, AverageOverlapScorer()),
    )
    layout = "<sequence>/groundtruth.txt, <sequence>/anchor.value"
    return replace(_challenge(title, path, size, layout, *evaluations), select=with_own_anchors)


def _long_term(year: int, path: str, size: int | None, data_from: str | None = None) -> Benchmark:
    evaluation, layout = Evaluation(LONG_TERM, LongTermScorer()), "<sequence>/groundtruth.txt"
    return replace(_challenge(f"VOT-LT{year}", path, size, layout, evaluation), data_from=data_from)


def _vots(
    title: str, path: str, size: int | None, scorer: VotsScorer, data_from: str | None = None
) -> Benchmark:
    evaluations = replace(VOTS, name="baseline"), in_real_time(VOTS)
    layout = "<sequence>/groundtruth.txt or groundtruth_<id>.txt,"
    benchmark = _challenge(title, path, size, layout, *(Evaluation(e, scorer) for e in evaluations))
    reader = VotReader(takes_codes=True, is_vots=True)
    return replace(
        benchmark,
        reader=reader,
        archive=("baseline",),
        is_scored_by_server=path == "vots2023/dataset",
        data_from=data_from,
    )


LATER_VOT_BENCHMARKS = {
    "vot2020": _anchored("VOT2020", "vot2020/shortterm", 60),
    "vot2021": _anchored("VOT2021", "vot2021/shortterm", 60),
    "vot2022": _anchored("VOT-STs2022", "vot2022/sts", 62),
    "vot2022_box": _anchored("VOT-STb2022", "vot2022/stb", 62),
    "votrgbt2020": _anchored(
        "VOT-RGBT2020",
        "vot2020/rgbtir/meta",
        60,
        Evaluation(
            in_real_time(ANCHORS, "baseline"), AnchorScorer(EAO_INTERVAL, is_real_time=True)
        ),
    ),
    "votlt2018": _long_term(2018, "vot2018/longterm", 35),
    "votlt2019": _long_term(2019, "vot2019/longterm", 50),
    "votlt2020": _long_term(2020, "vot2019/longterm", 50, data_from="votlt2019"),
    "votlt2021": _long_term(2021, "vot2019/longterm", 50, data_from="votlt2019"),
    "votlt2022": _long_term(2022, "vot2022/lt", None),
    "vots2023": _vots("VOTS2023", "vots2023/dataset", 144, VotsScorer()),
    "vots2024": _vots("VOTS2024", "vots2023/dataset", 144, VotsScorer(), data_from="vots2023"),
    "vots2025": _vots("VOTS2025", "vots2023/dataset", 144, VotsScorer(), data_from="vots2023"),
    "votst_val": _vots("VOTSt val", "vots2024/vost-val", 70, VotsScorer(tag="evaluation")),
    "didi": replace(
        _vots("DiDi", "", 180, VotsScorer(scores_boxes=True)),
        source="https://go.vicos.si/didi",
        download_format=None,
    ),
}
