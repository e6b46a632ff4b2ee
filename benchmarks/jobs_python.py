"""A tracker in an environment of its own, beside the same in trackbench's and over TraX."""

from jobs import RUN_OTB, Job, Peer, resets
from peers import OURSELVES

ONE_PASS, _, _ = RUN_OTB
WITH_RESETS, _, RESETS_OVER_TRAX = resets("vot2017")
WITHOUT_PYTHON = Peer(OURSELVES, ONE_PASS)
OVER_TRAX = Peer("vot", "evaluate --workspace running Reader", "running/results/*/*/*/*_001.*")


def through_python(title: str, folder: str, command: str, peer: Peer, ratio: float | None) -> Job:
    return Job(
        f"`run --python` {title}",
        folder,
        command,
        peer=peer,
        least_ratio=ratio,
        is_new=True,
        environment="numpy",
    )


JOBS = [
    through_python("on 29,970 real OTB frames", "long-otb", ONE_PASS, WITHOUT_PYTHON, 0.8),
    through_python("on the same, beside TraX", "long-otb", ONE_PASS, OVER_TRAX, 3),
    through_python(
        "with resets, 3 times 5 VOT2017 sequences", "real", WITH_RESETS, RESETS_OVER_TRAX, 3
    ),
    through_python("small", "small-otb", ONE_PASS, WITHOUT_PYTHON, None),
]
