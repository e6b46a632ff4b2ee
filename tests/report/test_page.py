"""The report, in a real browser."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import trackbench
from builders import (
    BOX,
    ODD_LABELS,
    one_pass_result,
    otb_video,
    reset_result,
    vot_video,
    write_images,
    write_rows,
)

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def opened(browser):
    """Opens the report, and fails the test if it logs anything or asks for another file."""
    page, address = browser.new_page(offline=True), Path("report.html").resolve().as_uri()
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(link="", width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address + link)
        return page

    yield open_report
    page.close()
    assert messages == []
    assert [url for url in requests if not url.startswith(("data:", "blob:", address))] == []


def test_tables_sort_and_labels_stay_text(cli, opened):
    otb_video("a")
    for label, offset in zip(("T9", *ODD_LABELS, "T10"), (0, 4, 8, 30), strict=True):
        one_pass_result(label, offset)
    cli("report mine")
    page = opened()
    table = page.locator("table").first

    def order(heading=None):
        if heading:
            table.get_by_role("button", name=heading).click()
        return table.locator("tbody th").all_inner_texts()

    assert order() == ["T9", *ODD_LABELS, "T10"]
    assert order("Tracker") == [*ODD_LABELS, "T9", "T10"]
    assert order("AUC") == ["T9", *ODD_LABELS, "T10"]
    assert order("AUC") == ["T10", *ODD_LABELS[::-1], "T9"]
    assert page.locator("script").count() == 1
    assert page.locator(".plot svg").count() == 2
    assert page.locator(".plot [data-part=name]").first.get_attribute("data-tracker") == "T9"


def three_trackers():
    """Offsets on three sequences, at which Mine leads on `easy` and loses most on `hard one`."""
    offsets = {"Mine": (0, 30, 6), "Rival": (4, 0, 2), "Third": (8, 8, 0)}
    for number, name in enumerate(("easy", "hard one", "middle")):
        otb_video(name)
        for label, own in offsets.items():
            one_pass_result(label, own[number], name)


def visible(page, selector):
    return [
        text.strip() for text in page.locator(selector).filter(visible=True).all_text_contents()
    ]


def test_every_table_curve_and_timeline_follows_the_choice_of_trackers(cli, opened):
    three_trackers()
    cli("report mine")
    page = opened()
    plot = page.locator(".plot").first
    page.get_by_role("checkbox", name="Rival").uncheck()
    assert not any("Rival" in text for text in visible(page, "main th, .name, main text, h3"))
    assert page.locator("main [data-tracker=Rival]").filter(visible=True).count() == 0
    assert plot.locator("[data-part=marks]").filter(visible=True).count() == 2
    third = plot.locator("[data-part=name][data-tracker=Third]")
    assert third.get_attribute("transform").startswith("translate(0 -1")  # It moves up a line.
    assert visible(page, "[data-name$=scores] td:nth-child(3) [data-place='1']") == ["0.661"]
    assert visible(page, "[data-metric=AUC] tbody tr:first-child td") == ["0.516", "0.952"]
    assert "1 of 2 trackers fail" in page.locator("[data-sequence='hard one']").inner_text()
    page.get_by_role("button", name="None").click()
    page.get_by_role("button", name="All", exact=True).click()
    assert plot.locator("[data-part=marks]").filter(visible=True).count() == 3


def test_sequences_sort_by_how_much_your_tracker_loses(cli, opened):
    three_trackers()
    cli("report mine")
    page = opened()
    page.get_by_label("Yours").select_option("Mine")
    assert visible(page, "[data-metric=AUC] tbody th") == ["hard one", "middle", "easy"]
    assert visible(page, ".sequence summary b") == ["hard one", "middle", "easy"]
    assert visible(page, ".loss")[::2] == ["Mine loses 0.794 to Rival", "Mine leads Rival by 0.238"]
    page.get_by_role("checkbox", name="Rival").uncheck()
    assert visible(page, ".loss")[0] == "Mine loses 0.357 to Third"
    page.get_by_label("Yours").select_option("")
    assert visible(page, ".sequence summary b") == ["easy", "hard one", "middle"]


def test_more_failures_are_a_loss(cli, opened):
    for name, fails_at in {"a": None, "b": 12}.items():
        vot_video(name, [BOX] * 30, images=None)
        reset_result("Mine", name=name, fails_at=fails_at)
        reset_result("Rival", name=name)
    cli("report vot2017 --ours Mine")
    page = opened()
    page.get_by_label("Order by loss in").select_option("Failures")
    assert visible(page, ".loss") == ["Mine loses 1 to Rival", "Mine ties with Rival"]


def test_an_incomplete_run_never_sorts_above_the_ranked_ones(cli, opened):
    for name in ("Biker", "Bird1"):
        otb_video(name, dataset="otb100", images=[])
        one_pass_result("B", 2, name, "otb100")
        one_pass_result("C", 4, name, "otb100")
    one_pass_result("A", 0, "Biker", "otb100")
    cli("report otb100")
    page = opened()
    for table in page.locator("table:has(tr[data-tracker])").all()[:2]:
        for heading in table.locator("thead button").all()[:3]:
            for _ in range(2):
                heading.click()
                assert table.locator("tbody th").last.inner_text() == "A (incomplete)"
    assert "OCC: occlusion." in page.locator("[data-name$=by_attribute_auc]").inner_text()
    assert "A picture has" not in page.content()


def test_budgets_sort_as_numbers(cli, opened):
    vot_video("a")
    for budget in (200, 1000, 90):
        command = "run --tracker static --dataset vot2017 --realtime --in-process"
        cli(f"{command} --budget-ms {budget} --name at{budget}")
    cli("report vot2017 --realtime")
    table = opened().locator("table").first
    table.get_by_role("button", name="Budget").click()
    assert table.locator("tbody th").all_inner_texts() == ["at1000", "at200", "at90"]


def test_tables_and_plots_save_as_they_are_shown(cli, opened):
    three_trackers()
    for name in ("easy", "hard one", "middle"):
        one_pass_result("=a_b%", 1, name)
    cli("report mine")
    page, saved = opened(), {}
    page.get_by_role("checkbox", name="Third").uncheck()
    for suffix in ("csv", "tex", "svg", "png"):
        with page.expect_download() as download:
            page.locator(f"[data-save={suffix}]").first.click()
        saved[download.value.suggested_filename] = Path(download.value.path()).read_bytes()
    rows = list(csv.DictReader(saved["mine_ope_scores.csv"].decode().splitlines()))
    assert [row["Tracker"] for row in rows] == ["'=a_b%", "Rival", "Mine"]
    assert float(rows[2]["AUC"]) == cli.row("score mine --tracker Mine")["auc"]
    assert rb"=a\_b\% & 3 & \textbf{0.913}" in saved["mine_ope_scores.tex"]
    assert b"Rival" in saved["mine_ope_success.svg"]
    assert b"Third" not in saved["mine_ope_success.svg"] + saved["mine_ope_scores.tex"]
    assert saved["mine_ope_success.png"].startswith(b"\x89PNG")
    if shutil.which("pdflatex"):
        start = rb"\documentclass{article}\usepackage{booktabs}\begin{document}"
        Path("paper.tex").write_bytes(start + saved["mine_ope_scores.tex"] + rb"\end{document}")
        subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)


def test_a_link_opens_a_sequence_and_the_keyboard_reaches_every_failure(cli, opened):
    for number in range(11):
        otb_video(f"é {number}", [BOX] * 16, images=None if number == 9 else [])
        write_rows(f"results/mine/T/é {number}.txt", [BOX, (40, 10, 20, 20)] * 8)
    cli("report mine")
    page = opened("#sequence-%C3%A9%209")
    assert visible(page, ".sequence[open] > summary b") == ["é 9"]
    page.locator(".sequence[open] > summary").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert visible(page, ".failures div") == ["frames 2, 4, 6, 8, 10, 12, 14, 16"]
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    small, large = page.get_by_alt_text("T on frame 2 of é 9").all()
    assert large.bounding_box()["width"] > 3 * small.bounding_box()["width"]
    page.keyboard.press("Escape")
    assert not large.is_visible()
    page.get_by_role("link", name="é 3").click()
    assert visible(page, ".sequence[open] > summary b") == ["é 3", "é 9"]


def test_a_narrow_dark_screen_can_be_read(cli, opened):
    three_trackers()
    for name in ("easy", "hard one", "middle"):
        one_pass_result("SiamRPN++_resnet50_long_schedule", 1, name)
    cli("report mine")
    page = opened(width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".timeline").first.bounding_box()["width"] > 340
    assert page.locator("[data-part=name] text").first.bounding_box()["height"] >= 12
    scroll = page.locator("[data-metric=AUC] .scroll")
    assert scroll.evaluate("one => (one.scrollLeft = 1000, one.scrollLeft)") > 0
    name, last = (scroll.locator(f"tbody {one}").last.bounding_box() for one in ("th", "td"))
    assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"] < 390
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_every_row_and_column_reaches_the_printed_page(cli, opened):
    names, labels = [f"v{n:02d}" for n in range(70)], [f"LongTracker{n:02d}" for n in range(14)]
    for row, name in enumerate(names):
        otb_video(name, images=[])
        for column, label in enumerate(labels):
            one_pass_result(label, (row + column) % 12, name)
    cli("report mine")
    page = opened()
    page.pdf(path="report.pdf", format="A4")
    assert page.locator(".printed, details[open]").count() == 0
    text = subprocess.check_output(["pdftotext", "-layout", "report.pdf", "-"], text=True)
    printed, headings = {}, []
    for first, *rest in map(
        str.split, re.findall(r"\S.*", text.split("AUC by sequence")[1].split("AUC:")[0])
    ):
        if first == "Sequence":
            headings = rest
        else:
            printed |= {(label, first): one for label, one in zip(headings, rest, strict=True)}
    rows = cli.rows("score mine --by sequence")
    assert printed == {(row["tracker"], row["sequence"]): f"{row['auc']:.3f}" for row in rows}
    assert text.count("No failure") == len(names) * len(labels)


def test_failures_are_marked_and_pictured(cli, opened):
    vot_video("a", [BOX] * 30)
    reset_result("Steady")
    reset_result("Shaky", fails_at=12)
    cli("report vot2017 --published")
    page = opened()
    assert "1 of 2 trackers fail" in page.locator("#sequence-a").inner_text()
    assert page.locator(".timeline line").all_text_contents() == ["frame 13"]
    assert page.get_by_alt_text("Shaky on frame 13").evaluate("one => one.naturalWidth") > 0
    assert "LSART (quoted)" in page.locator("table").nth(1).locator("tbody").last.inner_text()
    titles = page.locator(".title").all_inner_texts()
    assert len(set(titles)) == len(titles)
    assert visible(page, "[data-name$=published] thead th")[2] == "Weighted fail."


def report_text(cli, options=""):
    cli(f"report mine {options}")
    return Path("report.html").read_text()


def test_without_resets_each_stretch_off_the_target_is_a_failure(cli):
    otb_video("a", [BOX] * 7)
    lost = (40, 10, 20, 20)
    write_rows("results/mine/T/a.txt", [BOX, lost, lost, BOX, BOX, lost, BOX])
    text = report_text(cli)
    assert "Fails on frames 2, 6<" in text
    assert text.count("image/jpeg") == 2
    assert "image/jpeg" not in report_text(cli, "--thumbnails 0")


def test_an_empty_box_is_a_failure_where_the_scorer_counts_a_miss(cli):
    otb_video("a", [BOX] * 4, images=[])
    write_rows("results/mine/T/a.txt", [BOX, BOX, (0, 0, 0, 0), BOX])
    assert "Fails on frame" not in report_text(cli, "--like otb100")  # OTB repeats the last box.
    assert "Fails on frame 3<" in report_text(cli, "--like otb100 --convention pysot")


def test_frames_are_not_needed():
    otb_video("a", images=[])
    one_pass_result("T", 30)
    text = trackbench.write_report("mine").read_text()
    assert "<title>frame 2</title>" in text
    assert "image/jpeg" not in text


def test_a_tre_run_may_start_late(cli):
    otb_video("a", [(0, 0, 0, 0)] * 3 + [BOX] * 20 + [(40, 10, 20, 20)] * 20)
    cli("run --tracker static --dataset mine --experiment tre --in-process")
    assert "Fails on frame 24" in report_text(cli, "--experiment tre")
    cli("show mine a --experiment tre --frames 2,30")


def test_it_says_how_a_run_was_made_but_gives_away_no_folder_or_secret(cli, plugin, tmp_path):
    otb_video("a")
    source = """
        class T:
            def __init__(self, rate=0.0, api_key="", server="", weights="", hf=""): pass
            def init(self, image, box): self.box = box
            def update(self, image): return self.box
    """
    settings = ["rate=0.25", "api_key=hunter2", "server=https://me:hunter3@example.org/"]
    settings += [f"weights={tmp_path}/net.pth", "hf=hf_abc123XYZ"]
    tracker = tmp_path / plugin(source)
    cli("run --dataset mine --tracker", tracker, *(f"--set={one}" for one in settings))
    write_rows("results/mine/Damaged/a.txt", [BOX])
    assert "Damaged" in cli.refusal("report mine")
    text = Path("report.html").read_text()
    for shown in ("T, as tracker.py:T", "rate=0.25", "weights=net.pth", "RESULTS/mine/Damaged"):
        assert shown in text
    assert "hunter" not in text
    assert "abc123" not in text
    assert str(tmp_path) not in text


def test_it_overwrites_only_a_web_page(cli):
    otb_video("a")
    result = one_pass_result("T")
    before = result.read_text()
    assert "must end in .html" in cli.refusal("report mine --out", result)
    assert result.read_text() == before


def test_each_of_several_objects_has_its_timeline_and_picture(cli, opened):
    folder = Path("datasets/vots2023/a")
    write_images(folder / "color", range(1, 5), "{:08d}.png")
    write_rows(folder / "groundtruth_cat.txt", ["m10,10,4,4,0,16"] * 4)
    write_rows(folder / "groundtruth_dog.txt", ["m30,10,4,4,0,16"] * 2 + ["m50,10,4,4,0,16"] * 2)
    cli("run --tracker static --dataset vots2023 --in-process")
    cli("report vots2023")
    page = opened()
    assert visible(page, ".name") == ["static, object cat", "static, object dog"]
    assert visible(page, ".failures") == ["No failure", "Fails on frame 3"]
    assert page.get_by_alt_text("static on frame 3").count() == 1
    assert trackbench.per_frame("vots2023").query("failure")["target"].tolist() == ["dog"]


def test_failures_of_runs_from_other_anchors_are_listed_by_their_frames(cli):
    vot_video("a", [BOX] * 20 + [(40, 10, 20, 20)] * 20, dataset="vot2020")
    write_rows("datasets/vot2020/a/anchor.value", [1] + [0] * 38 + [-1])
    cli("run --tracker static --dataset vot2020 --in-process")
    cli("report vot2020")
    text = Path("report.html").read_text()
    assert "Fails on frame 21 and in other runs" in text
    assert "Run 2, back from frame 40: frame 20<" in text
