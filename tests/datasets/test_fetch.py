import hashlib
import io
import json
import shutil
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from builders import otb_video, vot_video, write, write_images
from trackbench import open_dataset
from trackbench.api.fetching import fetch_dataset
from trackbench.catalogue.benchmarks import BENCHMARKS
from trackbench.core import limits
from trackbench.datasets import archives, downloads


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.on_request(self.path)
        if self.path.startswith("/down/"):
            return self.send_error(503)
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
    monkeypatch.setattr(archives, "RETRY_WAITS_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.cuts, server.asked = {}, {}, []
        server.on_request = lambda path: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(downloads, "WEB_ARCHIVE", f"{server.url}/archive/")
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
    assert {path.name for path in Path("datasets/vot2017").glob("[!.]*")} == {"b", "list.txt"}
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


def test_the_users_list_stays_and_what_it_hides_is_named(cli, server):
    mine = write("datasets/vot2017/list.txt", "a\r\n")
    message = cli(serve_vot(server)).stderr
    assert mine.read_bytes() == b"a\r\n"
    assert "list.txt, which was left as it is: b." in message


def test_a_fetched_list_grows_until_the_user_changes_it(cli, server):
    command, listed = serve_vot(server, "abc"), Path("datasets/vot2017/list.txt")
    vot_video("own")
    cli(command, "--sequences", "b")
    assert "Hidden" not in cli(command, "--sequences", "a").stderr
    assert listed.read_text() == "a\nb\nown\n"
    listed.write_text("b\n")
    cli(command)
    assert listed.read_text() == "b\n"


def test_a_video_joins_the_otb_copy_in_a_subfolder(cli, server):
    otb_video("Deer", dataset="otb100/OTB100")
    cli(serve_man(server))
    assert [path.name for path in Path("datasets/otb100").iterdir()] == ["OTB100"]
    assert "2 of 100" in cli("data check otb100").stdout


@pytest.mark.parametrize(("place", "name"), [("vot2017/sequences", "2017"), ("vot2017", "2018")])
def test_a_sequence_joins_the_vot_copy_that_is_read(cli, server, place, name):
    vot_video("a", dataset=place)
    cli(serve_vot(server).replace("2017", name))
    assert "/sequences/a.zip" not in server.asked
    assert "2 of 60" in cli(f"data check vot{name}").stdout


@pytest.mark.parametrize("images", ["color", "."])
def test_damaged_and_missing_frames_are_repaired_and_nothing_else(cli, server, images):
    mine = vot_video("a", [(1, 2, 3, 4)] * 6, images=images)
    write_images(mine / images, [1], "{:08d}.jpg", size=(32, 24))
    sound = contents(mine, "**/*")
    write(mine / images / "00000003.jpg", b"")
    (mine / images / "00000005.jpg").unlink()
    assert "00000003.jpg" in cli("data check vot2017", status=1).stdout
    cli(serve_vot(server))
    assert {**contents(mine, "**/*"), "sequence": b""} == {**sound, "sequence": b""}


def test_a_frame_is_repaired_in_the_subsets_own_folder(cli, server):
    write(otb_video("Deer", dataset="otb50") / "img/0002.png", b"")
    server.files["/Deer.zip"] = zipped(contents(otb_video("Deer", dataset="source").parent, "**/*"))
    cli(f"data fetch otb50 --sequences Deer --url {server.url}")
    assert "all are sound" in cli("data check otb50").stdout


def test_bad_annotations_are_named_and_left(cli, server):
    mine = write(otb_video("Man", dataset="otb100") / "groundtruth_rect.txt", "1,2,3\n")
    assert "groundtruth_rect.txt, line 1" in cli.refusal(serve_man(server))
    assert mine.read_text() == "1,2,3\n"


def test_official_frames_are_not_mixed_with_renamed_ones(cli, server):
    mine = otb_video("Man", dataset="otb100", images=[])
    write_images(mine / "img", [1, 2], "{}.jpg")
    assert "not named as the official ones" in cli.refusal(serve_man(server))
    assert len(contents(mine, "img/*")) == 2


def test_a_killed_download_is_removed_and_a_running_one_is_not(cli, server):
    command, folder = serve_man(server), Path("datasets/otb100")
    write(folder / ".downloads/notes.txt", "mine")
    asked, answer = threading.Event(), threading.Event()
    server.on_request = lambda path: asked.is_set() or (asked.set(), answer.wait(30))
    running = threading.Thread(target=fetch_dataset, args=("otb100", None, "Man", server.url))
    running.start()
    assert asked.wait(30)
    (in_use,) = folder.glob(".download????????")
    killed = shutil.copytree(in_use, folder / ".download12345678")
    cli(command)
    assert (in_use.exists(), killed.exists()) == (True, False)
    answer.set()
    running.join()
    assert sorted(path.name for path in folder.iterdir()) == [".downloads", "Man"]


def serve_web_archive(server, monkeypatch, host, names):
    """Make `host` OTB's official address, and put these videos in the archive of it."""
    source = f"{server.url}/{host}"
    monkeypatch.setitem(BENCHMARKS, "otb100", replace(BENCHMARKS["otb100"], source=source))
    for name in names:
        files = contents(otb_video(name, dataset=name).parent, "**/*")
        server.files[f"/archive/{source}/{name}.zip"] = zipped(files)
        server.files[f"/parked/{name}.zip"] = b"<html>This domain is for sale</html>"


@pytest.mark.parametrize(("host", "tries"), [("down", 3), ("parked", 1), ("empty", 3)])
def test_otb_falls_back_to_the_web_archive(cli, server, monkeypatch, host, tries):
    serve_web_archive(server, monkeypatch, host, ["Deer", "Girl", "Man"])
    message = cli("data fetch otb100 --sequences Deer,Girl,Man").stderr
    assert message.count("untried") == message.count("DragonBaby is said to be missing") == 1
    assert sum(path.startswith(f"/{host}/") for path in server.asked) == tries
    assert "3 of 100" in cli("data check otb100").stdout


def test_a_host_that_is_down_is_given_up_and_a_mirror_has_no_fallback(cli, server, monkeypatch):
    serve_web_archive(server, monkeypatch, "down", ["Man"])
    assert "its host is down" in cli.refusal(f"data fetch otb100 --url {server.url}/down")
    assert len(server.asked) == 2 * 3
    assert not any("archive" in path for path in server.asked)


def serve_challenge(server, name, files, **fields):
    """Offer one sequence, `a`, with six frames and these annotation files."""
    command = serve_vot(server, "a", annotations={"url": "a.zip"}, **fields)
    server.files["/main/a.zip"] = zipped(files)
    return command.replace("vot2017", name)


def test_vot2020_arrives_with_its_masks_anchors_and_metadata(cli, server):
    files = {"groundtruth.txt": "m10,10,20,20,0,400\n" * 6, "anchor.value": "1\n0\n0\n0\n0\n-1\n"}
    command = serve_challenge(server, "vot2020", files, fps=25, metadata={"note": "x\nfps=1"})
    cli(command)
    (sequence,) = open_dataset("vot2020").sequences
    assert (len(sequence.masks), sequence.anchors[-1], sequence.fps) == (6, -1, 25)
    assert "note=x fps=1\n" in Path("datasets/vot2020/a/sequence").read_text()
    Path("datasets/vot2020/a/anchor.value").unlink()
    assert "has no anchor.value" in cli("data check vot2020", status=1).stdout
    cli(command)
    assert "all are sound" in cli("data check vot2020").stdout


def test_a_download_without_its_anchors_is_not_installed(cli, server):
    command = serve_challenge(server, "vot2020", {"groundtruth.txt": "1,1,9,9\n" * 6})
    assert "has no anchor.value" in cli.refusal(command)
    assert not Path("datasets/vot2020/a").exists()


def test_long_term_truth_may_have_absences(cli, server):
    truth = "1,1,9,9\nnan,nan,nan,nan\n" * 3
    cli(serve_challenge(server, "votlt2020", {"groundtruth.txt": truth}))
    assert open_dataset("votlt2020").sequences[0].visible.tolist() == [True, False] * 3


def test_vots_has_a_file_for_each_object_and_only_its_first_frame(cli, server):
    files = {f"groundtruth_{target}.txt": "m10,10,20,20,0,400\n" for target in ("0", "1")}
    command = serve_challenge(server, "vots2024", files, metadata={"length": 6})
    cli(command)
    (sequence,) = open_dataset("vots2024").sequences
    assert (list(sequence.objects), len(sequence), sequence.is_withheld) == (["0", "1"], 6, True)
    Path("datasets/vots2024/a/color/00000006.jpg").unlink()
    write("datasets/vots2024/a/groundtruth_1.txt", "m10,10,20,20,0,401\n")
    assert "groundtruth_1.txt, line 1" in cli("data check vots2024", status=1).stdout
    Path("datasets/vots2024/a/groundtruth_1.txt").unlink()
    cli(command)
    assert list(open_dataset("vots2024").sequences[0].objects) == ["0", "1"]
    assert "all are sound" in cli("data check vots2024").stdout


def serve_classes(server, names, around=""):
    by_class = {}
    for name in names:
        folder = Path("source", name)
        write(folder / "groundtruth.txt", "1,1,9,9\n" * 2)
        for flags in ("full_occlusion", "out_of_view"):
            write(folder / f"{flags}.txt", "0,0")
        write_images(folder / "img", [1, 2], "{:08d}.jpg")
        files = {f"{around}{name}/{key}": one for key, one in contents(folder, "**/*").items()}
        by_class.setdefault(name.rpartition("-")[0], {}).update(files)
    server.files |= {f"/{name}.zip": zipped(files) for name, files in by_class.items()}


def test_lasot_keeps_only_the_test_set_and_a_rerun_only_repairs(cli, server):
    serve_classes(server, ["cat-1", "cat-2", "cat-11", "dog-1"])
    server.files["/testing_set.txt"] = b"cat-1\ndog-1\n"
    cli(f"data fetch lasot --url {server.url}")
    assert [path.name for path in sorted(Path().glob("datasets/lasot/*/*/"))] == ["cat-1", "dog-1"]
    write("datasets/lasot/dog/dog-1/img/00000002.jpg", b"")
    server.asked.clear()
    cli(f"data fetch lasot --url {server.url}")
    assert server.asked == ["/dog.zip"]
    assert "2 of 280 sequences checked, and all are sound" in cli("data check lasot").stdout


def test_lasots_extension_names_what_an_archive_lacks(cli, server):
    serve_classes(server, ["atv-1"], around="atv/")
    message = cli.refusal(f"data fetch lasot_ext --sequences atv-1,atv-2,misc-1 --url {server.url}")
    assert "atv.zip does not hold atv-2" in message
    assert "could not fetch atv-2, misc-1" in message
    assert open_dataset("lasot_ext").chosen == ("atv-1",)


def test_tc128_comes_as_one_archive(cli, server):
    for name in ("Bee_ce", "Kite_ce1"):
        write(f"source/Temple-color-128/{name}/{name}_gt.txt", "1,1,9,9\n" * 2)
        write_images(f"source/Temple-color-128/{name}/img", [1, 2])
    server.files["/all.zip"] = zipped(contents(Path("source"), "**/*"))
    cli(f"data fetch tc128 --sequences bee_ce --url {server.url}/all.zip")
    assert open_dataset("tc128").chosen == ("Bee_ce",)
    cli(f"data fetch tc128 --url {server.url}/all.zip")
    assert "2 of 129" in cli("data check tc128").stdout


def test_attributes_are_fetched_for_a_copy_and_a_web_page_is_not_stored(cli, server):
    otb_video("Car2", dataset="dtb70", images=[])
    write("results/dtb70/T/Car2.txt", "10,10,20,20\n" * 6)
    assert "data fetch dtb70 --attributes" in cli.refusal("score dtb70 --by attribute")
    command = f"data fetch dtb70 --attributes --url {server.url}"
    server.files["/Car2.txt"] = b"<html>Moved</html>"
    assert f"{server.url}/Car2.txt has 0 flags" in cli.refusal(command)
    server.files["/Car2.txt"] = b"0,0,1,0,0,0,0,0,0,0,0"
    cli(command)
    assert cli.row("score dtb70 --by attribute")["attribute"] == "OCC"
