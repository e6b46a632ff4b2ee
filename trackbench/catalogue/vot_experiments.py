"""VOT's experiments from 2020 on, and its long-term one."""

from dataclasses import replace

from trackbench.catalogue.benchmark import Evaluation
from trackbench.experiment.experiment import Experiment
from trackbench.experiment.realtime_clock import SkippingClock
from trackbench.experiment.vot_starts import anchor_starts, object_starts
from trackbench.scoring.anchors import USUAL_FPS, AnchorScorer
from trackbench.scoring.long_term import LongTermScorer
from trackbench.scoring.vots import VotsScorer
from trackbench.store.vot_files import ANCHOR_FILES, OBJECT_FILES, VOT_FILES

ANCHORS = Experiment("anchors", ANCHOR_FILES, anchor_starts, keeps_masks=True, protocol="anchors")
WITH_MASKS = Experiment("unsupervised", VOT_FILES, keeps_masks=True, protocol="VOT2020")
LONG_TERM = Experiment(
    "longterm", VOT_FILES, keeps_masks=True, needs_confidences=True, protocol="long-term"
)
VOTS = Experiment(
    "vots", OBJECT_FILES, object_starts, keeps_masks=True, follows_objects=True, protocol="VOTS"
)

OPEN_EVALUATIONS = (
    Evaluation(ANCHORS, AnchorScorer()),
    Evaluation(LONG_TERM, LongTermScorer()),
    Evaluation(VOTS, VotsScorer()),
)
"""The newer protocols under names of their own, which any dataset can be run under."""


def in_real_time(experiment: Experiment, name: str = "realtime") -> Experiment:
    """Return an experiment that is held to each sequence's frame rate, as from VOT2020 on."""
    return replace(
        experiment,
        name=name,
        budget_ms=1000 / USUAL_FPS,
        clock=SkippingClock,
        follows_frame_rate=True,
    )
