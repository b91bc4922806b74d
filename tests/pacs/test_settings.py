import re
from pathlib import Path

import pytest

from medassist.pacs import PacsError, StudyQuery, open_pacs
from medassist.pacs.settings import load_settings


def load(folder, text):
    (folder / "pacs.toml").write_text(text, encoding="utf-8-sig")
    return load_settings(folder)


def test_without_settings_there_is_no_pacs(worklist):
    assert open_pacs(worklist) is None


def test_the_environment_adds_a_server_and_gives_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDASSIST_PACS_URL", "https://pacs.invalid/dicom-web")
    monkeypatch.setenv("MEDASSIST_PACS_TOKEN", "first-secret")
    monkeypatch.setenv("MEDASSIST_PACS_TIMEOUT", "5")
    monkeypatch.setenv("OTHER", "second-secret")
    (tmp_path / "ca.pem").touch()
    settings = load(
        tmp_path,
        '[servers.a]\nurl = "dicoms://MY%20AE@pacs.invalid"\npassword_env = "OTHER"\nca_file = "ca.pem"',
    )
    first, second = settings.servers.values()
    assert (first.token.get_secret_value(), first.timeout) == ("first-secret", 5)
    assert (second.ae_title, second.host, second.port) == ("MY AE", "pacs.invalid", 2762)
    assert (second.password.get_secret_value(), second.ca_file) == ("second-secret", tmp_path / "ca.pem")
    assert "-secret" not in repr(settings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2\nfuture = 1", "newer MedAssist"),
        ("[servers.a\n", "line 1"),
        ('ae_title = "FAR_TOO_LONG_FOR_DICOM"', "ae_title: an AE title is 1 to 16"),
        ('[listen.callers]\n"RÖNTGEN" = "127.0.0.1"', "RÖNTGEN.*an AE title is 1 to 16"),
        ("servers = 3", "servers"),
        ("[servers.a]", "servers.a.url"),
        ('[servers.a]\nurl = "pacs.invalid"', "must look like"),
        ('[servers.a]\nurl = "dicom://pacs.invalid:104"', "AE title"),
        ('[servers.a]\nurl = "https://me:SECRET@pacs.invalid"', "not in the url"),
        ('[servers.a]\nurl = "http://pacs.invalid"\npassword = "SECRET"', "unencrypted"),
        ('[servers.a]\nurl = "https://pacs.invalid"\npasword = "SECRET"', "pasword"),
        ('[servers.a]\nurl = "https://pacs.invalid"\nverify = false', "verify"),
        ('[servers.a]\nurl = "https://pacs.invalid"\nformats = ["docx"]', "dicom-sr"),
        ('[servers.a]\nurl = "https://pacs.invalid"\nformats = ["hl7"]', "mllp://"),
        ('[servers.a]\nurl = "mllp://ris.invalid"\nformats = ["dicom-sr"]', "takes nothing else"),
        ('[servers.a]\nurl = "dicom://A@pacs.invalid"\nformats = ["fhir"]', "fhir to https"),
        ('[servers.a]\nurl = "https://ehr.invalid"\nformats = ["dicom-sr", "fhir"]', "of their own"),
        ('[servers.a]\nurl = "mllps://ris.invalid"\npassword = "SECRET"', "no login"),
        ('[servers.a]\nurl = "https://pacs.invalid"\nca_file = "absent.pem"', "absent.pem"),
        ('[servers.a]\nurl = "https://pacs.invalid"\ntoken_env = "NOT_SET_ANYWHERE"', "NOT_SET_ANYWHERE"),
    ],
)
def test_a_mistake_is_named_and_no_password_is_shown(tmp_path, text, cause):
    with pytest.raises(PacsError, match=rf"pacs\.toml.*{cause}") as caught:
        load(tmp_path, text)
    assert "SECRET" not in str(caught.value)


def test_the_manuals_examples_load(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "pacs.md").read_text(encoding="utf-8")
    monkeypatch.setenv("PACS_PASSWORD", "test-password")
    settings = load(tmp_path, "\n".join(re.findall(r"```toml\n(.*?)```", manual, re.S)))
    assert settings.servers and settings.listen.callers


@pytest.mark.parametrize(
    "terms",
    [{"date_from": "01/02/2024"}, {"date_from": "20240202", "date_to": "20240101"}, {"patient_id": "a\\b"}],
)
def test_a_bad_search_is_refused(terms):
    with pytest.raises(PacsError):
        StudyQuery(**terms)
