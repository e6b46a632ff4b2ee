"""Find whose results lie where, in folders as their authors publish them.

Most labels are a folder of result files. A folder or zip file that has none is searched further
down, and gives a label for each set of results in it.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from trackbench.catalogue.benchmarks import BENCHMARKS
from trackbench.catalogue.dataset import Dataset
from trackbench.core.names import folded, printable, some, spelling
from trackbench.errors import TrackbenchError
from trackbench.store.file_search import entries, sequence_entries, split_suffix, tracker_of
from trackbench.store.own import RECORDS
from trackbench.store.passed_over import ARCHIVES, ONLY_ZIP
from trackbench.store.zipped import unpacked

DEEPEST = 5
# Folders that sort results, and say nothing of whose they are.
CONTAINER = re.compile(r"(tracking_|raw_)?results?|(results_)?(ope|tre|sre)(_cvpr13)?", re.I)
# pytracking counts runs from 000. Settings are often named alike, as in vitb_256 and vitb_384.
RUN_FOLDER = re.compile(r"(.+)_(0\d\d)")

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Place:
    """Where one whole set of a label's results is.

    Attributes:
        folders: One folder, or one for each of several runs that are averaged.
        tracker: In a folder that several trackers share, this one's name in lower case.
    """

    folders: tuple[Path, ...]
    tracker: str | None = None


@dataclass
class Label:
    """A name in a table. If it has several places, they must agree.

    Attributes:
        aliases: Other names that choose it: the folder around it, and its path.
        fault: Why its zip file cannot be read, if it cannot.
    """

    name: str
    places: list[Place] = field(default_factory=list)
    aliases: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    fault: str | None = None


def labels_in(dataset: Dataset, results: Path, wanted: Iterable[str] = ()) -> list[Label]:
    """Return the labels in order. If all the `wanted` are folders, no other is looked into."""
    roots, wanted = dataset.result_folders(results), set(wanted)
    tops = [(name, path) for root in roots for name, path in _containers(root)]
    if not dataset.listing:  # Without its sequences' names, nothing can be found further down.
        return [Label(name) for name in sorted({name for name, _ in tops})]
    search = LabelSearch(dataset)
    if wanted and wanted <= {name for name, _ in tops}:
        tops = [(name, path) for name, path in tops if name in wanted]
    else:
        for root in roots:  # OTB's one folder for all trackers may be the dataset's own.
            for tracker in search.trackers_in(root):
                search.label(tracker).places.append(Place((root,), folded(tracker)))
    for name, path in tops:
        search.add(name, path)
    return [search.labels[name] for name in sorted(search.labels)]


def loose_files(dataset: Dataset, results: Path) -> list[str]:
    """Return notes on the result files and archives that lie among the labels' folders, unread."""
    root, names = dataset.result_folders(results)[0], dataset.names
    files = [entry.name for entry in sequence_entries(root, names) if entry.is_file()]
    loose = [file for file in files if not tracker_of(file, names)]
    packed = [
        entry.name
        for entry in entries(root)
        if entry.is_file()
        and split_suffix(entry.name)[1] in ARCHIVES
        and not (root / split_suffix(entry.name)[0].removesuffix(".tar")).is_dir()
    ]
    by_reason = {"put them in a folder named after the tracker": loose, ONLY_ZIP: packed}
    return [f"in {root}, passed over {some(one)}: {why}" for why, one in by_reason.items() if one]


class LabelSearch:
    """Collects the labels under some folders."""

    def __init__(self, dataset: Dataset) -> None:
        self.labels: dict[str, Label] = {}
        self._names, benchmark = dataset.names, dataset.benchmark
        self._experiments = {one.experiment.name for one in benchmark.evaluations}
        self._is_one_pass = benchmark.experiment == "ope"
        own = [dataset.name, dataset.like, benchmark.title, benchmark.results_from]
        if (whole := benchmark.data_from) and whole.split("_")[0] == dataset.name.split("_")[0]:
            own.append(whole)  # Such as `got10k` for `got10k_val`.
        self._own_names = {spelling(name) for name in own if name}
        every = (name for key, one in BENCHMARKS.items() for name in (key, one.title))
        self._other_names = set(map(spelling, every)) - self._own_names

    def label(self, name: str) -> Label:
        return self.labels.setdefault(name, Label(printable(name)))

    def add(self, top: str, path: Path) -> None:
        """Add the labels in a folder or zip file that is called `top`."""
        try:
            found = list(self._sets(path, (top,)))
            folder = path if path.is_dir() else unpacked(path)
        except TrackbenchError as error:
            self.label(top).fault = str(error)
            return
        sets = _with_runs_joined(found) or [((top,), Place((folder,)))]
        names = [self._name(parts) or top for parts, _ in sets]
        is_one_tracker = len(set(names)) == 1 and not self._is_container(top)
        for name, (parts, place) in zip(names, sets, strict=True):
            label = self.label(top if is_one_tracker else name)
            label.places.append(place)
            label.aliases |= {top, name, "/".join(parts)}
            if path.is_dir() and (beside := path.with_name(f"{top}.zip")).is_file():
                label.notes.append(f"{beside} is passed over, since the folder {top} is beside it")

    def trackers_in(self, folder: Path) -> list[str]:
        """Return the trackers that have files `<sequence>_<tracker>.mat` in a folder."""
        found = filter(None, (tracker_of(entry.name, self._names) for entry in entries(folder)))
        return list({folded(tracker): tracker for tracker in found}.values())

    def _sets(self, path: Path, parts: Parts) -> Iterator[tuple[Parts, Place]]:
        """Yield each set of results, with the names of the folders that lead to it."""
        folder = path if path.is_dir() else unpacked(path)
        trackers = [] if (folder / RECORDS).is_dir() else self.trackers_in(folder)
        if len(trackers) > 1 or (trackers and not self._name(parts)):
            for tracker in trackers:
                yield (tracker,), Place((folder,), folded(tracker))
        elif self._holds_results(folder):
            yield parts, Place((folder,))
        elif len(parts) < DEEPEST:
            for name, inner in _containers(folder):
                if spelling(name) not in self._other_names:
                    yield from self._sets(inner, (*parts, name))

    def _holds_results(self, folder: Path) -> bool:
        if (folder / RECORDS).is_dir() or sequence_entries(folder, self._names):
            return True
        for name in filter(lambda name: (folder / name).is_dir(), self._experiments):
            found = sequence_entries(folder / name, self._names)
            if name == "baseline" and self._is_one_pass:  # pytracking's forks name settings so.
                found = {entry: one for entry, one in found.items() if entry.is_dir()}
            if found:
                return True
        return False

    def _is_container(self, name: str) -> bool:
        return bool(CONTAINER.fullmatch(name)) or spelling(name) in self._own_names

    def _name(self, parts: Parts) -> str:
        return "_".join(dict.fromkeys(part for part in parts if not self._is_container(part)))


def _containers(folder: Path) -> list[tuple[str, Path]]:
    """Return the subfolders, and the zip files that are not unpacked beside themselves."""
    found = {}
    for entry in entries(folder):
        stem, suffix = split_suffix(entry.name)
        if entry.is_dir():
            found[entry.name] = folder / entry.name
        elif suffix == ".zip":
            found.setdefault(stem, folder / entry.name)
    return list(found.items())


def _with_runs_joined(sets: list[tuple[Parts, Place]]) -> list[tuple[Parts, Place]]:
    """Make one place of the folders `<name>_000`, `<name>_001` and so on."""
    groups: dict[Parts, dict[int, tuple[Parts, Place]]] = {}
    joined = []
    for parts, place in sets:
        matches = {
            i: match for i, part in enumerate(parts) if (match := RUN_FOLDER.fullmatch(part))
        }
        if not matches or place.tracker:
            joined.append((parts, place))
            continue
        index, match = max(matches.items())
        shared = (*parts[:index], match[1], *parts[index + 1 :])
        groups.setdefault(shared, {})[int(match[2])] = parts, place
    taken = {parts for parts, _ in joined}
    for shared, runs in groups.items():
        if min(runs) <= 1 and max(runs) - min(runs) < len(runs) and shared not in taken:
            joined.append((shared, Place(tuple(place.folders[0] for _, place in runs.values()))))
        else:
            joined += runs.values()
    return joined
