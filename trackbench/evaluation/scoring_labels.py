"""Read and score several labels, on several cores if that pays."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from trackbench.catalogue.dataset import PARTS
from trackbench.core.names import some
from trackbench.core.parallel import in_parallel, in_parts
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.entry import Entry, entry_of
from trackbench.evaluation.findings import Findings
from trackbench.evaluation.labels import LabelResults
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.evaluation.tally import Tally, tally_of
from trackbench.store.foreign import LengthRules, zero_run

OnRuns = Callable[[Leaderboard, str, Sequence, list[Trajectory]], None]
"""Is shown each label's runs on each sequence, which a leaderboard does not keep."""

Part = tuple[Findings, Tally | TrackbenchError]
"""A label on some of the sequences, with the error in place of the tally if it is refused."""


def scored(
    board: Leaderboard,
    labels: list[LabelResults],
    lengths: LengthRules,
    is_detailed: bool,
    on_runs: OnRuns | None,
) -> Iterator[tuple[LabelResults, Entry | None]]:
    """Yield each label with its entry, if it has one. Its `diagnostics` are filled by then."""
    groups = in_parts(board.sequences, math.ceil(PARTS / max(len(labels), 1)))
    tasks = [(stored, group) for stored in labels for group in groups]
    # `on_runs`, and perhaps a plug-in's scorer, keep what they see.
    is_built_in = type(board.scorer).__module__.startswith("trackbench.")
    each = in_parallel if is_built_in and not on_runs else map
    parts = iter(each(lambda task: _part(board, task[0], task[1], on_runs), tasks))
    for stored in labels:
        try:
            entry = _entry(board, stored, list(islice(parts, len(groups))), lengths, is_detailed)
        except TrackbenchError as error:
            stored.diagnostics.faults.append(str(error))
            entry = None
        yield stored, entry
    next(parts, None)  # That lets the other processes go.


def _part(
    board: Leaderboard, stored: LabelResults, sequences: list[Sequence], on_runs: OnRuns | None
) -> Part:
    findings = Findings()

    def all_runs() -> Iterator[tuple[Sequence, list[Trajectory]]]:
        for sequence, runs in stored.read_part(sequences, findings):
            yield sequence, runs
            if on_runs:
                on_runs(board, stored.label, sequence, runs)

    try:
        return findings, tally_of(stored.label, all_runs(), board.scorer, board.papers_scorer)
    except TrackbenchError as error:
        return findings, error
    finally:
        if sequences[-1] is board.sequences[-1]:
            stored.forget_files()


def _entry(
    board: Leaderboard,
    stored: LabelResults,
    parts: list[Part],
    lengths: LengthRules,
    is_detailed: bool,
) -> Entry | None:
    findings, tally, label, record = Findings(), Tally(), stored.label, stored.record
    for found, counted in parts:
        if isinstance(counted, TrackbenchError):
            raise counted
        findings.add(found)
        tally.add(counted)
    stored.conclude(findings)
    filled = []
    if lengths.fills_missing_files and findings.present and not record:
        filled = findings.lacking
    if names := set(filled):
        zeros = ((one, [zero_run(one)]) for one in board.sequences if one.name in names)
        tally.add(tally_of(label, zeros, board.scorer))
        stored.diagnostics.notes.append(
            f"{label} has no file for {some(filled)}, which {board.scorer.rules} score as zeros"
        )
    budget_ms = record.budget_ms if record else None
    entry = entry_of(label, tally, board.scorer, board.sequences, budget_ms, record, is_detailed)
    if entry is None:
        return None
    return replace(entry, missing=entry.missing + filled, averaged_runs=stored.averaged_runs)
