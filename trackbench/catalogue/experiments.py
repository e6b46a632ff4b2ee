"""OTB's and VOT's experiments, which every built-in benchmark can be run under."""

from trackbench.catalogue.benchmark import Evaluation
from trackbench.experiment.experiment import DEFAULT_BUDGET_MS, Experiment
from trackbench.experiment.starts import spatial_starts, temporal_starts
from trackbench.scoring.one_pass import OtbScorer
from trackbench.scoring.resets import ResetScorer
from trackbench.scoring.unsupervised import UnsupervisedScorer
from trackbench.scoring.vot_rules import VotRules
from trackbench.store.box_files import OPE_FILES, SRE_FILES, TRE_FILES
from trackbench.store.vot_files import VOT_FILES

OPE = Experiment("ope", OPE_FILES)
TRE = Experiment("tre", TRE_FILES, starts=temporal_starts)
SRE = Experiment("sre", SRE_FILES, starts=spatial_starts)
BASELINE = Experiment("baseline", VOT_FILES, resets=True, repetitions=15)
UNSUPERVISED = Experiment("unsupervised", VOT_FILES)
REALTIME = Experiment("realtime", VOT_FILES, resets=True, budget_ms=DEFAULT_BUDGET_MS)


def otb_evaluations(scorer: OtbScorer, repetitions: int = 1) -> tuple[Evaluation, ...]:
    """Return the experiments `ope`, `tre` and `sre`, with a scorer.

    Args:
        scorer: The benchmark's one-pass rules.
        repetitions: The most runs under `ope`.

    Example:
        >>> [one.experiment.name for one in otb_evaluations(OtbScorer())]
        ['ope', 'tre', 'sre']
    """
    experiments = OPE.configured(None, repetitions), TRE, SRE
    return tuple(Evaluation(experiment, scorer) for experiment in experiments)


def vot_evaluations(
    eao_interval: tuple[int, int] | None = None,
    rules: VotRules | None = None,
    expects_tags: bool = False,
) -> tuple[Evaluation, ...]:
    """Return the experiments `baseline`, `unsupervised` and `realtime`, with VOT's scorers.

    Args:
        eao_interval: The sequence lengths for EAO. By default they are estimated.
        rules: How overlap is measured. By default it is as in VOT2016 to 2019.
        expects_tags: A copy without tag files gets a note.

    Example:
        >>> [one.experiment.name for one in vot_evaluations((100, 356))]
        ['baseline', 'unsupervised', 'realtime']
    """
    with_resets = ResetScorer(rules or VotRules(), eao_interval, expects_tags)
    return (
        Evaluation(BASELINE, with_resets),
        Evaluation(UNSUPERVISED, UnsupervisedScorer(rules or VotRules())),
        Evaluation(REALTIME, with_resets),
    )
