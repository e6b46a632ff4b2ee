"""Find out whether stored results were made by the tracker that is loaded now."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from trackbench.core.sequence import Sequence
from trackbench.experiment.job import Job
from trackbench.runner.executors.executor import Executor, TrackerInfo
from trackbench.runner.listener import Listener
from trackbench.runner.replay import Replay, StoredRun, replay, replay_thoroughly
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
    """

    differences: list[str]
    changes: list[str]
    tracker: TrackerInfo


def examine(
    store: OwnResults,
    now: Record,
    executor: Executor,
    sequences: Iterable[Sequence],
    listener: Listener,
) -> Verdict:
    """Compare a tracker with a store's record, and with its runs on some of the `sequences`."""
    before, tracker = store.record(), executor.identify()
    if before is None:
        return Verdict([f"{store.record_path} is missing or damaged"], [], tracker)
    if differences := _differences(before, now):
        return Verdict(differences, [], tracker)
    files, hidden = _changed_files(before, now, tracker), before.hidden_differences(now)
    # Whether a new file has taken another's place shows only once the tracker has run.
    if changes := hidden + _in_words(one for one in files if one.is_input and not one.is_new):
        return Verdict([], changes, tracker)

    runs = stored_runs(store, now.convention, sequences)
    if (first := next(runs, None)) is None:
        listener.note(f"no run in {store.folder} can be made again, so only files are compared")
        return Verdict([], _in_words(files), tracker)
    replayed = replay(executor, first, runs, is_whole=False)
    files = _changed_files(before, now, replayed.tracker)  # It has loaded more by now.
    if (files or now.is_object) and replayed.is_same:
        if files:
            listener.note(
                f"{', '.join(_in_words(files))}; some stored runs are made again, to see whether "
                "that matters"
            )
        replayed = replay_thoroughly(executor, first, runs)
        files = _changed_files(before, now, replayed.tracker)

    tracker = replayed.tracker
    differences = _differences(before, with_tracker(now, tracker))
    changes = _in_words(change for change in files if not _is_cleared(change, replayed))
    if now.is_object and not replayed.is_same:
        changes.append("the object's state may have changed")
    if replayed.difference and (changes or not _is_rounding(before, replayed)):
        changes.append(replayed.difference)
    elif replayed.difference:
        listener.note(f"{replayed.difference}, by no more than another machine or a GPU can cause")
    return Verdict(differences, changes, tracker)


def with_tracker(record: Record, tracker: TrackerInfo) -> Record:
    """Return a record with what a tracker has turned out to be."""
    return replace(record, device=tracker.device, resolved_settings=tracker.resolved_settings)


def stored_runs(
    store: OwnResults, convention: str, sequences: Iterable[Sequence]
) -> Iterator[StoredRun]:
    """Yield the first run of each sequence that has one."""
    for sequence in sequences:
        if run := store.first_run(sequence):
            yield StoredRun(Job(sequence, store.experiment, 1, convention), run)


def first_difference(record: Record, executor: Executor, runs: Iterator[StoredRun]) -> str | None:
    """Make whole stored runs again, and say how one differs by more than rounding, if one does."""
    if (first := next(runs, None)) is None:
        return None
    replayed = replay_thoroughly(executor, first, runs)
    return None if _is_rounding(record, replayed) else replayed.difference


def _is_rounding(record: Record, replayed: Replay) -> bool:
    """Tell whether a replay differs only as it may on a GPU, or on another kind of machine."""
    if not replayed.starts_alike:
        return False
    tracker = replayed.tracker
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
    was_used = change.was_loaded or change.is_of_format_1
    return replayed.is_same and was_used and not change.is_input


def _in_words(changes: Iterable[FileChange]) -> list[str]:
    return [f"{change.name} {'is new' if change.is_new else 'has changed'}" for change in changes]
