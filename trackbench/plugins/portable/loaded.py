"""A loaded tracker: the one place where a tracker's methods are called and timed."""

from __future__ import annotations

import os
import reprlib
import time
import traceback
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any, Callable, TypeVar

from ...core.masks import Mask
from ...core.prediction import Prediction, read_reply
from ...errors import TrackbenchError, TrackerError
from . import libraries, watcher
from .factory import BuildPlan, Factory, adapted, parameters_of

Result = TypeVar("Result")


class LoadedTracker:
    """Builds a tracker, or takes one that is built, and answers each call with its time.

    A tracker is built once, unless its constructor takes a `seed`. A generator made from that would
    carry on from one sequence into the next, so such a tracker is built for every run. One that is
    `single_use` is built for every initialisation.

    Args:
        plan: How to build and adapt the tracker.
        built: A tracker object, to use in place of the plan's target.
        clock: Gives the time in seconds.
    """

    def __init__(
        self, plan: BuildPlan, built: object = None, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self._plan, self._clock = plan, clock
        self._process = os.getpid()
        self._watcher = watcher.Watcher()
        self._factory: Factory | None = None
        self._built: Any = None
        self._tracker: Any = None  # the same, or its adapter
        self._device = plan.device
        self._seed = 0
        self._has_run = self._is_used_up = False
        self._first_regions: dict[int | None, tuple[float, ...]] = {}
        self._read_sentence: set[int | None] = set()
        self._guarded(self._import if built is None else partial(self._adopt, built), "load")

    def seed(self, seed: int) -> None:
        """Get ready for a run, whose random numbers all come from `seed`."""
        self._seed = seed
        if self._takes_seed or self._is_used_up:
            self._rebuild()
        libraries.seed_globals(seed)

    def init(self, image: Any, region: Any, offers: dict[str, Any], slot: int | None) -> float:
        """Start on a box, a polygon or a `Mask`, and return the seconds that it took.

        The tracker's `init` is also given whichever of the `offers` it names.
        """
        if self._is_used_up:
            self.seed(self._seed)
        self._has_run, self._is_used_up = True, self._is_single_use
        if isinstance(region, Mask):
            self._first_regions[slot], region = region[:4], region.pixels(image.shape)
        else:
            self._first_regions[slot] = region
        taken = {name: value for name, value in offers.items() if name in self._init_parameters}
        if hasattr(self._tracker, "before_init"):
            self._guarded(self._tracker.before_init)
        image = self._converted(image)
        arguments = (image, region) if slot is None else (image, region, slot)
        _, seconds = self._timed(lambda: self._tracker.init(*arguments, **taken))
        # An adapter takes the sentence on its tracker's behalf, and says whether that read it.
        if taken.get("sentence") is not None and getattr(self._tracker, "used_language", True):
            self._read_sentence.add(slot)
        return seconds

    def update(self, image: Any, image_file: str | None) -> tuple[Prediction, float]:
        """Return the prediction for the next image, and the seconds until it was ready."""
        first = self._first_regions.pop(None, None)
        taken = {"image_file": image_file} if self._updates_with_file else {}
        shape, image = image.shape, self._converted(image)
        return self._timed(lambda: read_reply(self._tracker.update(image, **taken), first, shape))

    def update_slots(self, images: Mapping[int, Any]) -> tuple[dict[int, Prediction], float]:
        """Return the predictions for an image in each of some slots, and the seconds for all."""
        shapes = {slot: image.shape for slot, image in images.items()}

        def call() -> dict[int, Prediction]:
            slots, replies = sorted(images), self._tracker.update_slots(images)
            if not (isinstance(replies, Mapping) and all(slot in replies for slot in slots)):
                raise TrackerError(
                    f"update_slots returned {reprlib.repr(replies)}; "
                    f"return a dictionary with a reply for each of the slots {slots}"
                )
            firsts = {slot: self._first_regions.pop(slot, None) for slot in slots}
            return {slot: read_reply(replies[slot], firsts[slot], shapes[slot]) for slot in slots}

        return self._timed(call)

    def used_language(self, slot: int | None) -> bool:
        """Tell whether the run that has just ended read the sentence, and forget that."""
        was_read = slot in self._read_sentence
        self._read_sentence.discard(slot)
        return was_read or bool(getattr(self._tracker, "used_language", False))

    def score_maps(self) -> Any:
        return self._attribute("score_maps", None)

    def describe(self) -> dict[str, Any]:
        """Return what is known of the tracker so far, in plain values."""
        maker = self._factory.maker if self._factory else type(self._built)
        takes_device = self._factory is not None and "device" in self._factory.parameters
        resolved = {k: str(v) for k, v in self._attribute("resolved_settings", {}).items()}
        if self._has_run:  # Some trackers choose a device by themselves, and only when they start.
            resolved["torch_on_gpu"] = str(libraries.uses_cuda())
        self._watcher.add_inputs(self._attribute("source_files", []))
        excerpts = self._attribute("source_excerpts", {})
        return {
            "name": getattr(maker, "__qualname__", "tracker"),
            "device": self._device.partition(":")[0] if takes_device else None,
            "is_deterministic": bool(self._attribute("deterministic", False)),
            "resolved_settings": resolved,
            "versions": self._attribute("program_versions", None) or libraries.versions(),
            "paths": self._watcher.paths(),
            "excerpts": {os.path.abspath(path): text for path, text in excerpts.items()},  # noqa: PTH100
        }

    def close(self) -> None:
        """Call the tracker's `close`. Its results are safe by now, so a fault is only a warning."""
        try:
            self._attribute("close", lambda: None)()
        except Exception as error:
            warnings.warn(f"the tracker's close() raised {error!r}", stacklevel=1)

    @property
    def _takes_seed(self) -> bool:
        return self._factory is not None and "seed" in self._factory.parameters

    def _rebuild(self) -> None:
        assert self._factory is not None
        self.close()
        self._built = self._tracker = None  # A GPU may not hold two of them.
        seed = self._seed if self._takes_seed else 0
        self._guarded(partial(self._build, self._factory, seed), "load")

    def _import(self) -> None:
        self._factory = factory = Factory(self._plan)
        defaults = {name: one.default for name, one in factory.parameters.items()}
        self._device = libraries.resolve_device(self._plan.device, defaults.get("device") == "auto")
        self._watcher.own_package(factory.maker.__module__)
        self._watcher.add_arguments({**defaults, **factory.arguments})
        self._build(factory, seed=0)
        factory.check_batch(self._tracker)

    def _build(self, factory: Factory, seed: int) -> None:
        libraries.seed_globals(seed)
        self._adopt(factory.build(device=self._device, seed=seed))

    def _adopt(self, built: object) -> None:
        self._built = built
        self._tracker = adapted(built, self._plan.adapter, self._plan.adapters)
        self._init_parameters = list(parameters_of(self._tracker.init))[2:]
        can_be_rebuilt = self._factory is not None and self._plan.batch == 1
        self._is_single_use = can_be_rebuilt and bool(self._attribute("single_use", False))
        self._is_used_up = False
        self.wants_polygon = bool(getattr(self._tracker, "wants_polygon", False))
        self.wants_mask = bool(getattr(self._tracker, "wants_mask", False))
        self._updates_with_file = "image_file" in list(parameters_of(self._tracker.update))[1:]
        self.wants_files = self._updates_with_file or "image_file" in self._init_parameters
        libraries.wait_for_gpu(self._device)

    def _converted(self, image: Any) -> Any:
        """Return an image as an adapter wants it. A tracker's own loop would not time that."""
        if self._tracker is not self._built and hasattr(self._tracker, "convert"):
            return self._guarded(partial(self._tracker.convert, image))
        return image

    def _attribute(self, name: str, default: Any) -> Any:
        """Return an optional attribute of the adapter, or else of the tracker inside it."""
        return getattr(self._tracker, name, getattr(self._built, name, default))

    def _timed(self, call: Callable[[], Result]) -> tuple[Result, float]:
        """Time a call until its reply has been read and the GPU has finished."""

        def timed() -> tuple[Result, float]:
            started = self._clock()
            result = call()
            libraries.wait_for_gpu(self._device)
            return result, self._clock() - started

        return self._guarded(timed)

    def _guarded(self, code: Callable[[], Result], doing: str = "track") -> Result:
        """Run the tracker's code with its files watched, and report what it raises."""
        watcher.active.append(self._watcher)
        try:
            return code()
        except (Exception, SystemExit) as error:
            self._end_if_forked(error)
            is_ours = TrackbenchError if doing == "load" else TrackerError
            if isinstance(error, is_ours):
                raise
            what = "failed to load" if doing == "load" else "raised an exception"
            raise TrackerError(f"the tracker {what}\n{_own_traceback(error)}") from error
        finally:
            self._end_if_forked(None)
            watcher.active.pop()

    def _end_if_forked(self, error: BaseException | None) -> None:
        """End a child that the tracker forked, which would answer calls beside its parent."""
        if os.getpid() != self._process:
            status = getattr(error, "code", error) or 0
            os._exit(status if isinstance(status, int) else 1)


def _own_traceback(error: BaseException) -> str:
    """Format an exception without the toolkit's own calls."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith(watcher.TOOLKIT_FOLDER)
    ]
    text = "".join(report.format())
    if isinstance(error, ModuleNotFoundError) and error.name in watcher.TOOLKIT_PACKAGES:
        text += (
            "The environment that --python names cannot import trackbench. Built-in trackers run "
            "without --python; a tracker of your own needs nothing from trackbench."
        )
    return text
