"""Time every command and Python call beside got10k and vot-toolkit, as whole processes.

With TRACKBENCH_SHARED set to the folder of real data, the large inputs are timed too.
"""

import argparse
import compileall
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
from jobs import GENERATED, JOBS, OUTPUTS, Job

HERE = Path(__file__).parent.absolute()
WORK = HERE.parent / "build/bench"
MOST_ROUNDS = 7
ROUNDS_SECONDS, TARGET_ROUNDS_SECONDS = 1.5, 20  # Another round starts until this much is spent.
# The user's data root and allocator settings must favour neither side.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("TRACKBENCH_", "MALLOC_"))}
IMPORTS = (
    f"import sys; sys.path.append({str(HERE)!r}); from reader import Reader; import trackbench"
)

Command = list[str | Path]


def execute(command: Command, folder: Path) -> tuple[float, float]:
    """A process's seconds, and the peak megabytes of the largest process in its family."""
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            sys.exit(f"{shlex.join(map(str, command))} failed in {folder}:\n{log.read()[-3000:]}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def clear(folder: Path) -> None:
    """Nothing that a job wrote or cached may serve the next."""
    for output in [path for pattern in OUTPUTS for path in folder.glob(pattern)]:
        shutil.rmtree(output)


def commands(job: Job) -> dict[str, Command]:
    found = {"command": [Path(sys.executable).with_name("trackbench"), *shlex.split(job.command)]}
    if job.call:
        found["call"] = [sys.executable, "-c", f"{IMPORTS}; trackbench.{job.call}"]
    if job.peer:
        program = peers.program(job.peer.name, WORK / "environments")
        found["peer"] = [*program, *shlex.split(job.peer.arguments)]
    return found


def measure(job: Job) -> tuple[dict[str, float], float]:
    """Each side's median seconds, over rounds in which they take turns, and our peak megabytes."""
    folder, sides = WORK / "inputs" / job.folder, commands(job)
    times, peak_mb = {side: list[float]() for side in sides}, 0.0
    for _ in range(MOST_ROUNDS):
        for side, command in sides.items():
            clear(folder)
            seconds, megabytes = execute(command, folder)
            times[side].append(seconds)
            peak_mb = peak_mb if side == "peer" else max(peak_mb, megabytes)
        if job.peer and job.peer.proof and not any(folder.glob(job.peer.proof)):
            sys.exit(f"{job.peer.name} left no {job.peer.proof} in {folder}")
        spent = sum(map(sum, times.values()))
        if spent > (TARGET_ROUNDS_SECONDS if job.least_ratio else ROUNDS_SECONDS):
            break
    return {side: statistics.median(seconds) for side, seconds in times.items()}, peak_mb


def row(job: Job, seconds: dict[str, float], peak_mb: float) -> list[str]:
    ours, ratio = seconds["command"], seconds.get("peer", 0) / seconds["command"]
    target, is_met = "", True
    if job.least_ratio:
        target, is_met = f"≥ {job.least_ratio}x", ratio >= job.least_ratio
    elif job.most_seconds:
        target, is_met = f"< {job.most_seconds} s", ours < job.most_seconds
    elif job.most_mb:
        target, is_met = f"< {job.most_mb:,} MB", peak_mb < job.most_mb
    return [
        job.title,
        f"{ours:.2f} s",
        f"{seconds['call']:.2f} s" if job.call else "",
        f"{peak_mb:.0f} MB",
        f"{peers.title(job.peer.name)}: {seconds['peer']:.2f} s" if job.peer else "",
        f"{ratio:.1f}x" if job.peer else "",
        target + ", **missed**" * (not is_met),
    ]


def prepare(shared: str | None) -> None:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    shutil.rmtree(WORK / "inputs", ignore_errors=True)
    (WORK / "inputs").mkdir(parents=True)
    real = [Path(shared).absolute()] if shared else []
    execute([sys.executable, HERE / "inputs.py", *real], WORK / "inputs")


def warm_up() -> None:
    """Neither side is timed compiling itself, which vot-toolkit does on first use, with numba."""
    for package in ("trackbench", "trackers"):
        compileall.compile_dir(HERE.parent / package, quiet=1)
    for job in JOBS:
        if job.peer and job.folder in GENERATED:
            clear(WORK / "inputs" / job.folder)
            execute(commands(job)["peer"], WORK / "inputs" / job.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs with one of these in their title")
    parser.add_argument("--keep-inputs", action="store_true", help="use those of the last run")
    arguments, shared = parser.parse_args(), os.environ.get("TRACKBENCH_SHARED")
    if not shared:
        print("TRACKBENCH_SHARED is not set, so only the small inputs are timed.", file=sys.stderr)
    jobs = [
        job
        for job in JOBS
        if (shared or job.folder in GENERATED)
        and any(w in job.title for w in arguments.words or [""])
    ]
    if not jobs:
        parser.error("no job has such a title")
    if not arguments.keep_inputs:
        prepare(shared)
        warm_up()
    print("| Job | Command | Python | Memory | Peer | Ratio | Target |")
    print("| --- | --: | --: | --: | --: | --: | --- |")
    for job in jobs:
        print(f"| {' | '.join(row(job, *measure(job)))} |", flush=True)


if __name__ == "__main__":
    main()
