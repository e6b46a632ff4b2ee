"""Stored results are continued if the tracker still behaves as it did, and only then."""

import shutil
from pathlib import Path

import pytest

from builders import BOX, otb_video, write, write_images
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


def test_a_trax_wrapper_goes_stale_with_what_it_imports_and_not_with_its_neighbours(cli, trax_run):
    run = f"{trax_run} --sequences a"
    cli(run)
    write("wrapper/unrelated.py", "rate = 2")
    assert_is_reused(cli, run)
    write("core/model.py", "STEP = 10")
    assert "model.py has changed" in refusal_that_changes_nothing(cli, run)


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


def test_a_tracker_that_now_fails_leaves_its_results_as_they_are(cli, tracker):
    tracker("from_ini()")
    cli(HERE)
    set_ini("typo")
    assert "fails on a run that it has made before" in refusal_that_changes_nothing(cli)
