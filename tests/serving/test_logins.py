import re
from concurrent.futures import ThreadPoolExecutor

from medassist.serving.logins import TRIES_PER_NAME
from medassist.ui import api_router
from tests.serving.clients import USER, log_in, upload, writing


def every_route(site, case):
    from fastapi import FastAPI

    app = FastAPI()
    app.include_router(api_router(site.room))
    for path, methods in app.openapi()["paths"].items():
        for method in methods:
            yield method, re.sub(r"{\w+}", "0", path.replace("{case_id}", case)).lstrip("/")


def test_without_a_login_no_route_answers(serve, connect, users, dicom):
    site = serve()
    (case,) = site.worklist.import_files([dicom]).case_ids
    stranger = connect(site.url)
    routes = [*every_route(site, case), ("get", "config")]
    assert ("post", f"room/cases/{case}/export") in routes
    assert {stranger.request(method, path).status_code for method, path in routes} == {401}
    assert stranger.get("").headers["location"] == "/login"


def test_the_signer_is_the_user_who_logged_in(serve, connect, users, dicom):
    site = serve()
    client = connect(site.url)
    cookie = log_in(client, USER.lower()).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    case = upload(client, dicom)
    client.post(f"room/cases/{case}/sign", json=writing("Text.", signer="Somebody Else")).raise_for_status()
    assert site.worklist.record(case).report.signature.signer == USER


def test_a_session_ends_with_logout_a_new_password_or_the_users_removal(serve, connect, users):
    url = serve().url
    client = connect(url)
    users.set_password(USER, "another password")
    for end in (
        lambda: client.post("logout"),
        lambda: users.set_password(USER, "another password"),
        lambda: users.remove(USER),
    ):
        log_in(client, password="another password")
        copied = connect(url, cookies=dict(client.cookies))
        assert copied.get("room/status").status_code == 200
        end()
        assert copied.get("room/status").status_code == 401


def test_a_wrong_login_says_no_more_than_that_and_its_name_stays_text(serve, connect, users):
    client = connect(serve().url)
    for name in (USER, '"><script>$name'):
        response = log_in(client, name, "wrong password")
        assert (response.status_code, response.headers.get("set-cookie")) == (401, None)
        assert "Wrong name or password" in response.text and "<script>" not in response.text
    assert client.post("login", content=b"\xff&=").status_code == 401
    assert log_in(client, password="x" * 20_000).status_code == 413


def test_guessing_is_paused_even_when_the_guesses_come_at_once(serve, connect, users):
    client = connect(serve().url)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: log_in(client, password=f"guess {n}").status_code, range(8)))
    assert (answers.count(401), answers.count(429)) == (TRIES_PER_NAME, 8 - TRIES_PER_NAME)
    assert log_in(client).status_code == 429
