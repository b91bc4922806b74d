import sqlite3
from contextlib import closing

import pytest

from medassist.pacs import PacsError
from medassist.pacs.outbox import Outbox
from medassist.worklist import NoSuchCase
from tests.pacs.faulty import web_archive


@pytest.fixture
def refusing(connect):
    with web_archive(lambda request: (503, b"", {})) as url:
        yield connect(url)


def test_sending_twice_queues_once_and_stores_no_patient(refusing, signed_case, worklist):
    refusing.send(signed_case)
    refusing.send(signed_case)
    (waiting,) = refusing.deliveries()
    assert (waiting.case_id, waiting.version, waiting.attempts) == (signed_case, 1, 2)
    assert b"TEST-1" not in (worklist.home / "outbox.sqlite").read_bytes()


def test_a_cancelled_report_is_not_sent(refusing, signed_case, worklist):
    (waiting,) = refusing.send(signed_case)
    refusing.cancel(waiting.id, "tester")
    assert refusing.deliveries() == ()
    assert "sending cancelled" in [event.action for event in worklist.audit(signed_case)]
    with pytest.raises(PacsError, match="no longer"):
        refusing.retry(waiting.id)


def test_a_deleted_case_leaves_the_outbox(refusing, signed_case, worklist, monkeypatch):
    def deleted(case_id):
        raise NoSuchCase

    refusing.send(signed_case)
    monkeypatch.setattr(worklist, "record", deleted)
    assert refusing.deliveries() == ()
    assert Outbox(worklist.home / "outbox.sqlite").waiting() == []


def test_only_a_server_from_the_settings_can_be_named(refusing, signed_case):
    with pytest.raises(PacsError, match="no such PACS"):
        refusing.send(signed_case, server="other")


def test_a_failed_delivery_pauses_for_longer_each_time(tmp_path, monkeypatch):
    outbox, now = Outbox(tmp_path / "outbox"), 1000
    monkeypatch.setattr("medassist.pacs.outbox.time.time", lambda: now)
    delivery = outbox.add("case", 1, "dicom-sr", "test", None)
    for pause in (15, 30, 60, 120, 240, 480, 900, 900):
        outbox.mark_failed(outbox.get(delivery.id), "down")
        now += pause - 1
        assert outbox.due() == []
        now += 1
        assert len(outbox.due()) == 1


def test_a_newer_outbox_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "outbox")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(PacsError, match="newer MedAssist"):
        Outbox(tmp_path / "outbox")
