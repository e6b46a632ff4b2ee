"""Find out whether stored results were made by the tracker that is loaded now."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.experiment.job import Job
from trackbench.runner.executors.executor import Executor, TrackerInfo
from trackbench.runner.replay import Replay, replay
from trackbench.store.own import OwnResults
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
    if differences := _differences(before, now):
        return Verdict(differences, [], tracker)
    files, hidden = _changed_files(before, now, tracker), before.hidden_differences(now)
    if changes := hidden + _in_words(change for change in files if change.is_input):
        return Verdict([], changes, tracker)

    # A file that may or may not matter has changed, so the whole run has to show whether it does.
    replayed = replay_one(store, now.convention, executor, sequences, is_whole=bool(files))
    if replayed is None:
        note = f"no run in {store.folder} could be made again, so only the tracker's files agree"
        return Verdict([], _in_words(files), tracker, note)
    tracker = replayed.tracker
    differences = _differences(before, with_tracker(now, tracker))
    files = _changed_files(before, now, tracker)
    changes = _in_words(change for change in files if not _is_cleared(change, replayed))
    if not replayed.difference:
        note = f"{', '.join(_in_words(files))}, but a whole stored run comes out the same"
        return Verdict(differences, changes, tracker, note if files and not changes else None)
    if replayed.starts_alike and not changes and may_round_otherwise(before, tracker):
        note = f"{replayed.difference}, by no more than another machine or a GPU can cause"
        return Verdict(differences, [], tracker, note)
    return Verdict(differences, [*changes, replayed.difference], tracker)


def with_tracker(record: Record, tracker: TrackerInfo) -> Record:
    """Return a record with what a tracker has turned out to be."""
    return replace(record, device=tracker.device, resolved_settings=tracker.resolved_settings)


def replay_one(
    store: OwnResults,
    convention: str,
    executor: Executor,
    sequences: Iterable[Sequence],
    is_whole: bool,
) -> Replay | None:
    """Replay the first run of the first sequence that has one."""
    for sequence in sequences:
        if stored := store.first_run(sequence):
            job = Job(sequence, store.experiment, 1, convention)
            try:
                return replay(executor, job, stored, is_whole)
            except TrackbenchError as error:
                raise type(error)(
                    f"the tracker fails on a run that it has made before, so the results in "
                    f"{store.folder} are left as they are.\n{error}"
                ) from None
    return None


def may_round_otherwise(record: Record, tracker: TrackerInfo) -> bool:
    """Tell whether a tracker is on a GPU, or some stored runs are from another kind of machine."""
    is_on_gpu = tracker.resolved_settings.get("torch_on_gpu") == "True"
    if is_on_gpu or tracker.device not in (None, "cpu"):
        return True
    now = dict(tracker.environment)
    if "torch" not in now:  # Its sums depend on the number of threads, which --jobs changes.
        del now["threads"]
    abouts = [record.about, *record.earlier]
    return any(about.get(key, value) != value for about in abouts for key, value in now.items())


def _differences(before: Record, now: Record) -> list[str]:
    hidden = before.hidden_differences(now)
    return [difference for difference in before.differences(now) if difference not in hidden]


def _changed_files(before: Record, now: Record, tracker: TrackerInfo) -> list[FileChange]:
    """List the changed files. An upgrade rewrites trackbench's own, whose behaviour has to tell."""
    is_upgrade = before.about.get("trackbench") != now.about["trackbench"]
    return [
        change
        for change in before.files.changes(tracker.files, tracker.roots)
        if not (is_built_in(change.name) and (is_upgrade or change.is_of_format_1))
    ]


def _is_cleared(change: FileChange, replayed: Replay) -> bool:
    """Tell whether a replay proves a change harmless: it used the file, and came out the same.

    Format 1 recorded files that the tracker never uses, so those need not have been used.
    """
    is_same = replayed.repeats and not replayed.difference
    return is_same and not change.is_input and (change.was_loaded or change.is_of_format_1)


def _in_words(changes: Iterable[FileChange]) -> list[str]:
    return [f"{change.name} has changed" for change in changes]
