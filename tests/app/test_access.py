import re

import pytest

import lap_core
from tests.app.footage import write_numbered
from tests.app.server import TOKEN, serving

MEDIA = ["review", "file", "fragment/0", "still/0", "thumbnail/0", "sheet"]
ROUTES = [
    "/",
    "/review",
    "/_stcore/health",
    "/_stcore/host-config",
    "/favicon.png",
    "/lap/viewer/viewer.js",
    *(f"/lap/videos/1/{kind}" for kind in MEDIA),
]
OTHER_PATHS = [
    "/_stcore/metrics",
    "/_stcore/upload_file/a/b",
    "/media/a.svg",
    "/app/static/a",
    "/a",
]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_numbered(tmp_path_factory.mktemp("footage") / "clip.mp4", 40)


@pytest.fixture(scope="module")
def server(clip, tmp_path_factory, tiny_encoder):
    workspace = lap_core.Workspace(tmp_path_factory.mktemp("workspace"))
    lap_core.add(workspace, [clip], "site", encoder=tiny_encoder)
    hosts = "studio.test, https://Other.test:8443"
    with serving(workspace.root, LAP_ENCODER=tiny_encoder, LAP_ALLOWED_HOSTS=hosts) as server:
        yield server


@pytest.mark.parametrize("path", ROUTES)
def test_a_route_answers_only_with_the_token(server, path):
    assert server.request(path).status == 200
    for refused in (
        server.request(path, token=None),
        server.request(path, token="wrong"),
        server.request(f"{path}?token=wr%C3%B6ng", token=None),
        server.request(path, token=None, Cookie=f"lap-access-{server.port}=wrong"),
    ):
        assert refused.status == 401
        assert b"This footage is private" in refused.body


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"])
def test_no_other_path_or_method_gets_past(server, method):
    script = re.search(r"/static/[^\"]+\.js", server.request("/").body.decode())[0]
    assert server.request(script).status == 200
    for path in (script, *OTHER_PATHS):
        assert server.request(path, token=None, method=method).status == 401


def test_the_websocket_needs_the_token_our_name_and_our_page(server):
    ours = server.url().rstrip("/")
    assert server.accepts_websocket(Origin=ours)
    assert not server.accepts_websocket(Origin=ours, token=None)
    assert not server.accepts_websocket(Origin="http://foreign.test")
    assert not server.accepts_websocket(Host="foreign.test", Origin="http://foreign.test")


@pytest.mark.parametrize("origin", ["http://foreign.test", "http://127.0.0.1:1", "null"])
def test_other_sites_are_refused(server, origin):
    assert server.request("/lap/videos/1/file", Origin=origin).status == 403


@pytest.mark.parametrize("host", ["foreign.test", "studio.test.foreign.test", "0.0.0.0", "[", ""])
def test_a_foreign_name_is_refused_with_the_remedy(server, host):
    response = server.request("/", Host=host)
    assert response.status == 403
    assert b"LAP_ALLOWED_HOSTS" in response.body


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:9000", "studio.test", "other.test:8443"])
def test_an_allowed_name_works_and_still_needs_the_token(server, host):
    assert server.request("/", Host=host).status == 200
    assert server.accepts_websocket(Host=host, Origin=f"http://{host}")
    assert server.request("/", Host=host, token=None).status == 401


def test_the_link_trades_its_token_for_a_cookie(server):
    response = server.request(f"/review?video=1&token={TOKEN}", token=None)
    cookie = response.getheader("Set-Cookie")
    assert (response.status, response.getheader("Location")) == (303, "/review?video=1")
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert TOKEN not in cookie
    assert server.request("/", token=None, Cookie=cookie.split(";")[0]).status == 200


def test_the_cookie_is_secure_behind_https(server):
    response = server.request(f"/?token={TOKEN}", token=None, X_Forwarded_Proto="https")
    assert "Secure" in response.getheader("Set-Cookie")


def test_signing_in_never_leads_to_another_site(server):
    response = server.request(f"//foreign.test/?token={TOKEN}", token=None)
    assert response.getheader("Location") == "/foreign.test/"


def test_video_is_served_by_ranges(server, clip):
    response = server.request("/lap/videos/1/file", Range="bytes=100-299")
    assert (response.status, response.body) == (206, clip.read_bytes()[100:300])
    assert server.request("/lap/videos/1/file", Range="bytes=99999999-").status == 416


@pytest.mark.parametrize(
    "path",
    ["videos/2/file", f"videos/{10**30}/file", "videos/1/fragment/99", "viewer/../payload.py"],
)
def test_what_is_not_there_is_not_found(server, path):
    assert server.request(f"/lap/{path}").status in {400, 404}
