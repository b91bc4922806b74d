"""DIMSE archives that lie, stall and refuse."""

import threading

import pytest
from pydicom import Dataset, uid
from pynetdicom import evt
from pynetdicom.sop_class import StudyRootQueryRetrieveInformationModelFind as Find
from pynetdicom.sop_class import StudyRootQueryRetrieveInformationModelGet as Get
from pynetdicom.sop_class import Verification

from medassist.pacs import PacsError, StudyQuery
from tests.imaging.samples import dicom
from tests.pacs.faulty import dimse_archive, self_signed

REPORTS = [uid.BasicTextSRStorage, uid.EnhancedSRStorage, uid.ComprehensiveSRStorage]


@pytest.mark.parametrize(
    ("status", "state", "cause"), [(0x0000, "sent", ""), (0xB000, "sent", ""), (0xA700, "waiting", "A700")]
)
def test_a_receiver_without_search_confirms_in_its_reply(connect, signed_case, status, state, cause):
    with dimse_archive(REPORTS, [(evt.EVT_C_STORE, lambda event: status)]) as url:
        (delivery,) = connect(url).send(signed_case)
    assert delivery.state == state and cause in delivery.error


def test_an_archive_that_takes_no_reports_says_so(connect, signed_case):
    with dimse_archive([Verification]) as url:
        assert "does not offer" in connect(url).send(signed_case)[0].error


def test_a_search_that_stalls_gives_no_partial_answer(connect):
    done = threading.Event()

    def stall(event):
        yield 0xFF00, event.identifier
        done.wait(60)

    with dimse_archive([Find], [(evt.EVT_C_FIND, stall)]) as url:
        with pytest.raises(PacsError, match=r"within 0\.5 s"):
            connect(url, timeout=0.5).find(StudyQuery())
        done.set()


def test_a_study_that_arrives_in_part_is_not_kept(connect, worklist):
    def find(event):
        for instance_uid in ("2.25.3", "2.25.4")[: 1 + (event.identifier.QueryRetrieveLevel == "IMAGE")]:
            match = Dataset()
            match.SeriesInstanceUID, match.SOPInstanceUID = "2.25.2", instance_uid
            yield 0xFF00, match

    def get(event):
        yield 1
        yield 0xFF00, dicom(SOPInstanceUID="2.25.3")

    handlers = [(evt.EVT_C_FIND, find), (evt.EVT_C_GET, get)]
    with (
        dimse_archive([Find, Get, uid.ComputedRadiographyImageStorage], handlers) as url,
        pytest.raises(PacsError, match="1 of the study's 2 images"),
    ):
        connect(url).fetch("2.25.1")
    assert worklist.search().total == 0


def test_tls_is_verified_and_the_login_is_sent(connect, program, tmp_path):
    right = self_signed(program("openssl"), tmp_path / "right.pem")
    misnamed = self_signed(program("openssl"), tmp_path / "misnamed.pem", "DNS:other.invalid")
    logins = []

    def log_in(event):
        logins.append((event.primary_field, event.secondary_field))
        return True, None

    for certificate, trusted in [(right, None), (misnamed, misnamed), (right, right)]:
        with dimse_archive([Verification], [(evt.EVT_USER_ID, log_in)], certificate) as url:
            pacs = connect(url, ca_file=trusted, username="tester", password="test-password")
            if trusted == right:
                pacs.echo()
            else:
                with pytest.raises(PacsError, match="not trusted"):
                    pacs.echo()
    assert logins == [(b"tester", b"test-password")]
