"""A tracker whose replies tests can change, and checks on what a rerun then does."""

from builders import write
from stored_files import runs_made_by, stamps

TEMPLATE = """
    import configparser, os, random, subprocess, sys, time
    import numpy as np

    def from_ini():
        parser = configparser.ConfigParser()
        parser.read("settings.ini")
        return parser.getint("tracker", "step")

    class T:
        def __init__(self, weights=""):
            {load}

        def init(self, image, box):
            self.box, self.frame = box, 0
            {init}

        def update(self, image):
            self.frame += 1
            return self.box[0] + {step}, *self.box[1:]
"""
RUN = "run --tracker tracker.py:T --dataset mine"
HERE = f"{RUN} --in-process"
LABEL = "results/mine/T"
OTHER_REPLIES = "the tracker now gives other replies on"


def set_ini(step):
    write("settings.ini", f"[tracker]\nstep = {step}\n")


def assert_is_reused(cli, run=HERE):
    assert runs_made_by(lambda: cli(run), LABEL) == []


def refusal_that_changes_nothing(cli, run=HERE):
    before = stamps("results")
    message = cli.refusal(run)
    assert stamps("results") == before
    return message
