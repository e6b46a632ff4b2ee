import pytest

from builders import trajectories, vot_video


@pytest.mark.parametrize("name", ["csrt", "kcf", "mil"])
def test_opencvs_trackers_follow_the_demo_and_repeat_exactly(cli, demo_root, name):
    run = (f"run --tracker opencv-{name} --dataset demo --data", demo_root, "--sequences")
    cli(*run, "rotation,size_change", "--name", "both")
    assert cli.row(*run, "size_change", "--name", "one")["auc"] > 0.3
    assert trajectories("results/demo/one").items() <= trajectories("results/demo/both").items()


@pytest.mark.parametrize("name", ["csrt", "kcf", "mil"])
def test_opencvs_trackers_start_on_tiny_and_protruding_boxes(cli, name):
    vot_video("tiny", [(10, 10, 1, 1)] * 3)
    vot_video("edge", [(50, -5, 30, 30)] * 3)
    assert cli.row(f"run --tracker opencv-{name} --dataset vot2017 --timeout 20")["complete"]


def test_csrt_has_its_known_score_on_real_video(cli, shared):
    row = cli.row("run --tracker opencv-csrt --dataset otb100 --jobs 2 --data", shared / "data")
    assert row["auc"] == pytest.approx(0.535, abs=0.02)
