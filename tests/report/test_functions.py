"""The commands as Python functions."""

import inspect
from dataclasses import fields

import pytest

import trackbench
from builders import otb_video
from trackbench.api.running import RunRequest
from trackbench.cli import main


class Still:
    closed = 0

    def init(self, image, box):
        self.box = box

    def update(self, image):
        return self.box

    def close(self):
        self.closed += 1


class Broken(Still):
    def update(self, image):
        raise ValueError("out of memory")


def test_run_has_an_argument_for_each_option_with_the_same_default():
    context = main.commands["run"].make_context("run", ["--tracker", "T", "--dataset", "D"])
    options = {k: v for k, v in context.params.items() if k not in ("format", "realtime")}
    arguments = inspect.signature(trackbench.run).bind("T", "D")
    arguments.apply_defaults()
    assert options.keys() == arguments.arguments.keys() == {one.name for one in fields(RunRequest)}
    options |= {"results": options["results"].name, "settings": options["settings"] or None}
    assert options == arguments.arguments


def test_evaluate_closes_the_tracker_once_even_after_a_fault():
    otb_video("a"), otb_video("b")
    still, broken = Still(), Broken()
    assert trackbench.evaluate(still, "mine")["sequences"][0] == 2
    with pytest.raises(Exception, match="out of memory"):
        trackbench.evaluate(broken, "mine")
    assert (still.closed, broken.closed) == (1, 1)
