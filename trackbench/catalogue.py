"""Find a dataset under a data root, and load the sequences asked for."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from trackbench.benchmarks import BENCHMARKS, LAYOUTS, Benchmark
from trackbench.core.names import NameIndex, safe_name
from trackbench.core.sequence import Sequence
from trackbench.datasets import otb
from trackbench.datasets.listing import Listing
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import EXPERIMENTS, Experiment


@dataclass(frozen=True)
class Dataset:
    """A benchmark's sequences on disk: all of them in `listing`, and the `chosen` ones."""

    name: str
    benchmark: Benchmark
    listing: Listing
    chosen: tuple[str, ...]

    @cached_property
    def sequences(self) -> list[Sequence]:
        return [load() for name in self.chosen if (load := self.listing[name])]

    @property
    def title(self) -> str:
        return self.name + " (synthetic)" * self.benchmark.is_synthetic

    @property
    def full_size(self) -> int:
        return max(self.benchmark.size or 0, len(self.listing))

    def experiment(
        self, name: str | None, budget_ms: float | None = None, repetitions: int | None = None
    ) -> Experiment:
        """The named experiment, or this dataset's usual one."""
        name = name or self.benchmark.experiment
        if name not in EXPERIMENTS:
            raise TrackbenchError(f"no experiment {name!r}; choose from {', '.join(EXPERIMENTS)}")
        if name == "ope" and repetitions is None:
            repetitions = self.benchmark.one_pass_repetitions
        return EXPERIMENTS[name].configured(budget_ms, repetitions)

    def result_folders(self, results: Path) -> list[Path]:
        """Where its results are written, and then where else they are read."""
        shares = self.benchmark.shares if self.benchmark.is_otb_subset else None
        return [subfolder(results, name) for name in (self.name, shares) if name]

    def label_folder(self, results: Path, label: str) -> Path:
        """Where a label's results are written."""
        return self.result_folders(results)[0] / safe_name(label, "label")


def data_root(data: str | Path | None) -> Path:
    return Path(data or os.environ.get("TRACKBENCH_DATA") or "datasets").expanduser().absolute()


def subfolder(folder: Path, name: str) -> Path:
    """`folder/name`, in whatever letter case it exists."""
    alike = (path for path in folder.glob("*") if path.name.casefold() == name.casefold())
    return folder / name if (folder / name).exists() else next(alike, folder / name)


def open_dataset(
    name: str, data: str | Path | None = None, sequences: Iterable[str] | None = None
) -> Dataset:
    """A named benchmark, or any folder under the data root that has a known layout."""
    root = data_root(data)
    if safe_name(name, "dataset name (its parent folder goes in --data)").lower() in BENCHMARKS:
        name = name.lower()
        benchmark, listing = BENCHMARKS[name], _list_benchmark(name, root)
    else:
        benchmark, listing = _recognise(name, root)
    present = [safe_name(key, "sequence name") for key, load in listing.items() if load]
    return Dataset(name, benchmark, listing, choose(present, sequences, name))


def choose(names: list[str], wanted: Iterable[str] | None, dataset: str) -> tuple[str, ...]:
    """Those of `names` that are wanted, in any spelling; `Jogging` is both of its targets."""
    if wanted is None:
        return tuple(names)
    index = NameIndex(names)
    chosen: set[str | None] = set()
    for word in wanted.split(",") if isinstance(wanted, str) else wanted:
        word = word.strip()
        found = index.find(word)
        targets = [found] if found else [index.find(f"{word}-{number}") for number in (1, 2)]
        if not any(targets):
            hints = get_close_matches(word, names) or names[:8]
            raise TrackbenchError(
                f"{dataset} has no sequence {word!r} here; try {', '.join(hints)}"
            )
        chosen.update(targets)
    if not chosen:
        raise TrackbenchError("the list of sequences is empty; name at least one")
    return tuple(name for name in names if name in chosen)


def how_to_get(name: str, root: Path) -> str:
    benchmark = BENCHMARKS[name]
    return (
        f"Run `trackbench data fetch {name}`, or put your copy there"
        if benchmark.fetched_as
        else f"Get it from {benchmark.source} and unpack it there"
    ) + f", so that {root / name} holds {benchmark.layout}."


def _list_benchmark(name: str, root: Path) -> Listing:
    benchmark = BENCHMARKS[name]
    places = [subfolder(root, one) for one in dict.fromkeys([name, benchmark.shares]) if one]
    if benchmark.is_synthetic:
        places = [_generated_demo(places[0])]
    listings = [_list(benchmark, place) for place in places]
    listing = next(filter(None, listings), {})
    if benchmark.is_otb_subset:
        merged = {key: load for found in reversed(listings) for key, load in found.items()}
        listing = {key: merged[key] for key in otb.members(name) if key in merged}
    if not any(listing.values()):
        raise TrackbenchError(
            f"found no sequence of {name} in {' or '.join(map(str, places))}. "
            f"{how_to_get(name, root)} --data or $TRACKBENCH_DATA chooses another data root."
        )
    return listing


def _recognise(name: str, root: Path) -> tuple[Benchmark, Listing]:
    place = subfolder(root, name)
    for is_inside in (False, True):
        for layout in LAYOUTS:
            listing = _list_inside(layout, place) if is_inside else layout.reader(place)
            if any(listing.values()):
                is_vot = name.lower().startswith("vot")
                return replace(layout, experiment="baseline" if is_vot else "ope"), listing
    layouts = "".join(f"\n  {layout.layout}" for layout in LAYOUTS)
    raise TrackbenchError(
        f"{place} has none of the known layouts:{layouts}"
        if place.exists()
        else f"no dataset {name!r}: {place} does not exist, and the named benchmarks are "
        f"{', '.join(BENCHMARKS)}. --data or $TRACKBENCH_DATA chooses another data root."
    )


def _list(benchmark: Benchmark, folder: Path) -> Listing:
    """Read a folder, or else the one folder inside it that an archive unpacked to."""
    return benchmark.reader(folder) or _list_inside(benchmark, folder)


def _list_inside(benchmark: Benchmark, folder: Path) -> Listing:
    inner = list(filter(None, map(benchmark.reader, folder.glob("[!.]*/"))))
    return inner[0] if len(inner) == 1 else {}


def _generated_demo(folder: Path) -> Path:
    """The demo's folder, generated on first use; under a read-only root, in the user's cache."""
    if (folder / "list.txt").exists():
        return folder
    from platformdirs import user_cache_path

    from trackbench.datasets import demo

    if any(folder.glob("*")):
        raise TrackbenchError(f"{folder} is not the generated demo; rename or delete it")
    nearest = next(parent for parent in folder.parents if parent.exists())
    if not (os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222):
        folder = user_cache_path("trackbench") / "demo"
    if not (folder / "list.txt").exists():
        demo.generate(folder)
    return folder
