"""A tracker in an environment of its own, beside the same in trackbench's and over TraX."""

from jobs import RUN_OTB, Job, Peer, resets
from peers import OURSELVES

WITH_RESETS, _, OVER_TRAX = resets("vot2017")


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
    through_python(
        "on 29,970 real OTB frames", "long-otb", RUN_OTB[0], Peer(OURSELVES, RUN_OTB[0]), 0.8
    ),
    through_python("with resets, 3 times 5 VOT2017 sequences", "real", WITH_RESETS, OVER_TRAX, 3),
    through_python("small", "small-otb", RUN_OTB[0], Peer(OURSELVES, RUN_OTB[0]), None),
]
