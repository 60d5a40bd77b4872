import http.client
import io
import json
import re
import ssl
import subprocess
import zipfile
from urllib.parse import urlsplit

import cv2
import httpx
import pytest

from facelatch.device.settings import read_settings
from facelatch.device.web.credentials import Credentials
from facelatch.device.web.signin import STATIC
from support.data import at_door, orl
from support.doorway import kinds
from support.page import PASSWORD, client_for, served, set_up
from support.processes import COMMAND, eventually, facelatch, running

AWKWARD_NAMES = ["<script>alert(1)</script>", "../x", "a/#", "=1+1", "Zoë {{1}} '\"; --"]


@pytest.fixture
def service(verifier):
    with served(verifier) as service:
        yield service


@pytest.fixture
def stranger(service):
    with client_for(service) as client:
        yield client


@pytest.fixture
def owner(service, home):
    with client_for(service) as client:
        set_up(client, home)
        yield client


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def enroll(client, name, subject=5, number=1):
    response = client.post("/api/people", params={"name": name}, content=png(orl(subject, number)))
    return response.raise_for_status().json()


@pytest.mark.parametrize("credentials", [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "x=y"}])
def test_every_route_refuses_a_visitor_who_is_not_signed_in(owner, stranger, credentials):
    described = owner.get("/openapi.json").json()["paths"]
    routes = {(method.upper(), path) for path, methods in described.items() for method in methods}
    routes |= {("GET", f"/static/{file.name}") for file in STATIC.iterdir()}
    routes |= {("GET", "/"), ("GET", "/openapi.json"), ("POST", "/signin"), ("POST", "/signout")}
    routes |= {("GET", "/healthz/../api/people"), ("HEAD", "/api/frame"), ("GET", "//healthz/x")}
    assert len(routes) > 35
    eventually(lambda: stranger.get("/healthz").json() == {"ok": True})
    for method, path in routes - {("GET", "/healthz")}:
        url = str(stranger.base_url).rstrip("/") + re.sub(r"{\w+}", "1", path)
        assert stranger.request(method, url, headers=credentials).status_code == 401, path


def test_set_up_needs_the_code_and_works_once(stranger, home):
    assert stranger.post("/signin", data={"code": "", "password": PASSWORD}).status_code == 401
    code = Credentials(home).setup_code()
    assert stranger.post("/signin", data={"code": code, "password": "short"}).status_code == 400
    assert "<script>" not in stranger.get("/", params={"code": '"><script>'}).text
    cookie = set_up(stranger, home).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    assert (
        stranger.post("/signin", data={"code": code, "password": "another one"}).status_code == 401
    )
    assert PASSWORD not in (home / "credentials.json").read_text()


def test_guessing_is_slowed_whatever_address_is_claimed(owner, stranger):
    def guess(password, number):
        headers = {"X-Forwarded-For": f"127.0.0.{number + 2}"}
        return stranger.post("/signin", data={"password": password}, headers=headers).status_code

    assert [guess("wrong", number) for number in range(5)] == [401] * 5
    assert guess(PASSWORD, 9) == 429
    assert owner.get("/api/people").status_code == 200
    eventually(lambda: guess(PASSWORD, 9) == 303)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "elsewhere.example"}, 400),
        ({"Host": "localhost.elsewhere.example"}, 400),
    ],
)
def test_another_site_cannot_act_for_the_owner(owner, service, headers, status):
    assert owner.post("/api/capture", headers=headers).status_code == status
    assert service.heard == []


def test_an_oversized_upload_is_refused_before_it_is_sent(owner, service):
    connection = http.client.HTTPConnection(urlsplit(service.url).netloc, timeout=10)
    cookie = "; ".join(f"{name}={value}" for name, value in owner.cookies.items())
    connection.request(
        "POST", "/api/people?name=a", headers={"Content-Length": 10**9, "Cookie": cookie}
    )
    assert connection.getresponse().status == 413
    connection.close()
    assert owner.post("/api/import", content=iter([b"x"])).status_code == 411


def test_a_token_works_until_it_is_revoked(owner, stranger):
    token = owner.post("/api/tokens", json={"name": "Prometheus"}).json()["token"]
    stranger.headers["Authorization"] = f"Bearer {token}"
    eventually(lambda: "facelatch_camera_up 1.0" in stranger.get("/metrics").text)
    owner.delete(f"/api/tokens/{owner.get('/api/tokens').json()[0]['id']}")
    assert stranger.get("/metrics").status_code == 401


def test_a_reset_on_the_device_ends_sessions_and_open_streams(owner, home):
    with owner.stream("GET", "/api/live") as stream:
        lines = stream.iter_lines()
        eventually(lambda: "jpeg" in next(lines))
        assert Credentials(home).setup_code() is None
        assert "set-up code" in facelatch("password", "reset").stdout
        assert len(list(lines)) < 200
    assert owner.get("/api/people").status_code == 401
    set_up(owner, home)


def test_awkward_names_stay_text(owner, home):
    for subject, name in enumerate(AWKWARD_NAMES, 5):
        assert enroll(owner, name, subject)["name"] == name
    archive = zipfile.ZipFile(io.BytesIO(owner.get("/api/export").content))
    assert all(re.fullmatch(r"people\.json|faces/[0-9a-f]+\.png", n) for n in archive.namelist())
    assert {p["name"] for p in json.loads(archive.read("people.json"))["people"]} == set(
        AWKWARD_NAMES
    )
    assert not any(path.name == "x" or path.name == "a" for path in home.parent.rglob("*"))


def test_a_refused_upload_gives_its_reason(owner):
    response = owner.post("/api/people?name=Ada", content=png(orl(5, 1) // 9))
    assert (response.status_code, "too dark" in response.json()["detail"]) == (400, True)


def test_this_is_and_wrong_person(owner, service):
    service.picture = at_door(5, 2)
    (visit,) = eventually(lambda: owner.get("/api/visits").json())
    assert (visit["name"], visit["can_enroll"]) == (None, True)
    ada = owner.put(f"/api/visits/{visit['id']}/person", json={"name": "Ada"}).json()
    assert ada["access"]["right"] == "announce"
    assert owner.get("/api/visits").json()[0]["name"] == "Ada"
    first, second = enroll(owner, "Ada")["references"]
    assert owner.delete(f"/api/references/{first}").status_code == 204
    assert "no other reference" in owner.delete(f"/api/references/{second}").json()["detail"]
    owner.delete(f"/api/visits/{visit['id']}/person")
    assert owner.get("/api/visits").json()[0]["name"] is None


def test_settings_count_at_once_keep_comments_and_hide_secrets(owner, service, home):
    (home / "config.toml").write_text("# mine\n[door]\nunlock_s = 5 # seconds\n")
    enroll(owner, "Ada")
    embedding = service.verifier.faces(orl(5, 2))[0].embedding
    before = service.verifier.matcher().match(embedding).threshold
    changes = {"recognition": {"false_accept_rate": 1e-4}, "mqtt": {"password": "hunter2"}}
    response = owner.patch("/api/settings", json=changes)
    assert response.json()["mqtt"]["password"] is True
    assert service.verifier.matcher().match(embedding).threshold < before
    assert "# seconds" in (home / "config.toml").read_text()
    for wrong in ({"door": {"unlock_s": 999}}, {"camera": {"source": "gst:filesrc"}}):
        assert owner.patch("/api/settings", json=wrong).status_code == 400
    assert read_settings(home).door.unlock_s == 5


def test_capture_does_what_the_button_does(owner, service):
    service.picture = at_door(5, 1)
    for event in ("enrolled", "confirmed"):
        owner.post("/api/capture")
        eventually(lambda event=event: kinds(service.heard, event) == [(event, "Person 1")])


def test_beyond_loopback_it_speaks_only_tls_with_a_lasting_certificate(verifier, home):
    prints = []
    for _ in range(2):
        with served(verifier, listen="0.0.0.0:0") as service:
            port = urlsplit(service.url).port
            trusting = ssl.create_default_context(cafile=home / "tls.pem")
            with httpx.Client(
                base_url=f"https://localhost:{port}", verify=trusting, trust_env=False
            ) as client:
                Credentials(home).reset()
                assert "Secure" in set_up(client, home).headers["set-cookie"]
                with pytest.raises(httpx.TransportError):
                    client.get(f"http://localhost:{port}/healthz")
            prints.append(service.health()["certificate"])
    assert prints[0] == prints[1]


def test_the_set_up_code_reaches_a_console_but_not_a_log_file(home, tmp_path):
    words = [*COMMAND, "run", "--camera", "/dev/video99", "--listen", "127.0.0.1:0"]
    with running(*words, stderr=subprocess.PIPE, text=True) as door:
        line = next(line for line in door.stderr if "The page is at" in line)
    code = facelatch("password", "code").stdout.strip()
    assert code in line
    with (tmp_path / "log").open("w") as log, running(*words, stderr=log):
        eventually(lambda: "The page is at" in (tmp_path / "log").read_text())
    assert code not in (tmp_path / "log").read_text()


def test_the_demo_opens_its_page(monkeypatch, tmp_path):
    monkeypatch.setenv("BROWSER", "sh -c 'echo \"$0\" > opened' %s")
    with running(*COMMAND, "demo", "--page", stdout=subprocess.DEVNULL) as demo:
        url = eventually(
            lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text(), 60
        )
        assert url.strip().rpartition("=")[2] in httpx.get(url.strip(), trust_env=False).text
        demo.terminate()
        assert demo.wait(30) == 0
