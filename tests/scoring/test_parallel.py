"""Scoring on several cores gives what scoring on one does."""

import os
import sys
import threading

import pytest

from builders import BOX, write_rows
from trackbench.core import parallel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture
def fork_at_once(monkeypatch):
    def begin():
        monkeypatch.setattr(parallel, "TRIAL_SECONDS", 0)
        monkeypatch.setattr(parallel, "WORTH_SECONDS", 0)
        monkeypatch.setattr(parallel, "_usable_cores", lambda: 2)

    return begin


def test_all_but_the_first_item_go_to_other_processes_and_come_back_in_order(fork_at_once):
    fork_at_once()
    found = list(parallel.in_parallel(lambda item: (item, os.getpid()), range(5)))
    assert [item for item, _ in found] == list(range(5))
    assert [pid == os.getpid() for _, pid in found] == [True] + [False] * 4


def test_a_program_with_threads_is_not_forked(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert parallel._usable_cores() == 1


def test_scores_notes_and_faults_are_the_same(cli, fork_at_once):
    for number in range(9):
        write_rows(f"datasets/tnl2k/s{number}/groundtruth.txt", [BOX, BOX, [number % 2] * 4])
        results = {
            "good": [BOX, (10 + number, 10, 20, 20), BOX],
            "long": [BOX] * (3 + number % 2),
            "damaged": [BOX, BOX, "x" if number == 7 else BOX],
            "shifted": [(40, 40, 20, 20)] * 3,
        }
        for label, rows in results.items():
            write_rows(f"results/tnl2k/{label}/s{number}.txt", rows)
        write_rows(f"results/tnl2k/good/s{number}_time.txt", [0.1, 0.2, -1 if number > 5 else 0.1])

    def outputs():
        commands = ("score tnl2k", "score tnl2k --by sequence --format json")
        return [cli(command, status=1).output for command in commands]

    alone = outputs()
    for words in ("and 2 more", "too many rows", "s7.txt, line 3", "in 9 of 9", "Most papers"):
        assert words in alone[0]
    fork_at_once()
    assert outputs() == alone
    write_rows("datasets/tnl2k/s8/groundtruth.txt", [(1, 2, 3)])
    assert "s8/groundtruth.txt, line 1" in cli.refusal("score tnl2k")
