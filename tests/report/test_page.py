"""The report, in a real browser."""

import shutil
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

    def open_report():
        page.goto(address)
        return page

    yield open_report
    page.close()
    assert messages == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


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
        return table.locator("td:first-child").all_inner_texts()

    assert order() == ["T9", *ODD_LABELS, "T10"]
    assert order("Tracker") == [*ODD_LABELS, "T9", "T10"]
    assert order("AUC") == ["T9", *ODD_LABELS, "T10"]
    assert order("AUC") == ["T10", *ODD_LABELS[::-1], "T9"]
    assert page.locator("script").count() == 1
    # Two plots, and the one failure.
    assert page.evaluate("[...document.images].map(one => one.naturalWidth > 0)") == [True] * 3


def test_failures_are_marked_and_pictured(cli, opened):
    vot_video("a", [BOX] * 30)
    reset_result("Steady")
    reset_result("Shaky", fails_at=12)
    cli("report vot2017 --published")
    page = opened()
    assert "1 of 2 trackers fail" in page.locator("#sequence-0").inner_text()
    assert page.locator(".courses line").all_text_contents() == ["frame 13"]
    assert page.get_by_alt_text("Shaky on frame 13").evaluate("one => one.naturalWidth") > 0
    assert "LSART (quoted)" in page.locator("table").nth(1).locator("tbody").last.inner_text()


def report_text(cli, options=""):
    cli(f"report mine {options}")
    return Path("report.html").read_text()


def test_without_resets_each_stretch_off_the_target_is_a_failure(cli):
    otb_video("a", [BOX] * 7)
    lost = (40, 10, 20, 20)
    write_rows("results/mine/T/a.txt", [BOX, lost, lost, BOX, BOX, lost, BOX])
    text = report_text(cli)
    assert "<span>2, 6</span>" in text
    assert text.count("image/jpeg") == 2
    assert "image/jpeg" not in report_text(cli, "--thumbnails 0")


def test_frames_are_not_needed():
    otb_video("a", images=[])
    one_pass_result("T", 30)
    text = trackbench.write_report("mine").read_text()
    assert "<title>frame 2</title>" in text
    assert "image/jpeg" not in text


def test_a_tre_run_may_start_late(cli):
    otb_video("a", [(0, 0, 0, 0)] * 3 + [BOX] * 20 + [(40, 10, 20, 20)] * 20)
    cli("run --tracker static --dataset mine --experiment tre --in-process")
    assert "<span>24</span>" in report_text(cli, "--experiment tre")
    cli("show mine a --experiment tre --frames 2,30")


def test_it_says_how_a_run_was_made_but_gives_away_no_folder_or_secret(cli, plugin, tmp_path):
    otb_video("a")
    source = """
        class T:
            def __init__(self, rate=0.0, api_key="", server="", weights=""): pass
            def init(self, image, box): self.box = box
            def update(self, image): return self.box
    """
    settings = ["rate=0.25", "api_key=hunter2", "server=https://me:hunter3@example.org/"]
    settings.append(f"weights={tmp_path}/net.pth")
    tracker = tmp_path / plugin(source)
    cli("run --dataset mine --tracker", tracker, *(f"--set={one}" for one in settings))
    write_rows("results/mine/Damaged/a.txt", [BOX])
    assert "Damaged" in cli.refusal("report mine")
    text = Path("report.html").read_text()
    for shown in ("T, as tracker.py:T", "rate=0.25", "weights=net.pth", "RESULTS/mine/Damaged"):
        assert shown in text
    assert "hunter" not in text
    assert str(tmp_path) not in text


def test_it_overwrites_only_a_web_page(cli):
    otb_video("a")
    result = one_pass_result("T")
    before = result.read_text()
    assert "must end in .html" in cli.refusal("report mine --out", result)
    assert result.read_text() == before
