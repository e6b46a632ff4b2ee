"""Find out whether stored results were made by the tracker that is loaded now."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.experiment.job import Job
from trackbench.runner.executors.executor import Executor, TrackerInfo
from trackbench.runner.replay import Replay, replay
from trackbench.store.own import OwnResults
from trackbench.store.receipt import frames_digest
from trackbench.store.record import Record
from trackbench.store.tracker_files import FileChange, is_built_in


@dataclass(frozen=True)
class Verdict:
    """Why stored results cannot be continued, if they cannot.

    Attributes:
        differences: What was asked for differently: a setting, the device, the budget.
        changes: What has changed in the tracker's files or behaviour. The user may accept these.
        tracker: The tracker, with all that it has used by now.
        note: What the user should know although the results can be continued.
    """

    differences: list[str]
    changes: list[str]
    tracker: TrackerInfo
    note: str | None = None


def examine(
    store: OwnResults, now: Record, executor: Executor, sequences: Iterable[Sequence]
) -> Verdict:
    """Compare a record with the loaded tracker, and replay a run on one of these `sequences`."""
    before, tracker = store.record(), executor.identify()
    if before is None:
        return Verdict([f"{store.record_path} is missing or damaged"], [], tracker)
    if differences := before.differences(now):
        return Verdict(differences, [], tracker)
    files = _changed_files(before, now, tracker)
    if inputs := [change for change in files if change.is_input]:
        return Verdict([], _in_words(inputs), tracker)

    # A file that may or may not matter has changed, so the whole run has to show whether it does.
    replayed = _replay_one(store, now, executor, sequences, is_whole=bool(files))
    if replayed is None:
        note = f"no run in {store.folder} could be made again, so only the tracker's files agree"
        return Verdict([], _in_words(files), tracker, note)
    tracker = replayed.tracker
    differences = before.differences(with_tracker(now, tracker))
    # The replay clears only a file that it used, and only if the tracker repeats itself.
    changes = _in_words(
        change
        for change in _changed_files(before, now, tracker)
        if change.is_input
        or replayed.difference
        or not replayed.repeats
        or not (change.was_loaded or change.name.startswith("/"))
    )
    if not replayed.difference:
        return Verdict(differences, changes, tracker)
    if replayed.starts_alike and not changes and _may_round_otherwise(before, tracker):
        note = f"{replayed.difference}, by no more than another machine or a GPU can cause"
        return Verdict(differences, [], tracker, note)
    return Verdict(differences, [*changes, replayed.difference], tracker)


def with_tracker(record: Record, tracker: TrackerInfo) -> Record:
    """Return a record with what a tracker has turned out to be."""
    return replace(record, device=tracker.device, resolved_settings=tracker.resolved_settings)


def has_other_frames(store: OwnResults, sequence: Sequence) -> bool:
    """Tell whether a sequence's stored runs were made on other frames."""
    stored = store.receipt(sequence.name)
    if stored is None or stored.frames is None:
        return False
    return frames_digest(sequence, stored.frames).contents != stored.frames.contents


def _changed_files(before: Record, now: Record, tracker: TrackerInfo) -> list[FileChange]:
    """List the changed files. An upgrade rewrites trackbench's own, whose behaviour has to tell."""
    is_upgrade = before.about.get("trackbench") != now.about["trackbench"]
    changes = before.files.changes(tracker.files, tracker.roots)
    return [change for change in changes if not (is_upgrade and is_built_in(change.name))]


def _replay_one(
    store: OwnResults,
    now: Record,
    executor: Executor,
    sequences: Iterable[Sequence],
    is_whole: bool,
) -> Replay | None:
    """Replay the first run of the first sequence that has one, and the same frames as then."""
    for sequence in sequences:
        try:
            sequence.check_frames()
        except TrackbenchError:
            continue
        if store.has_other_annotations(sequence) or has_other_frames(store, sequence):
            continue
        if stored := store.first_run(sequence):
            job = Job(sequence, store.experiment, 1, now.convention)
            try:
                return replay(executor, job, stored, is_whole)
            except TrackbenchError as error:
                raise type(error)(
                    f"the tracker fails on a run that it has made before, so the results in "
                    f"{store.folder} are left as they are.\n{error}"
                ) from None
    return None


def _may_round_otherwise(before: Record, tracker: TrackerInfo) -> bool:
    if (
        tracker.device not in (None, "cpu")
        or tracker.resolved_settings.get("torch_on_gpu") == "True"
    ):
        return True
    return any(before.about.get(key, value) != value for key, value in tracker.environment.items())


def _in_words(changes: Iterable[FileChange]) -> list[str]:
    return [f"{change.name} has changed" for change in changes]
