"""Stored results are continued if the tracker still behaves as it did, and only then."""

import shutil
from pathlib import Path

import pytest

from builders import BOX, otb_video, trajectories, write, write_images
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


@pytest.fixture(autouse=True)
def project():
    set_ini(1)
    for name, length in {"a": 6, "b": 7, "c": 12}.items():
        otb_video(name, [(10, 10, 14 + length, 20)] * length)


@pytest.fixture
def tracker(plugin):
    return lambda step="1", init="", load="pass": plugin(TEMPLATE.format(**locals()))


def set_ini(step):
    write("settings.ini", f"[tracker]\nstep = {step}\n")


def assert_is_reused(cli, run=HERE):
    assert runs_made_by(lambda: cli(run), LABEL) == []


def refusal_that_changes_nothing(cli, run=HERE):
    before = stamps("results")
    message = cli.refusal(run)
    assert stamps("results") == before
    return message


@pytest.mark.parametrize(
    "step",
    [
        "from_ini()",
        "from_ini() * (self.frame > 10)",
        "from_ini() * (self.box[2] == 20)",  # only on the shortest sequence
        "int(subprocess.check_output('tail -c 2 settings.ini', shell=True))",
    ],
)
def test_a_changed_configuration_file_is_noticed(cli, tracker, step):
    tracker(step)
    cli(HERE)
    set_ini(5)
    assert OTHER_REPLIES in refusal_that_changes_nothing(cli)
    set_ini(1)
    assert_is_reused(cli)


@pytest.mark.parametrize(
    "step",
    [
        "int(os.environ.get('STEP', 1))",
        "int(os.getenv('STEP', 1)) * (self.box[2] == 20)",
        "int(os.environ.get('ST' + 'EP'.upper(), 1))",
    ],
)
@pytest.mark.parametrize("experiment", ["ope", "baseline", "realtime"])
def test_a_changed_environment_variable_is_noticed(cli, tracker, monkeypatch, step, experiment):
    tracker(step)
    cli(HERE, "--experiment", experiment)
    monkeypatch.setenv("STEP", "2")
    assert OTHER_REPLIES in refusal_that_changes_nothing(cli, f"{HERE} --experiment {experiment}")


def test_a_change_that_shows_only_late_in_a_long_sequence_is_noticed(cli, tracker, monkeypatch):
    otb_video("long", [BOX] * 260)
    tracker("int(os.environ.get('STEP', 1)) * (self.frame >= 250)")
    cli(HERE)
    monkeypatch.setenv("STEP", "2")
    message = cli.refusal(HERE)
    assert "$STEP has changed" in message
    assert f"{OTHER_REPLIES} long, from frame 251 on" in message


def test_a_tracker_that_never_repeats_is_continued_until_it_changes(cli, tracker):
    tracker("np.random.default_rng().random() + int(os.path.exists('switch')) * 9")
    cli(HERE, "--sequences", "a,c")
    assert runs_made_by(lambda: cli(HERE), LABEL) == ["b.txt"]
    write("switch", "")
    assert OTHER_REPLIES in refusal_that_changes_nothing(cli)


def test_one_unlucky_run_of_a_tracker_that_never_repeats_is_no_change(cli, tracker):
    tracker("np.random.default_rng().random() + os.path.exists(f'lose_{self.box[2]:.0f}') * 30")
    write("lose_26", "")  # the longest sequence
    cli(HERE)
    Path("lose_26").unlink()
    assert_is_reused(cli)


def test_a_tracker_that_differs_from_load_to_load_is_continued(cli, tracker):
    tracker("self.noise[self.frame]", load="self.noise = np.random.default_rng().random(12)")
    cli(RUN)
    assert_is_reused(cli, RUN)


@pytest.mark.parametrize("file", ["tracker.py", "helper.py", "lazy.py", "w.dat", "listed.dat"])
def test_changed_source_or_weights_stop_the_run_until_they_are_accepted(cli, tracker, file):
    for name in ("helper.py", "lazy.py", "w.dat", "listed.dat"):
        write(name, "")
    tracker(load="import helper; self.source_files = ['listed.dat']", init="import lazy")
    run = f"{RUN} --set weights=w.dat"
    cli(run)
    write(file, Path(file).read_text() + "\nrate = 2")
    message = refusal_that_changes_nothing(cli, run)
    assert f"{file} has changed" in message
    assert "--accept-changes" in message
    assert_is_reused(cli, f"{run} --accept-changes")
    assert_is_reused(cli, run)


def test_a_file_in_a_model_folder_may_neither_change_nor_vanish(cli, tracker):
    tracker()
    write("hub/part1.safetensors", "one")
    cli(HERE, "--set", "weights=hub")
    write("hub/part1.safetensors", "two")
    assert "part1.safetensors has changed" in cli.refusal(HERE, "--set", "weights=hub")
    Path("hub/part1.safetensors").unlink()
    assert "part1.safetensors has changed" in cli.refusal(HERE, "--set", "weights=hub")


@pytest.mark.parametrize("name", ["a", "c"])
def test_replaced_frames_are_noticed_and_only_their_sequence_is_redone(cli, tracker, name):
    tracker()
    cli(HERE)
    folder = Path("datasets/mine", name, "img")
    write_images(folder, [99], "0005.png")
    assert f"the frames of {name} have changed" in refusal_that_changes_nothing(cli)
    redone = runs_made_by(lambda: cli(HERE, "--force", "--sequences", name), LABEL)
    assert redone == [f"{name}.txt"]
    assert_is_reused(cli)


def test_two_frames_that_swap_places_are_noticed(cli, tracker):
    tracker()
    cli(HERE)
    write_images("datasets/mine/a/img", [2], "0003.png")
    write_images("datasets/mine/a/img", [3], "0002.png")
    assert "the frames of a have changed" in cli.refusal(HERE)


def test_a_copy_of_the_whole_project_is_continued(cli, tracker, monkeypatch, tmp_path_factory):
    write("w.dat", "weights")
    tracker("from_ini()")
    cli(HERE, "--set", "weights=w.dat")
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("moved"), dirs_exist_ok=True))
    assert_is_reused(cli, f"{HERE} --set weights=w.dat")


def test_comments_docstrings_and_layout_make_nothing_stale(cli, tracker):
    tracker()
    cli(HERE)
    write("tracker.py", '"""Words."""\n\n# more\n' + Path("tracker.py").read_text())
    assert_is_reused(cli)


def test_files_and_variables_that_decide_nothing_make_nothing_stale(cli, tracker, monkeypatch):
    tracker(load="from_ini(); os.getenv('LOG_LEVEL')", init="open('calls.log', 'a').write('x')")
    cli(HERE)
    set_ini(5)
    monkeypatch.setenv("LOG_LEVEL", "debug")
    write("unrelated.py", "rate = 2")
    assert "settings.ini has changed" in cli(HERE).stderr
    assert cli(HERE).stderr == "Reused the stored results of 3 of 3 sequences.\n"


def test_matplotlibs_font_cache_makes_nothing_stale(cli, tracker, monkeypatch):
    import matplotlib as mpl
    import matplotlib.font_manager  # which makes the cache, if there is none

    monkeypatch.setenv(
        "MPLCONFIGDIR", str(shutil.copytree(mpl.get_cachedir(), Path("mpl").resolve()))
    )
    tracker(load="import matplotlib.font_manager")
    cli(RUN)
    for cache in Path("mpl").glob("fontlist*.json"):
        write(cache, cache.read_text() + "\n")
    assert cli(RUN).stderr == "Reused the stored results of 3 of 3 sequences.\n"


@pytest.fixture
def trax_run():
    write("core/model.py", "STEP = 1")
    write("wrapper/unrelated.py", "rate = 1")
    write(
        "wrapper/main.py",
        f"import sys, trax; sys.path.insert(0, {str(Path('core').resolve())!r})\n"
        "from model import STEP\n"
        "with trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH]) as server:\n"
        "    while (request := server.wait()).type != 'quit':\n"
        "        server.status([(trax.Rectangle.create(9 + STEP, 9, 20, 20), {})])\n",
    )
    write("trackers.ini", "[T]\nprotocol = traxpython\ncommand = main\npaths = wrapper\n")
    return "run --tracker trackers.ini:T --dataset mine --in-process"


def test_a_trax_wrapper_goes_stale_with_what_it_imports_and_not_with_its_neighbours(cli, trax_run):
    run = f"{trax_run} --sequences a"
    cli(run)
    write("wrapper/unrelated.py", "rate = 2")
    assert_is_reused(cli, run)
    write("core/model.py", "STEP = 10")
    assert "model.py has changed" in refusal_that_changes_nothing(cli, run)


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


def test_a_class_of_the_same_name_in_another_file_is_another_tracker(cli, tracker):
    tracker()
    cli(HERE)
    shutil.copy("tracker.py", "copy_of_it.py")
    assert_is_reused(cli, HERE.replace("tracker.py", "copy_of_it.py"))
    late = Path("tracker.py").read_text().replace("+ 1,", "+ 1 + (self.box[2] == 20),")
    write("second.py", late)
    assert "second.py is new" in cli.refusal(HERE.replace("tracker.py", "second.py"))


def test_a_new_file_in_a_model_folder_makes_nothing_stale(cli, tracker):
    write("lazy.py", "")
    write("hub/epoch1.pth", "one")
    tracker(init="import lazy")
    cli(RUN, "--set", "weights=hub")
    write("hub/epoch2.pth", "two")
    assert_is_reused(cli, f"{RUN} --set weights=hub")


def test_the_record_stays_small_if_a_tracker_writes_a_file_for_every_frame(cli, tracker):
    tracker(init="for n in range(600): open(f'{box[2]}_{n}.log', 'w').close()")
    cli(HERE)
    assert Path(LABEL, "records/ope.json").read_text().count(".log") == 500


def test_a_module_that_a_library_generates_is_no_part_of_the_tracker(cli, tracker):
    kernel = "types.ModuleType('kernel'); made.__file__ = 'kernel.py'"
    tracker(load=f"import types; made = sys.modules['numpy.kernel'] = {kernel}")
    write("kernel.py", "rate = 1")
    cli(RUN)
    write("kernel.py", "rate = 2")
    assert_is_reused(cli, RUN)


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


def test_a_tracker_that_now_fails_leaves_its_results_as_they_are(cli, tracker):
    tracker("from_ini()")
    cli(HERE)
    set_ini("typo")
    assert "fails on a run that it has made before" in refusal_that_changes_nothing(cli)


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
