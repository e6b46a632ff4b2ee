"""Decide what becomes of a label's stored results when it is run again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version

from trackbench.catalogue.dataset import Dataset
from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.evaluation.labels import first_foreign_file
from trackbench.experiment.experiment import Experiment
from trackbench.plugins.config import TrackerConfig
from trackbench.runner.executors.executor import Executor, TrackerInfo
from trackbench.runner.listener import Listener
from trackbench.runner.staleness import Verdict, examine, first_difference, stored_runs
from trackbench.store.own import OwnResults
from trackbench.store.privacy import file_name, public_setting
from trackbench.store.receipt import FramesDigest, frames_digest
from trackbench.store.record import Record

MOST_CAUSES = 10


@dataclass(frozen=True)
class ResumePlan:
    """How to go on.

    Attributes:
        record: The record for the label from now on.
        to_replace: The sequences whose stored results make way for new ones.
        frames: The digests of those sequences' frames that have been checked already.
    """

    record: Record
    to_replace: set[str]
    frames: dict[str, FramesDigest]


def new_record(
    config: TrackerConfig,
    tracker: TrackerInfo,
    experiment: Experiment,
    convention: str,
    is_object: bool,
) -> Record:
    settings = sorted(config.expanded().settings.items())
    return Record(
        tracker.name,
        {key: public_setting(key, str(value)) for key, value in settings},
        config.adapter,
        tracker.device,
        experiment.budget_ms,
        experiment.repetitions,
        tracker.files,
        {
            "target": file_name(config.target),
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "trackbench": version("trackbench"),
            **tracker.environment,
        },
        convention,
        tracker.resolved_settings,
        protocol=experiment.protocol,
        follows_frame_rate=experiment.follows_frame_rate,
        is_object=is_object,
    )


def refuse_foreign_files(stores: list[OwnResults], dataset: Dataset) -> None:
    """Refuse to write over another program's results, or to hide them behind a record."""
    for store in stores:
        if not store.folder.exists():
            continue
        in_the_way = (path for one in dataset.sequences for path in store.foreign_files(one))
        theirs = next(in_the_way, None)
        if not (theirs or store.exists()):
            theirs = first_foreign_file(store.folder, dataset, store.experiment)
        if theirs:
            raise TrackbenchError(
                f"{theirs} has no record of how it was made, so it is another program's result, "
                "which trackbench never touches; choose another label with --name, or move it away"
            )


def plan_resume(
    stores: list[OwnResults],
    dataset: Dataset,
    now: Record,
    executor: Executor,
    listener: Listener,
    force: bool,
    accept_changes: bool,
) -> ResumePlan:
    """Check that whatever stays in a label was made as a new run would be, or refuse.

    The first of the `stores` is written to. The others hold the label's results on benchmarks that
    share sequences with this one. With `force`, the chosen sequences are replaced, and no others.
    """
    before = stores[0].record()
    records = list(filter(None, (store.record() for store in stores)))
    if now.is_object and all(one.is_object and one.tracker == now.tracker for one in records):
        force = True  # It may have changed in any way.
    to_replace = set(dataset.chosen) if force else set()
    record, frames = now, dict[str, FramesDigest]()
    for store in stores:
        if not (kept := store.sequence_names() - to_replace):
            continue
        stored_record = store.record()
        unchecked = kept.intersection(stored_record.unchecked if stored_record else ())
        sequences = _replayable(store, dataset, kept - unchecked, frames)
        verdict = examine(store, now, executor, sequences, listener)
        if store.experiment.is_real_time and not kept.issuperset(dataset.chosen):
            verdict = replace(verdict, changes=verdict.changes + _other_processors(store, now))
        causes = verdict.differences + ([] if accept_changes else verdict.changes)
        if causes:
            raise _refusal(store, causes, _advice(verdict, kept - set(dataset.chosen), force))
        chosen = (sequence for sequence in dataset.sequences if sequence.name in kept)
        if causes := [cause for one in chosen if (cause := _changed_data(store, one, frames))]:
            raise _refusal(store, causes, "--force --sequences NAME redoes just such a sequence.")
        if stored_record and unchecked and not accept_changes:
            sequences = _replayable(store, dataset, unchecked, frames)
            runs = stored_runs(store, now.convention, sequences)
            if difference := first_difference(stored_record, executor, runs):
                listener.note(
                    f"a file was edited during the last run, and {difference}; the "
                    f"{len(unchecked)} sequences that were run after the edit have to be redone"
                )
                to_replace |= unchecked
        if store is stores[0] and before:
            record = _continued(before, now, verdict)
    stored = set().union(*(store.sequence_names() for store in stores))
    return ResumePlan(record, to_replace & stored, frames)


def _replayable(
    store: OwnResults, dataset: Dataset, names: set[str], frames: dict[str, FramesDigest]
) -> Iterator[Sequence]:
    """Yield those of the named sequences whose data is as it was: the longest chosen ones first."""
    chosen = sorted((one for one in dataset.sequences if one.name in names), key=len)[::-1]
    yield from (one for one in chosen if not _changed_data(store, one, frames))
    for name in sorted(names - set(dataset.chosen)):
        with suppress(TrackbenchError):
            if load := dataset.listing.get(name):
                (sequence := load()).check_frames()
                if not _changed_data(store, sequence, frames):
                    yield sequence


def _changed_data(
    store: OwnResults, sequence: Sequence, frames: dict[str, FramesDigest]
) -> str | None:
    """Say what has changed in a sequence since its runs were made, and note its `frames`."""
    name, stored = sequence.name, store.receipt(sequence.name)
    if store.has_other_annotations(sequence):
        return f"the annotations of {name} have changed"
    if stored and stored.frames:
        if name not in frames:
            frames[name] = frames_digest(sequence, stored.frames)
        if frames[name].contents != stored.frames.contents:
            return f"the frames of {name} have changed"
    return None


def _other_processors(store: OwnResults, now: Record) -> list[str]:
    """Say on which other processors a store's runs were made. Real-time results depend on that."""
    record, current = store.record(), now.about["processor"]
    abouts = [*record.earlier, record.about] if record else []
    others = {about.get("processor", current) for about in abouts} - {current}
    return [f"the processor was {other}, and is {current}" for other in sorted(others)]


def _continued(before: Record, now: Record, verdict: Verdict) -> Record:
    """Return the record for results that go on, with a trace of any other versions or changes."""
    tracker, about, earlier = verdict.tracker, dict(now.about), before.earlier
    if verdict.changes:
        about["accepted"] = f"{len(verdict.changes)} changes to the tracker"
    if all(before.about.get(key) == about[key] for key in about.keys() - {"started"}):
        about = dict(before.about)
    else:
        earlier = [*earlier, before.about]
    return replace(
        now,
        files=before.files.brought_up_to(tracker.files, tracker.roots),
        resolved_settings={**before.resolved_settings, **tracker.resolved_settings},
        about=about,
        earlier=earlier,
    )


def _advice(verdict: Verdict, not_chosen: set[str], force: bool) -> str:
    advice = "Keep them, and choose another label with --name."
    if not_chosen:
        advice += (
            f" {len(not_chosen)} of their sequences, such as {min(not_chosen)}, are not in this "
            "run and would not match the new ones, so --force has to redo those too."
        )
    elif not force:
        advice += " Or redo them with --force, which sets the old ones aside."
    if not verdict.differences:
        advice += " If no result depends on the change, --accept-changes goes on with them."
    return advice


def _refusal(store: OwnResults, causes: list[str], advice: str) -> TrackbenchError:
    if len(causes) > MOST_CAUSES:
        causes = [*causes[:MOST_CAUSES], f"and {len(causes) - MOST_CAUSES} more"]
    return TrackbenchError(
        f"{store.folder} has {store.experiment.name} results that this run cannot continue:\n"
        + "".join(f"  {cause}\n" for cause in causes)
        + advice
    )
