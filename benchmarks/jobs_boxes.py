"""Scoring one-pass benchmarks, beside got10k when that is spared its listing of frames."""

from jobs import Job, Peer
from peers import OURSELVES


def beside_got10k(title: str, folder: str, dataset: str, truth: str) -> Job:
    return Job(
        f"`score` {title}, no frames listed",
        folder,
        f"score {dataset}",
        f"score('{dataset}')",
        Peer("got10k", f"{dataset} '{truth}'", "out/*/*.json", "peer_got10k_boxes.py"),
        least_ratio=2,
        most_mb=1000,
        is_new=True,
    )


JOBS = [
    beside_got10k("9 trackers on OTB-100", "boxes", "otb100", "*/groundtruth_rect*.txt"),
    beside_got10k("TNL2K's 700 sequences", "boxes", "tnl2k", "*/groundtruth.txt"),
    beside_got10k("LaSOT's 280 sequences", "boxes", "lasot", "*/*/groundtruth.txt"),
    Job(
        "`score` TNL2K ten times over, beside once, no frames listed",
        "boxes",
        "score tenfold --like tnl2k",
        peer=Peer(OURSELVES, "score tnl2k"),
        least_ratio=0.1,
        is_new=True,
    ),
]
