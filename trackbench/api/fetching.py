"""Download a benchmark into the data root."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from urllib.parse import quote

from trackbench.catalogue.benchmark import Benchmark
from trackbench.catalogue.benchmarks import require_benchmark
from trackbench.catalogue.dataset import subfolder
from trackbench.catalogue.finding import choose, data_root, home_of, how_to_get, open_dataset
from trackbench.core.names import folded, some
from trackbench.datasets import bundles, fetch, lasot
from trackbench.datasets.attributes import read_attributes
from trackbench.datasets.downloads import Downloader, otb_downloads, vot_downloads
from trackbench.datasets.listing import Listing
from trackbench.errors import TrackbenchError


def fetch_dataset(
    dataset: str,
    data: str | Path | None = None,
    sequences: Iterable[str] | None = None,
    url: str | None = None,
    *,
    on_note: Callable[[str], None] = lambda note: None,
    on_bytes: Callable[[int], None] = lambda count: None,
) -> None:
    """Download the videos of a benchmark that are missing, and repair damaged ones.

    Args:
        dataset: The benchmark's name.
        data: The data root.
        sequences: Fetch only these.
        url: A mirror to use in place of the official address.
        on_note: Takes a line for each video, and anything else that the user should know.
        on_bytes: Takes the size of each piece that arrives.

    Raises:
        TrackbenchError: The benchmark has no direct download, or some videos failed.
    """
    name, root, benchmark = dataset.lower(), data_root(data), require_benchmark(dataset)
    if benchmark.is_synthetic:
        on_note(f"Generated {len(open_dataset(name, root).chosen)} sequences.")
        return
    if not benchmark.download_format:
        raise TrackbenchError(f"{name} has no direct download. {how_to_get(name, benchmark, root)}")
    by_video = benchmark.download_format in ("zip files", "description.json")
    fetch_all = _fetch_videos if by_video else _fetch_bundles
    if failed := fetch_all(name, benchmark, root, sequences, url, on_note, on_bytes):
        raise TrackbenchError(f"could not fetch {some(failed)}; a rerun tries only those")


def fetch_attributes(dataset: str, data: str | Path | None = None, url: str | None = None) -> int:
    """Download the attribute files that a copy of a benchmark lacks, and return how many."""
    name, root, benchmark = dataset.lower(), data_root(data), require_benchmark(dataset)
    if not (attributes := benchmark.attributes):
        raise TrackbenchError(f"{name} has no attributes that are published apart from it")
    if not (address := url or attributes.url):
        raise TrackbenchError(
            f"{name}'s attributes have no direct download: {attributes.how_to_get(name)}"
        )
    sequences, folder = open_dataset(name, root).sequences, home_of(name, benchmark, root) / "att"
    files = [attributes.file.format(name=one.name) for one in sequences if not one.attributes]
    missing = [file for file in files if not (folder / file).exists()]
    for file in missing:
        check = partial(read_attributes, names=attributes.names)
        bundles.fetch_file(f"{address.rstrip('/')}/{quote(file)}", folder / file, check)
    return len(missing)


def _fetch_videos(
    name: str,
    benchmark: Benchmark,
    root: Path,
    sequences: Iterable[str] | None,
    url: str | None,
    on_note: Callable[[str], None],
    on_bytes: Callable[[int], None],
) -> list[str]:
    """Fetch OTB's or VOT's videos one by one, and return those that failed."""
    is_otb, address = benchmark.download_format == "zip files", url or benchmark.source

    def read(video: Path) -> Listing:
        found = benchmark.reader(video)  # From 2020 on, VOT's `select` asks for the anchors.
        return benchmark.select(found, video.parent) if benchmark.select and not is_otb else found

    downloads = otb_downloads(address, name) if is_otb else vot_downloads(address)
    offered = {download.name: download for download in downloads}
    chosen = choose(list(offered), sequences, name)

    folders = [subfolder(root, one) for one in (name, benchmark.data_from) if one]
    copies, home = _copies_and_home(folders, is_otb)
    for folder in {*folders, *copies}:
        fetch.remove_abandoned_downloads(folder)
    downloader, failed = Downloader(is_otb and not url, on_note), []
    videos = {one: fetch.place_for(one, copies, home) for one in chosen}
    for number, (one, video) in enumerate(videos.items(), start=1):
        step = f"[{number}/{len(chosen)}] {one}"
        try:
            fetch.fetch(offered[one], video, read, downloader, on_bytes)
            on_note(step)
        except TrackbenchError as error:
            on_note(f"{step}: {error}")
            failed.append(one)
    if not is_otb:
        _list_sequences([video for video in videos.values() if video.is_dir()], offered, on_note)
    return failed


def _fetch_bundles(
    name: str,
    benchmark: Benchmark,
    root: Path,
    sequences: Iterable[str] | None,
    url: str | None,
    on_note: Callable[[str], None],
    on_bytes: Callable[[int], None],
) -> list[str]:
    """Fetch each zip file that has a sequence which is missing or damaged; return what failed."""
    home, reader = home_of(name, benchmark, root), benchmark.reader
    fetch.remove_abandoned_downloads(home)
    present = {
        folded(path.name): path
        for path in {*home.glob("[!.]*/"), *home.glob("[!.]*/[!.]*/")}
        if path.name != "img" and path.name in reader(path)
    }
    if not url:
        on_note(f"Fetching from {benchmark.source}, an address that trackbench is untried against.")
    failed = []
    offered = _bundles_of(name, benchmark, home, sequences, url)
    for number, (address, (folder, names)) in enumerate(offered.items(), start=1):
        step = f"[{number}/{len(offered)}] {address.rpartition('/')[2]}"
        sound = {
            key
            for key in (present if names is None else map(folded, names))
            if key in present and not fetch.faults_of(present[key], reader)
        }
        wanted = None if names is None else [one for one in names if folded(one) not in sound]
        try:
            if wanted or (wanted is None and len(sound) < (benchmark.size or 0)):
                with fetch.scratch_in(home) as scratch:
                    for draft in bundles.unpacked_sequences(
                        address, wanted, reader, scratch, on_bytes
                    ):
                        if (key := folded(draft.name)) not in sound:
                            fetch.install(
                                draft, present.get(key, folder / draft.name), reader, address
                            )
                            sound.add(key)
            lacking = [one for one in wanted or () if folded(one) not in sound]
            if lacking or not sound:
                raise TrackbenchError(
                    f"{address} does not hold {some(lacking or ['any sequence'])}"
                )
            on_note(step)
        except TrackbenchError as error:
            on_note(f"{step}: {error}")
            failed += [one for one in wanted or [name] if folded(one) not in sound]
    return failed


def _bundles_of(
    name: str, benchmark: Benchmark, home: Path, sequences: Iterable[str] | None, url: str | None
) -> dict[str, tuple[Path, list[str] | None]]:
    """Return, by each zip file's address, where its sequences go and which; None for all."""
    if benchmark.download_format == "one zip":
        words = sequences.split(",") if isinstance(sequences, str) else sequences
        return {
            url or benchmark.source: (home, None if words is None else [*map(str.strip, words)])
        }
    address = (url or f"{benchmark.source}/resolve/main").rstrip("/")
    every = bundles.lasot_test_set(address, home) if name == "lasot" else bundles.lasot_extension()
    by_class: dict[str, list[str]] = {}
    for one in choose(every, sequences, name):
        by_class.setdefault(lasot.class_of(one), []).append(one)
    return {f"{address}/{key}.zip": (home / key, names) for key, names in by_class.items()}


def _copies_and_home(folders: list[Path], is_otb: bool) -> tuple[list[Path], Path]:
    """Return the folders that hold the benchmark's sequences, and the one that gets new videos.

    `folders` are the benchmark's own, and then any whose data it shares.
    """
    copies = [fetch.copies_in(folder) for folder in folders]
    if is_otb:  # All of OTB's subsets add to otb100, so that no video is downloaded twice.
        return [copy for found in copies for copy in found], [*copies[-1], folders[-1]][0]
    # Only the first folder with sequences is read, so a new one would hide a shared copy.
    read = next(filter(None, copies), [])
    return read, [*read, folders[0]][0]


def _list_sequences(
    videos: list[Path], offered: Iterable[str], on_note: Callable[[str], None]
) -> None:
    """Bring VOT's `list.txt` up to date, and say which videos the user's own list leaves out."""
    for folder in sorted({video.parent for video in videos}):
        fetch.update_list(folder, list(offered))
        inside = [video for video in videos if video.parent == folder]
        if hidden := [video.name for video in inside if fetch.is_hidden_by_list(video)]:
            on_note(
                f"Hidden by your {folder / 'list.txt'}, which was left as it is: "
                f"{', '.join(hidden)}. Add them to that list, or delete it, to use them."
            )
