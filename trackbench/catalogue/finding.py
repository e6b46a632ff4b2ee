"""Find a dataset under a data root, and choose among its sequences."""

import os
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from trackbench.catalogue.benchmark import Benchmark
from trackbench.catalogue.benchmarks import (
    OTHER_DATASETS,
    benchmark_names,
    find_benchmark,
    require_benchmark,
)
from trackbench.catalogue.dataset import Dataset, subfolder
from trackbench.core.frames import ImageFolder
from trackbench.core.names import NameIndex, safe_name, some
from trackbench.core.regions import shifted
from trackbench.core.sequence import Sequence
from trackbench.datasets.columns import refuse_corners
from trackbench.datasets.listing import Listing, refined
from trackbench.errors import TrackbenchError

OTHER_ROOT = "--data or $TRACKBENCH_DATA chooses another data root."


def open_dataset(
    name: str,
    data: str | Path | None = None,
    sequences: Iterable[str] | None = None,
    *,
    like: str | None = None,
) -> Dataset:
    """Open a named benchmark, or any folder under the data root that has a known layout.

    Args:
        name: The benchmark's name, or the folder's.
        data: The data root. By default it is `$TRACKBENCH_DATA`, or else `datasets`.
        sequences: Only these, in any spelling.
        like: A benchmark by whose rules to read, run and score the folder.

    Returns:
        The dataset. Its `sequences` are loaded when they are first used.

    Example:
        >>> demo = open_dataset("demo", sequences=["blur"])
        >>> [(sequence.name, len(sequence)) for sequence in demo.sequences]
        [('blur', 32)]
    """
    root, notes = data_root(data), list[str]()
    safe_name(name, "dataset name (its parent folder goes in --data)")
    if benchmark := find_benchmark(name):
        name = name.lower()
    like = like.lower() if like and like.lower() != name else None
    if benchmark and not like:
        listing, notes = _list_benchmark(name, benchmark, root)
    else:
        folder = subfolder(root, name)
        if benchmark and benchmark.is_synthetic:
            folder = _generated_demo(folder)
        benchmark, listing = _list_other(folder, like)
    present = [safe_name(key, "sequence name") for key, load in listing.items() if load]
    chosen = choose(present, sequences, name, benchmark.result_prefix)
    return Dataset(name, benchmark, listing, chosen, like, tuple(notes))


def data_root(data: str | Path | None) -> Path:
    return Path(data or os.environ.get("TRACKBENCH_DATA") or "datasets").expanduser().absolute()


def choose(
    names: list[str], wanted: Iterable[str] | None, dataset: str, prefix: str = ""
) -> tuple[str, ...]:
    """Return those of `names` that are wanted, in any spelling. `Jogging` is both its targets."""
    if wanted is None:
        return tuple(names)
    index = NameIndex(names, prefix)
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


def how_to_get(name: str, benchmark: Benchmark, root: Path) -> str:
    advice = "Put your copy there"
    if benchmark.download_format:
        advice = f"Run `trackbench data fetch {name}`, or put your copy there"
    elif benchmark.source:
        advice = f"Get it from {benchmark.source} and unpack it there"
    return f"{advice}, so that {root / name} holds {benchmark.layout}."


def home_of(name: str, benchmark: Benchmark, root: Path) -> Path:
    """Return the folder that a benchmark's sequences are read from, or would be."""
    places = [subfolder(root, one) for one in (name, benchmark.data_from) if one]
    return next((folder for one in places for folder, _ in _copies(benchmark, one)), places[0])


def _list_benchmark(name: str, benchmark: Benchmark, root: Path) -> tuple[Listing, list[str]]:
    """Return a benchmark's sequences, and a note on any folders that are not among them."""
    places = [subfolder(root, one) for one in dict.fromkeys([name, benchmark.data_from]) if one]
    if benchmark.is_synthetic:
        places = [_generated_demo(places[0])]
    found: Listing = {}
    home = outer = places[0]
    for place in places:
        if benchmark.results_from or not found:  # A subset takes each sequence where it finds it.
            for folder, listing in _copies(benchmark, place):
                found |= {key: load for key, load in listing.items() if not found.get(key)}
                home, outer = folder, place
    listing = benchmark.select(found, home) if benchmark.select else found
    if not any(listing.values()):
        raise TrackbenchError(
            f"found no sequence of {name} in {' or '.join(map(str, places))}. "
            f"{how_to_get(name, benchmark, root)} {OTHER_ROOT}"
        )
    if benchmark.attributes:
        listing = benchmark.attributes.added_to(listing, home, outer)
    strangers = [] if benchmark.results_from else sorted(found.keys() - listing.keys())
    note = f"these are not sequences of {name}, and are passed over: {some(strangers)}"
    return listing, [note] if strangers else []


def _copies(benchmark: Benchmark, place: Path) -> list[tuple[Path, Listing]]:
    """List a folder, or else the one folder inside it that an archive unpacked to.

    A benchmark that is fetched video by video may have sequences at both levels.
    """
    outer = benchmark.reader(place)
    if outer and benchmark.download_format not in ("zip files", "description.json"):
        return [(place, outer)]
    inner = _inner_copy(benchmark, place, skips_sequences=bool(outer))
    return [(folder, listing) for folder, listing in [(place, outer), *inner] if listing]


def _inner_copy(
    benchmark: Benchmark, place: Path, skips_sequences: bool = False
) -> list[tuple[Path, Listing]]:
    folders = sorted(place.glob("[!.]*/"))
    if skips_sequences:
        sequences = {path.parent for path in place.glob("*/groundtruth*.txt")}
        folders = [folder for folder in folders if folder not in sequences]
    inner = [(folder, listing) for folder in folders if (listing := benchmark.reader(folder))]
    return inner if len(inner) == 1 else []


def _list_other(place: Path, like: str | None) -> tuple[Benchmark, Listing]:
    """Recognise the layout of a folder that is no benchmark, and list it."""
    borrowed = require_benchmark(like).rules_only() if like else None
    candidates = [borrowed, *OTHER_DATASETS] if borrowed else OTHER_DATASETS
    for is_inside in (False, True):
        for candidate in candidates:
            copies = (
                _inner_copy(candidate, place) if is_inside else [(place, candidate.reader(place))]
            )
            for _, listing in copies:
                if any(listing.values()):
                    return borrowed or candidate, refined(listing, _as_own)
    if not place.exists():
        raise TrackbenchError(
            f"no dataset {place.name!r}: {place} does not exist, and the named benchmarks are "
            f"{', '.join(benchmark_names())}. {OTHER_ROOT}"
        )
    layouts = "".join(f"\n  {candidate.layout}" for candidate in OTHER_DATASETS)
    raise TrackbenchError(f"{place} has none of the known layouts:{layouts}")


def _as_own(sequence: Sequence) -> Sequence:
    """Return a user's own sequence: upright, and without the facts of a benchmark's namesake."""
    frames = sequence.frames
    if isinstance(frames, ImageFolder):
        frames = replace(frames, is_upright=True)
    sequence = replace(sequence, frames=frames, attributes=(), poor_starts=())
    if sequence.truth_file:
        refuse_corners(sequence.truth_file, shifted(sequence.truth, sequence.origin), frames.size)
    return sequence


def _generated_demo(folder: Path) -> Path:
    """Return the demo's folder, generated on first use; under a read-only root, in the cache."""
    if (folder / "list.txt").exists():
        return folder
    from trackbench.datasets import demo

    if any(folder.glob("*")):
        raise TrackbenchError(f"{folder} is not the generated demo; rename or delete it")
    nearest = next(parent for parent in folder.parents if parent.exists())
    if not (os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222):
        from platformdirs import user_cache_path

        folder = user_cache_path("trackbench") / "demo"
    if not (folder / "list.txt").exists():
        demo.generate(folder)
    return folder
