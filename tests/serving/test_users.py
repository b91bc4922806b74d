import io
import json
import os
import unicodedata

import pytest

from medassist.cli import main
from medassist.serving.users import Users
from tests.serving.clients import PASSWORD, USER


@pytest.fixture
def user_command(home, monkeypatch, capsys):
    def run(*words, password=PASSWORD):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\r\n"))
        status = main(["user", *words, "--home", str(home)])
        return status, "".join(capsys.readouterr())

    return run


def test_adding_changing_listing_and_removing(user_command, home):
    status, said = user_command("add", USER)
    assert status == 0 and "asks for a login" in said
    stored = (home / "users.json").read_text()
    assert json.loads(stored)["users"][USER].startswith("$argon2id$") and "test p" not in stored
    assert os.name != "posix" or (home / "users.json").stat().st_mode & 0o077 == 0
    assert Users(home).verify(f" {USER.upper()}", unicodedata.normalize("NFD", PASSWORD))[0] == USER
    user_command("password", USER, password="another password")
    assert Users(home).verify(USER, PASSWORD) is None and Users(home).verify(USER, "another password")
    assert user_command("list") == (0, f"{USER}\n")
    assert "anybody on this machine" in user_command("remove", USER)[1]
    assert user_command("list") == (0, "")


def test_what_is_refused_changes_nothing(user_command, users):
    before = users.hashes()
    for words, password, cause in [
        (("add", USER.lower()), PASSWORD, "exists"),
        (("add", "test-other"), "short", "from 8"),
        (("add", " "), PASSWORD, "name"),
        (("add", "test\x1b"), PASSWORD, "printable"),
        (("remove", "test-other"), "", "no user"),
    ]:
        status, message = user_command(*words, password=password)
        assert status == 1 and cause in message
    assert users.hashes() == before


@pytest.mark.parametrize(
    ("content", "cause"), [('{"version": 2}', "newer"), ("{", "damaged"), ("[]", "damaged")]
)
def test_a_file_that_cannot_be_read_never_means_no_logins(home, capsys, content, cause):
    home.mkdir()
    (home / "users.json").write_text(content)
    assert main(["serve", "--home", str(home)]) == 1
    assert cause in capsys.readouterr().err
