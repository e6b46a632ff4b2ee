"""One label never holds runs from before and after an edit, or from unlike machines."""

import shutil
from pathlib import Path

import pytest

from builders import BOX, otb_video, trajectories, write
from changing_tracker import (
    HERE,
    LABEL,
    OTHER_REPLIES,
    RUN,
    assert_is_reused,
    refusal_that_changes_nothing,
    set_ini,
)
from stored_files import runs_made_by

pytestmark = pytest.mark.usefixtures("three_videos_and_an_ini")


EDITS_ITS_INI = "if box[2] == 21: subprocess.run('sed -i s/1/5/ settings.ini', shell=True)"


def test_runs_made_after_an_edit_during_the_run_are_set_aside(cli, tracker):
    tracker("from_ini()", init=EDITS_ITS_INI)
    assert "settings.ini changed during the run" in cli.refusal(HERE)
    assert set(trajectories(LABEL)) == {"c.txt"}


def test_runs_that_are_set_aside_do_not_overwrite_those_that_force_replaced(cli, tracker):
    tracker("2")
    cli(HERE)
    old = trajectories(LABEL)
    tracker("from_ini()", init=EDITS_ITS_INI)
    message = cli.refusal(HERE, "--force")
    first, second = sorted(Path("results/replaced").iterdir())
    assert trajectories(first / "mine/T") == old
    assert set(trajectories(second / "mine/T")) == {"a.txt", "b.txt"}
    assert message.count("results/replaced/") == 2


@pytest.mark.parametrize(("step", "redone"), [("from_ini()", ["b.txt"]), ("from_ini() ** 0", [])])
def test_runs_since_an_edit_are_checked_later_if_the_run_is_interrupted(cli, tracker, step, redone):
    interrupt = "if box[2] == 20 and from_ini() == 5: raise KeyboardInterrupt"
    tracker(step, init=f"{EDITS_ITS_INI}\n            {interrupt}")
    cli(HERE, status=1)
    set_ini(1)
    Path("datasets/mine/a").rename("a")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("subprocess.run", lambda *_, **__: None)
        assert runs_made_by(lambda: cli(HERE), LABEL) == redone
        assert_is_reused(cli)
    assert trajectories(LABEL)["b.txt"].splitlines()[-1].startswith("11.")


def test_a_run_stops_once_its_results_could_no_longer_be_stored(cli, tracker):
    edit = "if box[2] == 21: os.system('echo rate = 2 >> tracker.py'); os._exit(1)"
    otb_video("short", [BOX] * 3)
    tracker(init=f"open('inits.log', 'a').write('x')\n            {edit}")
    assert "tracker.py changed during the run" in cli.refusal(RUN)
    assert Path("inits.log").read_text() == "xxx"


def test_an_edit_during_the_run_is_harmless_if_the_file_was_read_before(cli, tracker):
    tracker("self.step", init=EDITS_ITS_INI, load="self.step = from_ini()")
    assert cli.row(HERE)["complete"]


def test_a_worker_that_starts_after_an_edit_does_not_add_to_the_others_runs(cli, tracker):
    tracker("self.step", init=f"{EDITS_ITS_INI}; os._exit(1)", load="self.step = from_ini()")
    assert "settings.ini changed during the run" in cli.refusal(RUN)
    assert set(trajectories(LABEL)) == {"c.txt"}


def test_a_trax_program_that_is_edited_during_the_run_does_not_mix_results(cli, trax_run):
    model, edit = Path("core/model.py").resolve(), "write_text('STEP = 10')"
    starts = Path("starts").resolve()
    write(
        "wrapper/main.py",
        f"from pathlib import Path; print(file=open({str(starts)!r}, 'a'), flush=True)\n"
        f"if len(Path({str(starts)!r}).read_text()) == 2: Path({str(model)!r}).{edit}\n"
        + Path("wrapper/main.py").read_text(),
    )
    assert "model.py changed during the run" in cli.refusal(trax_run)
    assert set(trajectories(LABEL)) == {"c.txt"}


def test_an_automatic_precision_is_recorded(cli, tracker):
    tracker(load="self.resolved_settings = {'precision': os.environ.get('PRECISION'.strip())}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRECISION", "int8")
        cli(HERE, "--sequences", "a")
        patch.setenv("PRECISION", "float32")
        assert "precision was int8, and is float32" in refusal_that_changes_nothing(cli)


def test_workers_on_other_devices_do_not_share_a_label(cli, plugin, monkeypatch):
    plugin(
        """
        import os, time

        class T:
            def __init__(self):
                is_first = os.environ["CUDA_VISIBLE_DEVICES"] == "0"
                self.resolved_settings = {"device": "cuda" if is_first else "cpu"}

            def init(self, image, box):
                self.box = box

            def update(self, image):
                while self.resolved_settings["device"] == "cuda":  # Leave work for the other one.
                    time.sleep(1)
                return self.box
        """
    )
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    assert "device was cuda, and is cpu" in cli.refusal(RUN, "--jobs", 2, "--timeout", 20)
    assert trajectories(LABEL) == {}


def test_real_time_runs_on_two_processors_do_not_share_a_label(cli, tracker):
    tracker()
    run = f"{HERE} --realtime"
    cli(run, "--sequences", "a")
    record = Path(LABEL, "records/realtime.json")
    write(record, record.read_text().replace('"processor": "', '"processor": "a slower '))
    assert "the processor was a slower" in refusal_that_changes_nothing(cli, run)
    assert_is_reused(cli, f"{run} --sequences a")


class TestOtb50AndOtb100:
    RUN = "run --tracker tracker.py:T --in-process --sequences Deer --dataset"

    @pytest.fixture(autouse=True)
    def deer(self, tracker):
        tracker("from_ini()")
        otb_video("Deer", dataset="otb100")

    @pytest.mark.parametrize("datasets", [("otb50", "otb100"), ("otb100", "otb50")])
    def test_they_share_one_result_for_a_video(self, cli, datasets):
        first, second = datasets
        auc = cli.row(self.RUN, first)["auc"]
        set_ini(5)
        assert OTHER_REPLIES in cli.refusal(self.RUN, second)
        forced = cli.row(self.RUN, second, "--force")["auc"]
        assert forced < auc
        assert cli.row(self.RUN, first)["auc"] == forced
        assert {cli.row("score --sequences Deer", name)["auc"] for name in datasets} == {forced}

    def test_two_results_for_one_video_are_refused(self, cli):
        cli(self.RUN, "otb50", "--results", "other")
        set_ini(5)
        cli(self.RUN, "otb100")
        shutil.move("other/otb50", "results")
        assert "their boxes on Deer differ" in cli.refusal("score otb50 --sequences Deer")
