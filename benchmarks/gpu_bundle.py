"""Pack all that `make gpu-check` needs into one archive of under 64 MiB.

That is the code, the shipped weights, the GPU's tests, and a training pack: a sample of DAVIS 2016
and DUTS-TR from DATA, as large as there is room for. The images keep their authors' terms.
"""

import argparse
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
LIMIT_BYTES = 64 * 2**20
HEADER_BYTES = 1024  # that tar adds to a file, at most
CODE = ["trackbench", "trackers", "tests/trackers", "benchmarks/tracker_speed.py"]
CODE += ["Makefile", "LICENSE", "pyproject.toml", "conftest.py", "tests/conftest.py"]
CODE += ["tests/builders.py"]
FRAMES_PER_VIDEO = 4


def code_files():
    """Return the files of `CODE`, by their names in the archive."""
    paths = [path for name in CODE for path in (ROOT / name, *sorted((ROOT / name).rglob("*")))]
    kept = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(ROOT): path for path in kept}


def samples(data):
    """Return lists of files that belong together: a few frames of a video, or a still, with masks.

    Videos and stills are interleaved, so that every start of the list has some of both.
    """
    videos, stills = [], []
    for video in sorted(data.glob("davis2016/JPEGImages/480p/*/")):
        frames = sorted(video.glob("*.jpg"))
        frames = frames[:: max(len(frames) // FRAMES_PER_VIDEO, 1)][:FRAMES_PER_VIDEO]
        masks = data / "davis2016/Annotations/480p" / video.name
        videos.append([*frames, *(masks / f"{frame.stem}.png" for frame in frames)])
    for image in sorted(data.glob("duts/DUTS-TR-Image/*.jpg")):
        stills.append([image, data / "duts/DUTS-TR-Mask" / f"{image.stem}.png"])
    if not (videos and stills):
        raise SystemExit(f"{data} needs davis2016 and duts, as in docs/training.md; set DATA")
    places = [(10 * n, files) for n, files in enumerate(videos)] + list(enumerate(stills))
    return [files for _, files in sorted(places)]


def size_of(paths):
    return sum(path.stat().st_size + HEADER_BYTES for path in paths)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("archive", type=Path)
    options = parser.parse_args()

    files = code_files()
    room = LIMIT_BYTES - size_of(files.values())
    for sample in samples(options.data):
        room -= size_of(sample)
        if room <= 0:
            break
        files |= {"training-pack" / path.relative_to(options.data): path for path in sample}
    options.archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(options.archive, "w:gz", compresslevel=1, dereference=True) as archive:
        for name, path in files.items():
            archive.add(path, "gpu-check" / name)
    print(f"Wrote {options.archive}, {options.archive.stat().st_size / 2**20:.1f} MiB. To run it:")
    print(f"  tar xf {options.archive.name} && make -C gpu-check gpu-check")


if __name__ == "__main__":
    main()
