import io
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

import trackbench
from builders import (
    BOX,
    ODD_LABELS,
    one_pass_result,
    otb_video,
    reset_result,
    vot_video,
    write_rows,
)
from trackbench.api.figures import gallery_of
from trackbench.evaluation.selection import Selection
from trackbench.report.plots.axes import SETTINGS, images

VOT_PLOTS = {"eao", "eao_ranking", "accuracy_robustness", "against_realtime"}
VOT_PLOTS |= {"radar", "speed", "latency"}
SECONDS = np.array([0.01, 0.02, 0.1] * 10)


def vot_results(labels):
    folder = vot_video("a", [BOX] * 30, images=None)
    for tag in ("camera_motion", "illum_change", "motion_change", "size_change"):
        write_rows(folder / f"{tag}.tag", [1] * 30)
    for number, label in enumerate(labels):
        reset_result(label, number % 15, seconds=SECONDS * (1 + number))
        reset_result(label, number % 15, experiment="realtime", fails_at=5 + number % 15)


def otb_results(labels):
    otb_video("Biker", dataset="otb100", images=[])  # It has seven attributes.
    for number, label in enumerate(labels):
        one_pass_result(label, len(labels) - 1 - number, "Biker", "otb100")


def gallery(dataset, **choices):
    selection = Selection(Path("results"), **choices)
    return gallery_of(selection, selection.leaderboard(selection.dataset(dataset)))


def drawings(dataset, **choices):
    with matplotlib.rc_context(SETTINGS):
        return {name: axes for name, _, axes in gallery(dataset, **choices).drawings()}


def legend_of(axes):
    """Each line's look, by the words beside it."""
    legend = axes.get_legend()
    return {
        text.get_text(): (
            (line.get_color(), str(line._unscaled_dash_pattern)),
            (line.get_marker(), line.get_fillstyle(), line.get_markerfacecolor() == "white"),
        )
        for text, line in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }


def test_every_plot_comes_as_png_pdf_and_svg(cli):
    vot_results(["T"])
    cli("plot vot2017 --out figures")
    assert len(list(Path("figures").iterdir())) == 3 * len(VOT_PLOTS)
    for name in VOT_PLOTS:
        for suffix, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
            assert Path(f"figures/vot2017_baseline_{name}.{suffix}").read_bytes().startswith(start)


def test_rendering_in_parallel_gives_the_same_files():
    otb_results(["T"])
    alone = gallery("otb100")
    assert replace(alone, jobs=2).plots(["svg"]) == alone.plots(["svg"])


def test_legends_are_ranked_and_thirty_trackers_differ_in_colour_and_in_grey():
    otb_results([f"_{number:02d}" for number in range(30)])
    plots = drawings("otb100")
    assert {"success", "precision", "radar", "success_LR", "precision_OCC"} < plots.keys()
    looks = legend_of(plots["success"])
    assert next(iter(looks)) == "[0.952] _29"
    assert [label[:7] for label in looks] == sorted((label[:7] for label in looks), reverse=True)
    lines, markers = zip(*looks.values(), strict=True)
    assert len(set(lines)) == len(set(markers)) == 30


def test_a_tracker_keeps_its_look_whatever_else_is_drawn():
    otb_results(["A", "B", "Z"])
    vot_results(["C", "Z"])
    others = drawings("otb100", labels=("Z",))["radar"], drawings("vot2017")["eao"]
    plots = drawings("otb100")["success"], *others
    looks = [look for axes in plots for words, look in legend_of(axes).items() if "Z" in words]
    assert looks == [looks[0]] * 3


@pytest.mark.parametrize("count", [2, 11, 30])
def test_no_words_overlap_or_are_cut_off(count):
    labels = ["SiamRPN++_resnet50_long_schedule", *(f"Tracker{n}" for n in range(1, count))]
    vot_results(labels)
    otb_results(labels)
    otb = drawings("otb100")
    plots = drawings("vot2017") | {f"otb_{name}": otb[name] for name in ("success_OPR", "radar")}
    for name, axes in plots.items():
        drawn = words_drawn(axes)
        for (a, first), (b, second) in combinations(drawn, 2):
            assert not first.padded(-0.5).overlaps(second), (name, a, b)
        picture = np.asarray(Image.open(io.BytesIO(images(axes, ["png"])["png"])).convert("L"))
        assert picture[[0, -1]].min() == picture[:, [0, -1]].min() == 255, name


def words_drawn(axes):
    """Each piece of text with its extent, without the ticks that are out of view."""
    drawn, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            drawn.append((text.get_text(), text.get_window_extent(renderer)))
        draw(text, renderer)

    with pytest.MonkeyPatch.context() as patch, matplotlib.rc_context(SETTINGS):
        patch.setattr(Text, "draw", record)
        axes.figure.draw_without_rendering()
    assert len(drawn) > 5
    return drawn


def test_several_processes_draw_the_same_files(monkeypatch):
    monkeypatch.setattr("trackbench.report.plots.gallery.PLOTS_PER_JOB", 1)
    vot_results(("A", "B"))
    one, two = (trackbench.plot("vot2017", f"by{n}", formats=["svg"], jobs=n) for n in (1, 2))
    assert [path.read_text() for path in two] == [path.read_text() for path in one] != []


def test_labels_stay_text_in_every_plot():
    labels = (*ODD_LABELS, "_$x^$")
    vot_results(labels)
    paths = trackbench.plot("vot2017", formats=["svg"])
    assert len(paths) == len(VOT_PLOTS)
    for path in paths:
        words = [one.text for one in ElementTree.parse(path).iterfind(".//{*}text")]
        assert all(any(text.endswith(label) for text in words) for label in labels), path


def test_the_latency_plot_marks_the_budget_and_counts_the_calls_past_it():
    vot_results(["T"])
    for budget_ms, mark, note in [(None, 40, "33.3% over"), (15, 15, "66.7% over")]:
        plots = replace(gallery("vot2017"), budget_ms=budget_ms).drawings()
        axes = next(axes for name, _, axes in plots if name == "latency")
        assert list(axes.lines[0].get_xdata()) == [mark, mark]
        assert axes.texts[-1].get_text() == note


def test_an_unknown_format_is_refused_before_anything_is_written(cli):
    otb_results(["T"])
    assert "plots come as png, pdf, svg" in cli.refusal("plot otb100 --format png,jpg")
    assert not Path("plots").exists()
