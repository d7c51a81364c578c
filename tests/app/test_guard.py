"""The app serves only its own page on this machine, and only the files of its folder."""

import re
import socket
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from support import refusal

SECRET = "x,y,z\n1,2,3\n"
REQUESTS = [
    ("about", None, "GET"),
    ("static/main.js", None, "GET"),
    ("files", {"path": ""}, "POST"),
    ("runs", None, "GET"),
    ("runs", {"job": "filter", "values": {"cloud": "scan.laz", "output": "copy.laz"}}, "POST"),
    ("runs/1", None, "DELETE"),
    ("runs/1/cloud", None, "GET"),
]


@pytest.fixture(scope="module")
def outside(app):
    """A folder beside the app's, whose name starts as the app's does, and links into it."""
    (folder := app.folder.with_name(f"{app.folder.name}-private")).mkdir()
    (folder / "secret.csv").write_text(SECRET)
    (links := app.folder / "links").mkdir()
    (links / "deep/er").mkdir(parents=True)
    for name, target in {
        "file.csv": folder / "secret.csv",
        "folder": folder,
        "dangling.laz": folder / "new.laz",
        "deep/er/tile.csv": folder / "secret.csv",
        "beside.laz.json": folder / "secret.csv",
        "inside.laz": app.folder / "scan.laz",
        "loop": links / "loop",
    }.items():
        (links / name).symlink_to(target)
    (links / "reads.toml").write_text(f"scan = '{folder / 'secret.csv'}'")
    (links / "writes.toml").write_text(
        f"scan = '../scan.laz'\nreport = '../../{folder.name}/r.html'"
    )
    (links / "globs.toml").write_text("scan = 'fold*/*.csv'")
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"secret.csv": SECRET}


def test_the_printed_address_serves_the_page_and_every_file_that_it_needs(app):
    status, page = app.request(f"/?token={app.token}")
    assert status == 200
    waiting, seen = re.findall(r'(?:src|href)="(/[^"]+)"', page.decode()), set()
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            status, content = app.request(path)
            assert status == 200, path
            own = path.endswith(".js") and "/vendor/" not in path
            for name in re.findall(r'"([\w./-]+\.(?:js|wasm))"', content.decode() if own else ""):
                waiting.append(Path(path).parent.joinpath(name).resolve().as_posix())
    assert {"decoder.js", "three.js", "copc.js", "laz-perf.wasm"} <= {Path(p).name for p in seen}


def test_each_bundled_library_comes_with_its_licence():
    vendor = files("pointsure.app") / "static" / "vendor"
    for name in ("three", "copc", "laz-perf", "cross-fetch"):
        assert len((vendor / f"LICENSE-{name}.txt").read_text("utf-8")) > 1000


def test_a_request_without_the_token_is_refused(app):
    before, wrong = app.ask("runs"), app.token[:-1]
    for path in ("/", "/?token=", f"/?token={wrong}", "/?token=%C3%A9", f"/{app.token}x/about"):
        status, content = app.request(path)
        assert status == 403 and app.token.encode() not in content
    for path, body, method in REQUESTS:
        for start in ("/", "//", f"/{wrong}/"):
            assert app.request(start + path, body, method)[0] == 403
    assert app.ask("runs") == before


@pytest.mark.parametrize(
    "header",
    [
        "Host: site.invalid",
        "Host: site.invalid:{port}",
        "Host: 127.0.0.1.site.invalid:{port}",
        "Host: 127.0.0.1",
        "Origin: http://site.invalid",
        "Origin: http://127.0.0.1",
        "Origin: http://127.0.0.1:{port}0",
        "Origin: https://127.0.0.1:{port}",
        "Origin: null",
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(app, header):
    before, (name, value) = app.ask("runs"), header.format(port=app.port).split(": ")
    assert app.request(f"/?token={app.token}", **{name: value})[0] == 403
    for path, body, method in REQUESTS:
        assert app.request(f"/{app.token}/{path}", body, method, **{name: value})[0] == 403
    assert app.ask("runs") == before


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_its_own_host_and_origin_are_served(app, name):
    host = f"{name}:{app.port}"
    assert app.request(f"/{app.token}/about", Host=host, Origin=f"http://{host}")[0] == 200


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the sockets from /proc")
def test_it_listens_on_loopback_alone(app):
    tables = [path.read_text() for path in Path("/proc/net").glob("tcp*")]
    assert re.findall(rf"(\w+):{app.port:04X} 0+:0000 0A", "".join(tables)) == ["0100007F"]


def test_no_folder_outside_is_listed(app, outside):
    for path in ("..", str(outside), f"../{outside.name}", "links/folder", "links/folder/.."):
        assert app.ask("files", {"path": path})[0] == 403
    listed = {entry["name"] for entry in app.ask("files", {"path": "links"})[1]}
    assert listed == {"deep", "inside.laz", "reads.toml", "writes.toml", "globs.toml"}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("scan", "{outside}/secret.csv"),
        ("scan", "../site-private/secret.csv"),
        ("scan", "links/file.csv"),
        ("scan", "links/folder/secret.csv"),
        ("scan", "links/deep"),
        ("reference", "links/folder"),
        ("check_points", "links/file.csv"),
        ("output", "{outside}/out.laz"),
        ("output", "links/folder/out.laz"),
        ("output", "links/dangling.laz"),
        ("output", "links/beside.laz"),
        ("output", ".pointsure/out.laz"),
        ("report", "../report.html"),
        ("tables", "links/folder"),
        ("work_folder", ".."),
        ("save_settings", "../s.toml"),
        ("settings", "links/reads.toml"),
        ("settings", "links/writes.toml"),
        ("settings", "links/globs.toml"),
    ],
)
def test_no_job_gets_a_path_outside(app, outside, name, path):
    values = {} if name == "settings" else {"scan": "scan.laz"}
    values[name], before = path.format(outside=outside), app.ask("runs")
    status, answer = app.ask("runs", {"job": "assess", "values": values})
    assert status == 403 and name in answer["fields"]
    assert app.ask("runs") == before


def test_no_address_leads_to_another_file(app, outside):
    up = "../" * 12 + str(outside / "secret.csv").lstrip("/")
    for path in (f"static/{up}", f"static/{up.replace('/', '%2F')}", "static/../server.py"):
        assert app.request(f"/{app.token}/{path}")[0] == 404
    assert app.request(f"/{app.token}/runs/../../scan.laz/cloud")[0] == 404


def test_a_viewed_file_is_not_served_once_it_is_a_link_to_outside(app, outside):
    run = app.ended(app.begin("view", cloud=["links/inside.laz"]))
    cloud = f"/{app.token}/runs/{run['id']}/cloud"
    assert app.request(cloud, Range="bytes=0-3") == (206, b"LASF")
    (copy := app.folder / ".pointsure" / run["id"] / "cloud.copc.laz").unlink()
    copy.symlink_to(outside / "secret.csv")
    assert app.request(cloud)[0] == 404
    assert app.ask(f"runs/{run['id']}", method="DELETE")[0] == 200
    assert not copy.parent.exists()


@pytest.mark.parametrize(
    "body",
    [
        [],
        {"job": "assess"},
        {"job": "read", "values": {}},
        {"job": "assess", "values": {"scan": 5}},
        {"job": "assess", "values": {"scan": True}},
        {"job": "assess", "values": {"scan": "a\0b"}},
        {"job": "assess", "values": {"scan": "a" * 5000}},
        {"job": "assess", "values": {"scan": "links/loop"}},
        {"job": "assess", "values": {"scan": "\ud800"}},
        {"job": "assess", "values": {"scan": "scan.laz", "scheduler": "none"}},
    ],
)
def test_a_bad_request_gets_a_message(app, outside, body):
    status, answer = app.ask("runs", body)
    assert status in (400, 422) and answer["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="a folder cannot be locked there")
def test_a_second_app_in_the_folder_is_refused(app, tmp_path):
    assert app.folder.name in refusal("app", app.folder, "--no-browser", folder=tmp_path)


def test_the_command_refuses_what_it_cannot_use(tmp_path, monkeypatch):
    assert "absent" in refusal("app", tmp_path / "absent", folder=tmp_path)
    assert "--port" in refusal("app", tmp_path, "--port", 70_000, folder=tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in refusal("app", tmp_path, "--port", port, folder=tmp_path)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[app]" in refusal("app", tmp_path, folder=tmp_path)
