import re
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from matplotlib.figure import Figure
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
from trackbench.report.plots import fonts
from trackbench.report.plots.gallery import Gallery
from trackbench.runner.devices import cores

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


def axes_of(dataset, name, **options):
    (axes,) = trackbench.figure(dataset, name, **options).axes
    return axes


def legend_of(axes):
    """Each line's look, by the words beside it."""
    legend = axes.get_legend()
    return {
        text.get_text(): (
            (line.get_color(), str(line._unscaled_dash_pattern)),
            (line.get_marker(), line.get_fillstyle(), line.get_markerfacecolor() == "#FFFFFF"),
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


def test_legends_are_ranked_and_thirty_trackers_differ_in_colour_and_in_grey():
    otb_results([f"_{number:02d}" for number in range(30)])
    looks = legend_of(axes_of("otb100", "success"))
    assert next(iter(looks)) == "[0.952] _29"
    assert [label[:7] for label in looks] == sorted((label[:7] for label in looks), reverse=True)
    lines, markers = zip(*looks.values(), strict=True)
    assert len(set(lines)) == len(set(markers)) == 30


def test_a_tracker_keeps_its_look_whatever_else_is_drawn():
    otb_results(["A", "B", "Z"])
    vot_results(["C", "Z"])
    others = axes_of("otb100", "radar", trackers=["Z"]), axes_of("vot2017", "eao")
    plots = axes_of("otb100", "success"), *others
    looks = [look for axes in plots for words, look in legend_of(axes).items() if "Z" in words]
    assert looks == [looks[0]] * 3


@pytest.mark.parametrize(
    ("count", "size", "inches"),
    [(2, None, None), (30, None, None), (11, "column", 3.15), (5, "half-column", 1.55)],
)
def test_no_words_overlap_or_are_cut_off_or_too_small(count, size, inches):
    labels = ["SiamRPN++_resnet50_long_schedule", *(f"Tracker{n}" for n in range(1, count))]
    vot_results(labels)
    otb_results(labels)
    plots = [("otb100", "precision_OPR"), ("otb100", "radar")]
    for dataset, name in plots + [("vot2017", name) for name in sorted(VOT_PLOTS)]:
        figure = trackbench.figure(dataset, name, size=size, highlight="Tracker1")
        drawn = words_drawn(figure)
        for (a, first), (b, second) in combinations(drawn, 2):
            assert not first.padded(-figure.dpi / 72).overlaps(second), (name, a, b)
        for text, box in drawn:
            assert figure.bbox.padded(1).count_contains(box.corners()) == 4, (name, text)
            assert text.get_fontsize() >= 7
        assert figure.get_figwidth() == pytest.approx(inches or figure.get_figwidth())


def words_drawn(figure):
    """Each piece of text with its extent, without the ticks that are out of view."""
    drawn, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn.append((text, text.get_window_extent(renderer)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw_without_rendering()
    assert len(drawn) > 5
    return drawn


def test_files_look_as_matplotlib_itself_saves_the_figure():
    otb_results(["A", "B", "C"])
    # The second of these is drawn on the axes that the first leaves behind.
    _, path = trackbench.plot("otb100", only=["success", "success_LR"], formats=["png"])
    figure = trackbench.figure("otb100", "success_LR")
    assert isinstance(figure, Figure)
    figure.savefig("own.png")
    ours, own = (
        Image.open(one).convert("L").resize((32, 32), Image.BOX) for one in (path, "own.png")
    )
    assert np.abs(np.asarray(ours, dtype=int) - np.asarray(own)).max() < 20


def test_the_legend_goes_inside_the_axes_only_where_it_hides_nothing():
    otb_results([f"T{number}" for number in range(5)])
    for size, is_inside in {None: True, "column": True, "half-column": False}.items():
        axes = axes_of("otb100", "success", size=size)
        box = axes.get_legend().get_window_extent()
        assert box.overlaps(axes.bbox) == is_inside
        for line in axes.lines:
            assert (
                not line.get_path().transformed(axes.transData).intersects_bbox(box, filled=False)
            )


def test_title_names_top_and_highlight(cli):
    otb_results(["Last", "Ours", "C", "B", "Best"])
    options = {"top": 2, "highlight": "Ours", "rename": {"Ours": "Net-S"}, "percent": True}
    axes = axes_of("otb100", "success", title="{plot} by night", **options)
    texts = axes.get_legend().get_texts()
    assert [text.get_text()[7:] for text in texts] == ["Best", "B", "Net-S"]
    assert texts[0].get_text() == "[95.2] Best"
    assert [text.get_fontweight() for text in texts] == ["normal", "normal", "bold"]
    assert max(axes.lines, key=lambda line: line.get_zorder()).get_label().endswith("Net-S")
    assert axes.get_title() == "Success by night"
    assert "no tracker 'Nobody'" in cli.refusal("plot otb100 --highlight Nobody")
    assert "no plot 'eao' here" in cli.refusal("plot otb100 --only eao")
    assert "a width of 1.5 to 20 inches" in cli.refusal("plot otb100 --size 500")


def test_ten_trackers_out_of_many_never_share_a_colour():
    labels = [f"T{number:02d}" for number in range(30)]
    otb_results(labels)
    chosen = labels[::11] + labels[1::11] + labels[2::11] + labels[3:4]
    assert len({line.get_color() for line in axes_of("otb100", None, trackers=chosen).lines}) == 10


def test_an_incomplete_run_leaves_the_radar_as_it_was():
    for name in ("Biker", "Bird1"):
        otb_video(name, dataset="otb100", images=[])
        one_pass_result("A", 2, name, "otb100")
        one_pass_result("B", 6 * (name == "Biker"), name, "otb100")

    def radar():
        axes = axes_of("otb100", "radar")
        spokes = [text.get_text() for text in axes.texts if "–" in text.get_text()]
        return spokes, [line.get_xydata().tolist() for line in axes.lines]

    before = radar()
    one_pass_result("Partial", 0, "Bird1", "otb100")
    assert radar() == before
    assert len(before[0]) == 8


def test_chinese_is_drawn_or_the_missing_font_is_named(cli):
    otb_results(["跟踪器"])
    note = cli("plot otb100 --only success").stderr
    if fonts.missing("跟踪器"):
        assert "Noto Sans CJK" in note
        return
    assert "font" not in note
    pictures = [  # Two characters that no font has would both be the same box.
        trackbench.plot("otb100", name, only=["success"], rename={"跟踪器": name})[0].read_bytes()
        for name in "跟踪"
    ]
    assert pictures[0] != pictures[1]


def test_a_character_that_no_font_has_is_named_once(cli):
    otb_results(["T"])
    note = cli("plot otb100 --only success,precision --title", "\U000f0001").stderr
    assert note.count("no installed font has \U000f0001") == 1


@pytest.mark.skipif(not shutil.which("pdffonts"), reason="needs poppler")
def test_a_pdf_has_text_in_embedded_fonts_that_publishers_accept():
    otb_results(["Plain", "Café"])
    (path,) = trackbench.plot("otb100", only=["success"], formats=["pdf"], highlight="Plain")
    trackbench.figure("otb100").savefig("own.pdf")
    for pdf in (path, "own.pdf"):
        listed = subprocess.check_output(["pdffonts", pdf], text=True).splitlines()[2:]
        assert all(re.search(r"CID TrueType +Identity-H +yes", line) for line in listed)
        words = subprocess.check_output(["pdftotext", pdf, "-"], text=True)
        assert all(word in words for word in ("Plain", "Café", "Overlap threshold"))


def test_several_processes_draw_the_same_files():
    vot_results(("A", "B"))
    one, two = (trackbench.plot("vot2017", f"by{n}", formats=["svg"], jobs=n) for n in (1, 2))
    assert [path.read_text() for path in two] == [path.read_text() for path in one] != []


@pytest.mark.skipif(sys.platform != "linux" or cores() < 2, reason="draws in one process")
def test_a_killed_plot_leaves_no_process():
    vot_results(["T"])
    script = """if True:
        import os, signal, trackbench, trackbench.report.plots.files as files
        draw, parent = files._file, os.getpid()
        def stuck(*arguments):
            if os.getpid() == parent:
                return draw(*arguments)
            os.write(1, b"drawing\\n")
            signal.pause()
        files._file, trackbench.core.parallel.WORTH_SECONDS = stuck, 0
        trackbench.plot("vot2017", jobs=2)
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as plot:
        assert [plot.stdout.readline() for _ in range(2)] == [b"drawing\n"] * 2
        assert len(psutil.Process(plot.pid).children()) == 2
        plot.kill()
        # The pipe ends when the last process that holds it does.
        assert plot.communicate(timeout=60)[0] == b""


def test_plots_never_go_back_to_the_disk(monkeypatch):
    vot_results(["T"])
    check = Gallery.__post_init__
    monkeypatch.setattr(
        Gallery,
        "__post_init__",
        lambda it: (check(it), *map(shutil.rmtree, ("results", "datasets"))),
    )
    assert len(trackbench.plot("vot2017", formats=["svg"], jobs=1)) == len(VOT_PLOTS)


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
        axes = axes_of("vot2017", "latency", budget_ms=budget_ms)
        assert list(axes.lines[1].get_xdata()) == [mark, mark]
        assert axes.texts[0].get_text() == note


def test_an_unknown_format_is_refused_before_anything_is_written(cli):
    otb_results(["T"])
    assert "plots come as png, pdf, svg" in cli.refusal("plot otb100 --format png,jpg")
    assert not Path("plots").exists()
