"""The planted faults and the kills of `running/test_faults.py`, through `--python`."""

import pytest

from running import test_faults
from running.test_faults import (  # noqa: F401 (pytest collects them here again)
    project,
    test_a_fault_costs_its_sequence_and_a_rerun_equals_a_clean_run,
    test_a_run_killed_at_twenty_moments_resumes_to_the_same_trajectories,
    test_an_unreadable_frame_costs_its_sequence,
    test_no_process_outlives_an_interrupted_run,
    test_what_a_tracker_prints_stays_out_of_the_scores,
)


@pytest.fixture(autouse=True)
def through_python(monkeypatch, environment):
    monkeypatch.setattr(test_faults, "RUN", f"{test_faults.RUN} --python {environment}")
