"""VOT's newer protocols, on the reference sequences repeated to the real benchmarks' size."""

from jobs import READER, VOT_SCORES, Job, Peer

RUN_ANCHORS = (
    f"run --tracker '{READER}' --dataset vot2020 --results out",
    f"run('{READER}', 'vot2020', results='out')",
    Peer("vot-anchors", "evaluate --workspace running Reader", "running/results/*/*/*/*_0*"),
)


def scoring(title: str, folder: str, name: str, least_ratio: float | None = None) -> Job:
    command, call = f"score {name}", f"score('{name}')"
    return Job(title, folder, command, call, VOT_SCORES, least_ratio, most_mb=1000, is_new=True)


JOBS = [
    scoring("`score` 5 trackers' masks from anchors, 20,000 frames", "anchors", "vot2020", 10),
    scoring("`score` 1 tracker's masks from anchors, 20,000 frames", "anchors-1", "vot2020", 10),
    scoring("`score` 1 tracker long-term, 255,000 frames", "long-term", "votlt2019", 5),
    Job("`run` from anchors, 20 sequences", "anchor-frames", *RUN_ANCHORS, 5, is_new=True),
]
