"""Time every command and Python call as whole processes, beside the peers and an earlier release.

With TRACKBENCH_SHARED set to the folder of real data, the large inputs are timed too.
BENCH_ENVIRONMENTS names another folder for the peers' environments, or for links to existing ones.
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
from importlib import import_module
from pathlib import Path

import peers
from jobs import Job

HERE = Path(__file__).parent.absolute()
WORK = HERE.parent / "build/bench"
MODULES = [import_module(path.stem) for path in sorted(HERE.glob("jobs*.py"))]
GENERATED = [folder for module in MODULES for folder in getattr(module, "GENERATED", ())]
OUTPUTS = [pattern for module in MODULES for pattern in getattr(module, "OUTPUTS", ())]
MOST_SLOWDOWN = 1.1
MOST_ROUNDS = 7
ROUNDS_SECONDS, TARGET_ROUNDS_SECONDS = 8, 30  # Another round starts until this much is spent.
# The user's data root, and settings for the allocator and bytecode, must favour neither side.
UNSET = ("TRACKBENCH_", "MALLOC_", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(UNSET)}
IMPORTS = (
    f"import sys; sys.path.append({str(HERE)!r}); from reader import Reader; import trackbench"
)

Command = list[str | Path]


class JobError(Exception):
    """One of a job's sides did not do its work."""


def execute(command: Command, folder: Path) -> tuple[float, float]:
    """A process's seconds, and the peak megabytes of the largest process in its family."""
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            words = shlex.join(map(str, command))
            raise JobError(f"{words} failed in {folder}:\n{log.read()[-3000:]}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def clear(folder: Path) -> None:
    """Nothing that a job wrote or cached may serve the next."""
    for output in [path for pattern in OUTPUTS for path in folder.glob(pattern)]:
        shutil.rmtree(output)


def our_commands(job: Job, python: Path) -> dict[str, Command]:
    """The job's command and call, for the trackbench that is installed beside `python`."""
    command = [python, python.with_name("trackbench"), *shlex.split(job.command)]
    if job.environment:
        command += ["--python", peers.interpreter(job.environment)]
    found = {"command": command}
    if job.call:
        found["call"] = [python, "-c", f"{IMPORTS}; trackbench.{job.call}"]
    return found


def commands(job: Job) -> dict[str, Command]:
    found = our_commands(job, Path(sys.executable))
    if not job.is_new:
        for side, command in our_commands(job, peers.earlier_release()).items():
            found[f"earlier {side}"] = ["env", "-u", "PYTHONPATH", *command]  # or it finds today's
    if job.peer:
        program = peers.program(job.peer.name, job.peer.script)
        found["peer"] = [*program, *shlex.split(job.peer.arguments)]
    return found


def measure(job: Job, most_rounds: int) -> tuple[dict[str, float], float]:
    """Each side's median seconds, over rounds in which they take turns, and our peak megabytes."""
    folder, sides = WORK / "inputs" / job.folder, commands(job)
    times, peak_mb = {side: list[float]() for side in sides}, 0.0
    has_target = job.least_ratio or job.least_speedup
    for _ in range(most_rounds):
        for side, command in sides.items():
            clear(folder)
            seconds, megabytes = execute(command, folder)
            times[side].append(seconds)
            if side in ("command", "call"):
                peak_mb = max(peak_mb, megabytes)
        if job.peer and job.peer.proof and not any(folder.glob(job.peer.proof)):
            raise JobError(f"{job.peer.name} left no {job.peer.proof} in {folder}")
        if sum(map(sum, times.values())) > (
            TARGET_ROUNDS_SECONDS if has_target else ROUNDS_SECONDS
        ):
            break
    return {side: statistics.median(seconds) for side, seconds in times.items()}, peak_mb


def speedups(seconds: dict[str, float]) -> list[float]:
    """How many times as fast as in the earlier release the command and the call are."""
    sides = (side for side in ("command", "call") if f"earlier {side}" in seconds)
    return [seconds[f"earlier {side}"] / seconds[side] for side in sides]


def targets(job: Job, seconds: dict[str, float], peak_mb: float) -> dict[str, bool]:
    """Each of the job's targets, and whether it is met."""
    ours, speedup, found = seconds["command"], min(speedups(seconds), default=1), {}
    if job.least_ratio:
        found[f"≥ {job.least_ratio}x"] = seconds["peer"] / ours >= job.least_ratio
    if job.least_speedup:
        found[f"{job.least_speedup}x as fast as {peers.RELEASE}"] = speedup >= job.least_speedup
    elif speedup < 1 / MOST_SLOWDOWN:
        found[f"within a tenth of {peers.RELEASE}"] = False
    if job.most_seconds:
        found[f"< {job.most_seconds} s"] = ours < job.most_seconds
    if job.most_mb:
        found[f"< {job.most_mb:,} MB"] = peak_mb < job.most_mb
    return found


def row(job: Job, seconds: dict[str, float], peak_mb: float) -> list[str]:
    ours, verdicts = seconds["command"], targets(job, seconds, peak_mb)
    return [
        job.title,
        f"{ours:.2f} s",
        f"{seconds['call']:.2f} s" if job.call else "",
        f"{peak_mb:.0f} MB",
        ", ".join(f"{speedup:.2f}x" for speedup in speedups(seconds)),
        f"{peers.title(job.peer.name)}: {seconds['peer']:.2f} s" if job.peer else "",
        f"{seconds['peer'] / ours:.2f}x" if job.peer else "",
        "; ".join(text if is_met else f"{text}, **missed**" for text, is_met in verdicts.items()),
    ]


def prepare(jobs: list[Job], shared: str | None) -> None:
    """In processes of their own, since a child's peak memory starts from its parent's."""
    shutil.rmtree(WORK / "inputs", ignore_errors=True)
    (WORK / "inputs").mkdir(parents=True)
    real = [Path(shared).absolute()] if shared else []
    for module in MODULES:
        script = HERE / f"{module.__name__.replace('jobs', 'inputs', 1)}.py"
        if script.name == "inputs.py" or (script.exists() and set(module.JOBS) & set(jobs)):
            execute([sys.executable, script, *real], WORK / "inputs")


def warm_up(jobs: list[Job]) -> None:
    """Peers are not timed compiling themselves, which vot-toolkit does on first use, with numba."""
    used = {job.peer.name for job in jobs if job.peer}
    for job in (job for module in MODULES for job in module.JOBS):
        folder = WORK / "inputs" / job.folder
        if job.peer and job.peer.name in used and job.folder in GENERATED and folder.exists():
            clear(folder)
            execute(commands(job)["peer"], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs with one of these in their title")
    parser.add_argument("--keep-inputs", action="store_true", help="use those of the last run")
    parser.add_argument("--rounds", type=int, default=MOST_ROUNDS, help="the most for each job")
    arguments, shared = parser.parse_args(), os.environ.get("TRACKBENCH_SHARED")
    if not shared:
        print("TRACKBENCH_SHARED is not set, so only the small inputs are timed.", file=sys.stderr)
    jobs = [
        job
        for module in MODULES
        for job in module.JOBS
        if (shared or job.folder in GENERATED)
        and any(w in job.title for w in arguments.words or [""])
    ]
    if not jobs:
        parser.error("no job has such a title")
    for package in ("trackbench", "trackers"):  # as pip has done for the other sides
        compileall.compile_dir(HERE.parent / package, quiet=1)
    if not arguments.keep_inputs:
        prepare(jobs, shared)
        warm_up(jobs)
    print(f"| Job | Command | Python | Memory | Beside {peers.RELEASE} | Peer | Ratio | Target |")
    print("| --- | --: | --: | --: | --: | --: | --: | --- |")
    failed = []
    for job in jobs:
        try:
            print(f"| {' | '.join(row(job, *measure(job, arguments.rounds)))} |", flush=True)
        except JobError as error:
            print(error, file=sys.stderr)
            failed.append(job.title)
    if failed:
        sys.exit(f"These jobs failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
