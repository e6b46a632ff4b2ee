"""Download a benchmark into the data root."""

from collections.abc import Callable, Iterable
from pathlib import Path

from trackbench.catalogue.benchmarks import require_benchmark
from trackbench.catalogue.dataset import subfolder
from trackbench.catalogue.finding import choose, data_root, how_to_get, open_dataset
from trackbench.datasets import fetch
from trackbench.datasets.downloads import Downloader, otb_downloads, vot_downloads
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
    """Download the videos of an OTB or VOT benchmark that are missing, and repair damaged ones.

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
    is_otb, address = benchmark.download_format == "zip files", url or benchmark.source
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
            fetch.fetch(offered[one], video, downloader, on_bytes)
            on_note(step)
        except TrackbenchError as error:
            on_note(f"{step}: {error}")
            failed.append(one)
    if not is_otb:
        _list_sequences([video for video in videos.values() if video.is_dir()], offered, on_note)
    if failed:
        raise TrackbenchError(f"could not fetch {', '.join(failed)}; a rerun tries only those")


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
