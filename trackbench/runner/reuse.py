"""Whether stored results were made the same way as a new run, and so can be continued."""

from datetime import UTC, datetime
from importlib.metadata import version

from trackbench.catalogue import Dataset
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import Experiment
from trackbench.runner.jobs import Identity, Launch
from trackbench.store.foreign import ForeignResults
from trackbench.store.own import OwnResults
from trackbench.store.record import Record


def describe(launch: Launch, identity: Identity, experiment: Experiment) -> Record:
    return Record(
        identity.name,
        {key: str(value) for key, value in sorted(launch.spec.resolved().settings.items())},
        launch.spec.adapter,
        identity.device,
        experiment.budget_ms,
        experiment.repetitions,
        identity.files,
        {
            "target": launch.spec.target,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "trackbench": version("trackbench"),
            **identity.environment,
        },
    )


def reconcile(store: OwnResults, dataset: Dataset, now: Record, force: bool) -> Record:
    """Decide what becomes of the stored results, and return the record to go on with."""
    before, stored = store.record(), store.sequence_names()
    theirs: list[str] = []
    if not store.exists():
        foreign = ForeignResults(store.folder, store.experiment, dataset.listing)
        theirs = foreign.sequence_names()
    changes = []
    if theirs:
        changes = ["they have no record of how they were made"]
    elif stored:
        changes = before.changes(now) if before else [f"{store.record_path} is missing or damaged"]
    stale = [one.name for one in dataset.sequences if store.is_stale(one)]
    doomed = stored if changes else sorted(set(stored) & set(dataset.chosen))
    if (changes or stale) and not force:
        causes = changes + [f"the annotations of {name} have changed" for name in stale]
        raise TrackbenchError(
            f"{store.folder} has {store.experiment.name} results that this run cannot continue:\n"
            + "".join(f"  {cause}\n" for cause in causes[:10])
            + "Keep them and choose another label with --name, or use --force, which discards "
            f"those of {len(theirs or doomed)} sequences."
        )
    if force:
        store.discard(doomed)
        for path in foreign.text_files() if theirs else ():
            path.unlink()
    if before is None or not store.sequence_names():
        before = now
    store.save_record(before)
    return before
