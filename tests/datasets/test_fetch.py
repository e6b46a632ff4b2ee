import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from builders import otb_video, vot_video
from trackbench.core import limits
from trackbench.datasets import fetch


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (body := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        is_cut = self.server.asked.count(self.path) <= self.server.cuts.get(self.path, 0)
        self.wfile.write(body[: len(body) // 2] if is_cut else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(fetch, "RETRY_WAITS_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.cuts, server.asked = {}, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def contents(folder, pattern):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.glob(pattern) if p.is_file()}


def serve_vot(server, names=("a", "b"), **changes):
    entries = []
    for name in names:
        folder = vot_video(name, dataset="source")
        notes, images = zipped(contents(folder, "*")), zipped(contents(folder / "color", "*"))
        server.files |= {f"/main/{name}.zip": notes, f"/sequences/{name}.zip": images}
        color = {"url": f"../sequences/{name}.zip", "checksum": hashlib.sha1(images).hexdigest()}
        annotations = {"url": f"{name}.zip", "checksum": hashlib.md5(notes).hexdigest()}
        entries.append({"name": name, "annotations": annotations, "channels": {"color": color}})
    entries[0] |= changes
    server.files["/main/description.json"] = json.dumps({"sequences": entries}).encode()
    return f"data fetch vot2017 --url {server.url}/main"


def serve_man(server, **extra):
    folder = otb_video("Man", dataset="source").parent
    server.files["/Man.zip"] = zipped(contents(folder, "**/*") | extra)
    return f"data fetch otb100 --sequences man --url {server.url}"


def test_vot_arrives_ready_to_run_despite_cut_connections(cli, server):
    command = serve_vot(server)
    server.cuts = {"/sequences/a.zip": 2, "/main/description.json": 1}
    cli(command)
    assert Path("datasets/vot2017/list.txt").read_text() == "a\nb\n"
    assert cli.row("run --tracker static --dataset vot2017")["sequences"] == 2


def test_a_wrong_checksum_costs_one_sequence_and_a_rerun_fetches_only_that(cli, server):
    command = serve_vot(server)
    sound, server.files["/sequences/a.zip"] = server.files["/sequences/a.zip"], zipped({"x": "y"})
    assert "checksum is not the published" in cli.refusal(command)
    assert {path.name for path in Path("datasets/vot2017").iterdir()} == {"b", "list.txt"}
    server.files["/sequences/a.zip"], server.asked = sound, []
    cli(command)
    assert server.asked == ["/main/description.json", "/main/a.zip", "/sequences/a.zip"]


def test_a_partial_copy_is_filled_in_and_nothing_is_overwritten(cli, server):
    mine = otb_video("Man", [(1, 2, 3, 4)] * 6, "otb100", images=[1, 2])
    cli(serve_man(server))
    cli("data check otb100")
    assert (mine / "groundtruth_rect.txt").read_text().startswith("1,2,3,4")


@pytest.mark.parametrize("name", ["../../../../escaped", "/escaped", "Man\\..\\..\\escaped"])
def test_an_archive_cannot_write_outside_its_folder(cli, server, name):
    assert "outside its folder" in cli.refusal(serve_man(server, **{name: "x"}))
    assert not any(Path("datasets/otb100").iterdir())


def test_a_description_cannot_name_a_folder_outside(cli, server):
    assert "cannot be a sequence name" in cli.refusal(serve_vot(server, name="../escaped"))


def test_an_archive_past_the_limit_is_refused(cli, server, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 100)
    assert "past the limit" in cli.refusal(serve_man(server))


def test_a_missing_file_is_not_asked_for_twice_and_a_web_page_is_no_archive(cli, server):
    command = serve_man(server)
    server.files.clear()
    assert "404" in cli.refusal(command)
    assert server.asked == ["/Man.zip"]
    server.files["/Man.zip"] = b"<html>Moved</html>"
    assert "not a sound zip file" in cli.refusal(command)


def test_other_datasets_get_an_address_and_a_layout(cli):
    message = cli.refusal("data fetch uav123")
    assert "kaust.edu.sa" in message
    assert "anno/UAV123/<sequence>.txt" in message
