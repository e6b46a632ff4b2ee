"""Do jobs in this process. Workers and cluster nodes end up here too."""

import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path

from trackbench.core.frame_cache import FrameCache
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.batch import Batch
from trackbench.experiment.calls import CallObserver, TimedTracker, track
from trackbench.experiment.job import Job
from trackbench.plugins.portable.factory import BuildPlan
from trackbench.plugins.portable.loaded import LoadedTracker
from trackbench.runner.devices import machine
from trackbench.runner.executors.executor import Outcome, TrackerInfo, ignore_frame
from trackbench.runner.file_digests import FileDigests
from trackbench.runner.score_maps import ScoreMapCollector
from trackbench.store.privacy import public_setting


class InProcessExecutor:
    """Loads a tracker and runs the loop with it.

    Standard output is for scores, so what a tracker prints goes to standard error, unless it is the
    caller's own object.

    Args:
        plan: How to build the tracker.
        python: The tracker's own interpreter, if it has one.
        timeout_seconds: The limit on each call in that interpreter.
        built: A tracker object, to use in place of the plan's target.
        observer: Is told of every call.
    """

    def __init__(
        self,
        plan: BuildPlan,
        python: Path | None = None,
        timeout_seconds: float = math.inf,
        built: object = None,
        observer: CallObserver | None = None,
    ) -> None:
        self._folder, self._digests, self._machine = str(Path.cwd()), FileDigests(), machine()
        self._observer = observer or CallObserver()
        self._is_built = built is not None
        self._frames = FrameCache()
        self._tracker: TimedTracker
        if python:
            from trackbench.plugins.proxy import ProxyTracker

            self._tracker = ProxyTracker(plan, python, timeout_seconds)
        else:
            with self._output():
                self._tracker = LoadedTracker(plan, built)
        self._batch = Batch(self._tracker, self._observer) if plan.batch > 1 else None

    def identify(self) -> TrackerInfo:
        facts = self._tracker.describe()
        roots = [self._folder, *facts["paths"]["roots"]]
        files = self._digests.of(facts["paths"], facts["excerpts"], roots)
        edited = self._digests.edited(facts["paths"]["modules"])
        return TrackerInfo(
            facts["name"],
            facts["device"],
            facts["is_deterministic"],
            {key: public_setting(key, text) for key, text in facts["resolved_settings"].items()},
            files,
            roots,
            facts["versions"] | self._machine,
            sorted(files.digests.keys() & edited),
        )

    def reload(self) -> None:
        """Do nothing: Python imports a module only once."""

    def run(self, jobs: list[Job], on_frame: Callable[[int], None] = ignore_frame) -> Outcome:
        collector = ScoreMapCollector(self._tracker, jobs[0].map_frames)
        with self._output():
            if self._batch:
                ended = self._batch.advance(jobs)
            else:
                ended = {0: self._track(jobs[0], [self._observer, collector])}
        return Outcome(ended, self.identify(), collector.maps)

    def close(self) -> None:
        with self._output():
            self._tracker.close()

    def _output(self) -> AbstractContextManager[object]:
        return nullcontext() if self._is_built else redirect_stdout(sys.stderr)

    def _track(self, job: Job, observers: list[CallObserver]) -> Trajectory:
        is_timed = job.experiment.is_real_time and job.recorded_seconds is None
        if not (is_timed and sys.platform == "linux"):
            return track(self._tracker, job, observers, self._frames)
        from trackbench.runner.contention import ContentionMeter

        meter = ContentionMeter(job)
        run = track(self._tracker, job, [*observers, meter], self._frames)
        is_disturbed = meter.is_disturbed(run.seconds)
        return replace(run, counters=replace(run.counters, is_disturbed=is_disturbed))
