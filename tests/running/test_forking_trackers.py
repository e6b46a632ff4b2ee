"""A tracker that forks gets the results of one that does not."""

import pytest

from builders import trajectories
from changing_tracker import HERE, LABEL, RUN

pytestmark = pytest.mark.usefixtures("three_videos_and_an_ini")


@pytest.mark.parametrize("ending", ["self.box = 0, 0, 5, 5", "sys.exit()", "1 / 0"])
def test_a_forked_child_never_answers_for_the_tracker(cli, tracker, ending):
    tracker()
    cli(HERE, "--name", "clean")
    tracker(init=f"os.wait() if os.fork() else exec({ending!r})")
    cli(RUN, "--timeout", 10)
    assert trajectories(LABEL) == trajectories("results/mine/clean")


def test_a_fork_on_the_last_frame_does_not_store_one_sequence_as_the_next(cli, tracker):
    tracker()
    cli(HERE, "--name", "clean")
    tracker("(1, os.fork() if self.frame == 11 else time.sleep(0.01))[0]")
    cli(RUN, "--timeout", 10)
    assert trajectories(LABEL) == trajectories("results/mine/clean")
