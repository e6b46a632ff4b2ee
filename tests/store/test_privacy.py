"""Results folders get published, so they hold no secret and none of the user's folders."""

from pathlib import Path

import pytest

from builders import otb_video, write

ANYTHING = """
    import os

    class T:
        def __init__(self, **settings):
            os.getenv("SERVICE_KEY")
            open(os.environ["ELSEWHERE"]).close()
            self.resolved_settings = {"precision": "int8", "cache": os.environ["ELSEWHERE"]}

        def init(self, image, box):
            self.box = box
            open(os.environ["ELSEWHERE"] + ".log", "a").close()

        def update(self, image):
            return self.box
"""
SECRETS = {
    "api_key": "letmein",
    "password": "90210771",
    "hf": "hf_abc123XYZ",
    "openai": "sk-proj-topsecret",
    "server": "https://carol:opensesame@models.example/v1",
    "headers": "Bearer eyJhbGciOi.J9x",
    "id": "AKIA4XQ7EXAMPLE9",
    "flags": "--license 9f8e7d6c5b4a --fast",
}
PARTS = ("letmein", "90210771", "abc123XYZ", "topsecret", "opensesame", "eyJh", "AKIA4", "9f8e7d6c")
OPTIONS = "--dataset mine --in-process"


@pytest.fixture
def arguments(plugin, monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "carol"
    monkeypatch.setenv("ELSEWHERE", str(write(folder / "settings.txt", "")))
    monkeypatch.setenv("SERVICE_KEY", "letmein")
    plugin(ANYTHING, file=folder / "tracker.py")
    for name in "ab":
        otb_video(name)
    settings = {**SECRETS, "weights": write(folder / "net.pth", "1"), "root": folder, "rate": 0.5}
    return ["--tracker", f"{folder}/tracker.py:T", *(f"--set={k}={v}" for k, v in settings.items())]


def assert_gives_nothing_away(text):
    assert [part for part in (*PARTS, "carol", str(Path.cwd().parent)) if part in text] == []


def everything_in(folder):
    paths = Path(folder).rglob("*")
    return "".join(f"{path}\n{path.read_text() if path.is_file() else ''}" for path in paths)


def test_records_and_reports_show_only_harmless_settings(cli, arguments):
    cli(f"run {OPTIONS}", *arguments)
    cli(f"run {OPTIONS} --force", *arguments)
    assert_gives_nothing_away(everything_in("results"))
    cli("report mine --out report.html")
    page = Path("report.html").read_text()
    assert_gives_nothing_away(page)
    assert all(text in page for text in ("rate=0.5", "weights=net.pth", "precision=int8"))


def test_nor_do_a_sweeps_folders_and_table(cli, arguments):
    table = cli(f"sweep {OPTIONS} --set depth=1,2", *arguments).stdout
    assert_gives_nothing_away(table + everything_in("results"))


def test_a_hidden_setting_that_changes_is_noticed_and_stays_hidden(cli, arguments):
    cli(f"run {OPTIONS}", *arguments)
    arguments = [one.replace("abc123XYZ", "abc123XYZW") for one in arguments]
    message = cli.refusal(f"run {OPTIONS}", *arguments)
    assert "the setting hf has another value" in message
    assert "abc123XYZ" not in message
    assert "Reused" in cli(f"run {OPTIONS} --accept-changes", *arguments).stderr
