"""OTB's and VOT's experiments, which every built-in benchmark can be run under."""

from dataclasses import replace

from trackbench.catalogue.benchmark import Evaluation
from trackbench.experiment.conventions import OFFICIAL
from trackbench.experiment.experiment import DEFAULT_BUDGET_MS, Experiment
from trackbench.experiment.starts import spatial_starts, temporal_starts
from trackbench.scoring.one_pass import OtbScorer
from trackbench.scoring.resets import ResetScorer
from trackbench.scoring.toolkit_rules import ForkScorer, PysotScorer, PytrackingScorer
from trackbench.scoring.unsupervised import UnsupervisedScorer
from trackbench.scoring.vot_rules import VotRules
from trackbench.store.box_files import OPE_FILES, SRE_FILES, TRE_FILES
from trackbench.store.foreign import EXACT_LENGTHS, LengthRules
from trackbench.store.vot_files import VOT_FILES

OPE = Experiment("ope", OPE_FILES)
TRE = Experiment("tre", TRE_FILES, starts=temporal_starts)
SRE = Experiment("sre", SRE_FILES, starts=spatial_starts)
BASELINE = Experiment("baseline", VOT_FILES, resets=True, repetitions=15)
UNSUPERVISED = Experiment("unsupervised", VOT_FILES)
REALTIME = Experiment("realtime", VOT_FILES, resets=True, budget_ms=DEFAULT_BUDGET_MS)

FORK = "pytracking-fork"
CUT = LengthRules(cuts_surplus=True)


def one_pass(
    scorer: OtbScorer,
    papers: str = OFFICIAL,
    lengths: LengthRules = EXACT_LENGTHS,
    *,
    is_lasot: bool = False,
    is_uav: bool = False,
) -> Evaluation:
    """Return `ope` with the official rules, and with those of pytracking, its forks and pysot.

    Args:
        scorer: The official rules.
        papers: The convention that most papers report.
        lengths: What the official rules do with results of the wrong length.
        is_lasot: This is LaSOT itself, for which those toolkits make exceptions.
        is_uav: The same for UAV123.
    """
    fitted = LengthRules(cuts_surplus=True, pads_missing=not is_lasot)
    conventions = {
        "pytracking": (PytrackingScorer(is_lasot, is_uav), fitted),
        FORK: (ForkScorer(is_lasot, is_uav), fitted),
        "pysot": (PysotScorer(), LengthRules(cuts_surplus=is_lasot)),
    }
    return Evaluation(OPE, scorer, lengths, conventions, papers)


def with_robustness_tests(ope: Evaluation) -> tuple[Evaluation, ...]:
    """Return `ope`, and `tre` and `sre` by its official rules."""
    return ope, *(Evaluation(experiment, ope.scorer) for experiment in (TRE, SRE))


def otb_evaluations(scorer: OtbScorer, repetitions: int = 1) -> tuple[Evaluation, ...]:
    """Return the experiments `ope`, `tre` and `sre`, with a scorer.

    Args:
        scorer: The benchmark's one-pass rules. `ope` can be scored by each `--convention` too.
        repetitions: The most runs under `ope`.

    Example:
        >>> [one.experiment.name for one in otb_evaluations(OtbScorer())]
        ['ope', 'tre', 'sre']
    """
    ope = replace(one_pass(scorer), experiment=OPE.configured(None, repetitions))
    return with_robustness_tests(ope)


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
